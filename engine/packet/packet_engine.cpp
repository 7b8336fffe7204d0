#include "engine/packet/packet_engine.h"

#include <algorithm>
#include <exception>
#include <optional>

#include <omp.h>

#include "core/error.h"
#include "core/limits.h"
#include "engine/packet/fast_forward.h"
#include "engine/packet/host/stage_barriers.h"
#include "engine/packet/kernel/window_barrier.h"
#include "engine/packet/partition.h"
#include "engine/packet/stall.h"
#include "engine/packet/trains.h"

namespace podsim {
namespace {

/// One run of the packet engine: the shared state, the partitions, and the loop over windows.
class PacketRun {
 public:
  PacketRun(const Fabric& fabric, const Program& program, const Outcome& forecast, const EngineOptions& options,
            std::uint32_t train)
      : options_(options),
        forecast_(forecast),
        stages_(program.stages.size()),
        few_credits_(has_few_credits(fabric, program)),
        may_wait_for_credits_(trains_may_wait_for_credits(fabric, program, train)),
        statuses_(std::min<std::size_t>(options.threads, fabric.nodes())),
        window_barrier_(statuses_.size()),
        net_(fabric, program, options, statuses_.size(), train),
        stage_barriers_(program, net_.endpoints.tasks()) {
    const LocalEvents starts = net_.endpoints.tasks().first_starts();
    partitions_.reserve(statuses_.size());
    for (std::size_t id = 0; id < statuses_.size(); ++id) {
      partitions_.emplace_back(net_, static_cast<std::uint16_t>(id), statuses_.size());
      partitions_.back().post_starts(starts);
      window_ = std::min(window_, partitions_.back().next_window());
    }
    if (options.fast_forward && can_fast_forward(fabric)) fast_forward_.emplace(net_, partitions_);
  }

  /// Returns nothing if the run is in trains and they met congestion, which only single packets can follow.
  std::optional<Outcome> run() {
#pragma omp parallel num_threads(partitions_.size())
    window_barrier_.run(
        omp_get_thread_num(), [this](std::size_t id) { run_partition(id); }, [this] { return advance_window(); });

    for (const PartitionStatus& status : statuses_) {
      if (status.error) std::rethrow_exception(status.error);
    }
    if (trains_met_congestion()) return std::nullopt;
    if (const std::string waiting = net_.endpoints.describe_waiting(); !waiting.empty()) {
      throw RunError("{}", describe_stall(net_, waiting));
    }
    if (fast_forward_) fast_forward_->add_to_links();
    return outcome();
  }

 private:
  /// What a partition leaves behind when it has run a window.
  struct alignas(64) PartitionStatus {
    Window next = no_window;  // the next window in which it knows of an event
    std::exception_ptr error;
  };

  void run_partition(std::size_t id) {
    if (window_ == no_window) return;
    try {
      if (id == 0) check_limits_and_progress(window_, packet_hops_);
      for (Partition& other : partitions_) partitions_[id].collect(other, epoch_);
      statuses_[id].next = partitions_[id].run(window_, epoch_);
    } catch (...) {
      statuses_[id].error = std::current_exception();
    }
  }

  /// Starts the stages whose barriers the tasks that ended in this window have released.
  void release_stage_barriers() {
    LocalEvents starts;
    for (Partition& partition : partitions_)
      stage_barriers_.release(partition.take_ends(), (window_ + 1) * net_.window_length, starts);
    for (std::size_t id = 0; id < partitions_.size() && !starts.empty(); ++id) {
      partitions_[id].post_starts(starts);
      statuses_[id].next = std::min(statuses_[id].next, partitions_[id].next_window());
    }
  }

  /// Skips ahead from the end of this window, if the run is steady. A skip brings timers forward.
  void try_to_skip() {
    if (!fast_forward_ || !fast_forward_->try_to_skip((window_ + 1) * net_.window_length, packet_hops_)) return;
    for (std::size_t id = 0; id < partitions_.size(); ++id)
      statuses_[id].next = std::min(statuses_[id].next, partitions_[id].next_window());
  }

  bool trains_met_congestion() const {
    return net_.train > 1 && std::ranges::any_of(partitions_, [this](const Partition& partition) {
             const Congestion& counted = partition.counters().congestion;
             return counted.pauses + counted.drops + counted.ecn_marks > 0 ||
                    (partition.counters().waited_for_credit && !may_wait_for_credits_);
           });
  }

  SkippedTotals skipped() const { return fast_forward_ ? fast_forward_->skipped() : SkippedTotals{}; }

  /// Advances to the next window. Returns false when no events remain or a partition has failed.
  bool advance_window() {
    ++epoch_;
    packet_hops_ = 0;
    for (const Partition& partition : partitions_) packet_hops_ += partition.counters().packet_hops;
    if (window_ == no_window || has_failed() || trains_met_congestion()) return false;
    try {
      release_stage_barriers();
      try_to_skip();
    } catch (...) {
      statuses_[0].error = std::current_exception();
    }
    window_ = std::ranges::min_element(statuses_, {}, &PartitionStatus::next)->next;
    return window_ != no_window && !has_failed();
  }

  bool has_failed() const {
    return std::ranges::any_of(statuses_, [](const PartitionStatus& status) { return status.error != nullptr; });
  }

  /// Throws a RunError past the limits on simulated time and on events, and reports progress.
  void check_limits_and_progress(Window window, std::uint64_t packet_hops) {
    const Time now{window * net_.window_length + skipped().time};
    if (now.seconds() > limits::simulated_seconds) {
      throw RunError("the run passed the limit of 100 days of simulated time");
    }
    const bool is_past_limit = static_cast<double>(packet_hops) * events_per_packet_hop > options_.max_events;
    if (is_past_limit && forecast_.packet_hops * events_per_packet_hop > options_.max_events && fast_forward_) {
      throw RunError("after {} of about {} the run passed --max-events {:g}, as --fast-forward could skip only {}",
                     format_seconds(now.seconds()), format_seconds(forecast_.time_s), options_.max_events,
                     format_seconds(Time{skipped().time}.seconds()));
    }
    if (is_past_limit && packet_hops > 2 * static_cast<std::uint64_t>(forecast_.packet_hops)) {
      throw RunError("after {} the run passed --max-events {:g}, mostly in sending lost packets again",
                     format_seconds(now.seconds()), options_.max_events);
    }
    if (!options_.progress || packet_hops < next_progress_) return;
    next_progress_ = packet_hops + 100'000;
    options_.progress(
        std::min(1.0, static_cast<double>((packet_hops + skipped().packet_hops) * net_.train) / forecast_.packet_hops));
  }

  /// For work that took over 25% longer than forecast, returns a cause that the flow engine does not model, if the
  /// work met one.
  std::optional<Cause> cause_of_excess(double time_s, double forecast_s, TransportUse use,
                                       const Congestion& congestion) const {
    const Fabric& fabric = net_.fabric;
    if (time_s <= 1.25 * forecast_s) return std::nullopt;
    if (use == TransportUse::retransmitted) return cause_of(fabric, OtherCause::loss);
    if (use == TransportUse::sent && congestion.ecn_marks > 0)
      return cause_of(fabric, net_.output_queues ? OtherCause::nscc : OtherCause::dcqcn);
    if (use == TransportUse::sent && congestion.pauses > 0) return cause_of(fabric, OtherCause::pauses);
    const auto waited = [](const Partition& one) { return one.counters().waited_for_credit; };
    if (few_credits_ && std::ranges::any_of(partitions_, waited)) return cause_of(fabric, OtherCause::credits);
    return std::nullopt;
  }

  /// Replaces the forecast's cause of each stage where the packets showed another. `outcome` has its bottleneck.
  void name_stage_causes(Outcome& outcome) const {
    const Fabric& fabric = net_.fabric;
    const std::vector<TransportUse> uses = net_.endpoints.transport_use();
    const auto busiest = std::ranges::find(fabric.kinds(), outcome.bottleneck, &LinkKind::name);
    for (StageId id = 0; id < std::min(stages_, forecast_.stages.size()); ++id) {
      StageTime& stage = outcome.stages[id];
      const StageTime& expected = forecast_.stages[id];
      if (const auto cause = cause_of_excess(stage.end_s - stage.start_s, expected.end_s - expected.start_s, uses[id],
                                             outcome.congestion)) {
        stage.cause = *cause;
      } else if (busiest != fabric.kinds().end() && name_of(fabric, stage.cause) == forecast_.bottleneck) {
        stage.cause = static_cast<Cause>(busiest - fabric.kinds().begin());
      }
    }
  }

  /// The value of Outcome::bottleneck. Where the forecast names a kind of link, this is the kind of the busiest link.
  std::string bottleneck(const Outcome& outcome) const {
    const TransportUse use = outcome.retransmits > 0 ? TransportUse::retransmitted : TransportUse::sent;
    if (const auto cause = cause_of_excess(outcome.time_s, forecast_.time_s, use, outcome.congestion))
      return name_of(net_.fabric, *cause);
    const Fabric& fabric = net_.fabric;
    if (std::ranges::count(fabric.kinds(), forecast_.bottleneck, &LinkKind::name) == 0) return forecast_.bottleneck;
    std::vector<double> busiest(fabric.kinds().size());
    for (LinkId link = 0; link < fabric.links().size(); ++link) {
      const std::uint16_t kind = fabric.link(link).kind;
      // A near tie goes to the kind that the flow engine named.
      const double favour = fabric.kinds()[kind].name == forecast_.bottleneck ? 1.02 : 1;
      busiest[kind] = std::max(busiest[kind], favour * static_cast<double>(net_.ports[link].busy));
    }
    return fabric.kinds()[std::ranges::max_element(busiest) - busiest.begin()].name;
  }

  Outcome outcome() const {
    Outcome outcome;
    for (const Partition& partition : partitions_) {
      outcome.events += partition.counters().events;
      outcome.packet_hops += static_cast<double>(partition.counters().packet_hops);
      outcome.congestion.add(partition.counters().congestion);
      outcome.retransmits += partition.counters().retransmits;
    }
    outcome.congestion.add(skipped().congestion);
    outcome.retransmits += skipped().retransmits;
    outcome.stages = forecast_.stages;
    outcome.stages.resize(stages_);
    if (options_.detail) outcome.detail.finish_s.resize(net_.fabric.chips());
    net_.endpoints.tasks().report(outcome.stages, outcome.detail.finish_s);
    for (const StageTime& stage : outcome.stages) outcome.time_s = std::max(outcome.time_s, stage.end_s);
    outcome.approximate = skipped().time > 0 || net_.train > 1;
    if (outcome.approximate) outcome.skipped = 1 - (1 - Time{skipped().time}.seconds() / outcome.time_s) / net_.train;
    outcome.bottleneck = bottleneck(outcome);
    name_stage_causes(outcome);
    if (!options_.detail) return outcome;
    outcome.detail.duration_s = outcome.time_s;
    outcome.detail.link_congestion = net_.congestion;
    for (const EgressPort& port : net_.ports) {
      outcome.detail.link_bytes.push_back(static_cast<double>(port.bytes));
      outcome.detail.link_busy_s.push_back(Time{port.busy}.seconds());
    }
    return outcome;
  }

  const EngineOptions& options_;
  const Outcome& forecast_;
  std::size_t stages_;
  bool few_credits_;
  bool may_wait_for_credits_;              // in a run in trains
  std::vector<PartitionStatus> statuses_;  // by partition
  WindowBarrier window_barrier_;
  NetworkState net_;
  StageBarriers stage_barriers_;
  std::vector<Partition> partitions_;
  std::optional<FastForward> fast_forward_;
  Window window_ = no_window;
  std::uint64_t epoch_ = 0;  // how many windows have been run
  std::uint64_t packet_hops_ = 0;
  std::uint64_t next_progress_ = 0;  // the packet hops at which progress is reported next
};

}  // namespace

Outcome run_packet_engine(const Fabric& fabric, const Program& program, const Outcome& forecast,
                          const EngineOptions& options) {
  const std::uint32_t longest = options.fast_forward ? train_length(fabric, program, forecast) : 1;
  for (std::uint32_t train = longest; train >= shortest_train; train /= 4) {
    auto outcome = PacketRun(fabric, program, forecast, options, train).run();
    if (outcome && trains_match_forecast(program, forecast, *outcome)) return std::move(*outcome);
  }
  return PacketRun(fabric, program, forecast, options, 1).run().value();
}

bool can_fast_forward(const Fabric& fabric) {
  if (!has_transport(fabric)) return true;
  const ScaleOut& network = fabric.blueprint().hardware.scale_out.value();
  return network.ultra_ethernet || network.roce.loss_rate == 0;
}

int helpful_threads(const Fabric& fabric, const Outcome& forecast, int available) {
  constexpr double hops_per_thread_and_window = 300;
  constexpr double hops_per_thread = 100'000;
  const double windows = std::max(1.0, forecast.time_s / Time{window_length(fabric)}.seconds());
  const double helpful = std::min({forecast.packet_hops / windows / hops_per_thread_and_window,
                                   forecast.packet_hops / hops_per_thread, static_cast<double>(available)});
  return std::max(1, static_cast<int>(helpful));
}

}  // namespace podsim
