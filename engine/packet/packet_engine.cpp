#include "engine/packet/packet_engine.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <exception>
#include <numeric>

#include <omp.h>

#include "core/error.h"
#include "core/limits.h"
#include "engine/packet/barrier.h"
#include "engine/packet/partition.h"

namespace podsim {
namespace {

double packet_seconds(const Cable& cable) {
  return (cable.bandwidth * cable.efficiency).seconds_for(on_the_wire(cable.packet, cable));
}

Picoseconds window_length(const Fabric& fabric) {
  return std::clamp<Picoseconds>(fabric.least_latency().picoseconds, 1, Calendar::longest_window);
}

int lane_bits(const Fabric& fabric) {
  const auto& domain = fabric.networks()[index_of(Tier::scale_up)];
  return domain ? static_cast<int>(std::bit_width(domain->lanes() - 1)) : 0;
}

/// A credit stands for room for the program's largest packet, so small messages get more of them from the same memory.
/// Equal places are what keeps a ring's bubble whole.
Cable with_largest_packet(Cable cable, const Program& program) {
  Bytes largest{64};
  for (const Stage& stage : program.stages) largest = std::max(largest, stage.message);
  cable.packet = std::min(cable.packet, largest);
  return cable;
}

std::uint32_t credits_of(const Cable& cable, const Program& program) {
  if (cable.credits != 0) return cable.credits;
  const std::uint64_t buffer = std::max(48U, 2 * credits_for_full_rate(cable)) * on_the_wire(cable.packet, cable).count;
  const std::uint64_t place = on_the_wire(with_largest_packet(cable, program).packet, cable).count;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(buffer / place, 2'000'000));
}

bool has_few_credits(const Fabric& fabric, const Program& program) {
  return std::ranges::any_of(fabric.kinds(), [&](const LinkKind& kind) {
    return credits_of(kind.cable, program) < credits_for_full_rate(with_largest_packet(kind.cable, program));
  });
}

std::vector<Wire> make_wires(const Fabric& fabric, const Program& program) {
  std::vector<Wire> wires;
  for (const LinkKind& kind : fabric.kinds()) {
    const Cable& cable = kind.cable;
    // This keeps every event's time within 64 bits.
    if (packet_seconds(cable) > 86'400) throw InputError("a packet takes over a day on a {} link", kind.name);
    wires.push_back({&fabric.network(kind.tier), cable.latency.picoseconds, 1e12 / kind.usable().bytes_per_second,
                     static_cast<std::uint32_t>(cable.header.count), credits_of(cable, program) * kind.width,
                     kind.in_ring ? 2U : 1U});
  }
  return wires;
}

/// Each role's nodes are dealt in runs, which keeps most chips with their switches and their neighbours.
std::vector<std::uint16_t> deal_nodes(const Fabric& fabric, std::size_t partitions) {
  std::vector<std::uint16_t> homes;
  for (const NodeRange& range : fabric.node_ranges()) {
    for (std::size_t index = 0; index < range.count; ++index) {
      homes.push_back(static_cast<std::uint16_t>(index * partitions / range.count));
    }
  }
  return homes;
}

std::vector<Node> joined_switches(const Fabric& fabric) {
  std::vector<Node> hosts(fabric.nodes());
  std::iota(hosts.begin(), hosts.end(), 0);
  const NodeRange& planes = fabric.node_ranges().at(1);
  for (std::uint32_t index = 0; index < planes.count; ++index) hosts[planes.first + index] -= index % planes.alike;
  return hosts;
}

class PacketRun {
 public:
  PacketRun(const Fabric& fabric, const Program& program, const Outcome& forecast, const EngineOptions& options)
      : options_(options),
        forecast_(forecast),
        few_credits_(has_few_credits(fabric, program)),
        reports_(std::min<std::size_t>(options.threads, fabric.nodes())),
        world_{fabric,
               Endpoints(fabric, program, options.seed),
               make_wires(fabric, program),
               std::vector<Output>(fabric.links().size()),
               deal_nodes(fabric, reports_.size()),
               window_length(fabric),
               {},
               lane_bits(fabric),
               {}} {
    if (world_.endpoints.hosts() > fabric.chips()) world_.hosts = joined_switches(fabric);
    if (world_.lane_bits > 0) world_.further_lanes.resize(fabric.links().size() << world_.lane_bits);
    for (LinkId link = 0; link < fabric.links().size(); ++link) {
      for (std::uint32_t lane = 0; lane < 1U << world_.lane_bits; ++lane) {
        world_.lane(link, lane).credits = world_.wires[fabric.link(link).kind].credits;
      }
    }
    partitions_.reserve(reports_.size());
    for (std::size_t id = 0; id < reports_.size(); ++id) {
      partitions_.emplace_back(world_, static_cast<std::uint16_t>(id), reports_.size());
      partitions_.back().launch(program.launch_latency.picoseconds);
      first_window_ = std::min(first_window_, partitions_.back().next_window());
    }
  }

  Outcome run() {
#pragma omp parallel num_threads(partitions_.size())
    work(omp_get_thread_num(), omp_get_num_threads());

    for (const Reports& reports : reports_) {
      if (reports.error) std::rethrow_exception(reports.error);
    }
    if (const std::string waiting = world_.endpoints.describe_waiting(); !waiting.empty()) {
      throw RunError("the network stalled: {}{}", waiting, describe_blocked_link());
    }
    return outcome();
  }

 private:
  static constexpr Window abandon = -1;

  struct Report {
    Window next = no_window;
    std::uint64_t packet_hops = 0;
  };

  /// Turns alternate between the two, so that a fast thread never overwrites what a slow one still reads.
  struct alignas(64) Reports {
    std::array<Report, 2> by_parity;
    std::exception_ptr error;
  };

  /// OpenMP may grant fewer threads than partitions, and then each runs several.
  void work(int thread, int threads) {
    std::uint64_t packet_hops = 0;
    Window window = first_window_;
    for (std::uint64_t turn = 0; window != no_window && window != abandon; ++turn) {
      for (std::size_t id = thread; id < partitions_.size(); id += threads) {
        const Window next = take_turn(id, window, turn, packet_hops);
        reports_[id].by_parity[turn % 2] = {next, partitions_[id].counters().packet_hops};
      }
      barrier_.wait(threads);
      window = no_window;
      packet_hops = 0;
      for (const Reports& reports : reports_) {
        window = std::min(window, reports.by_parity[turn % 2].next);
        packet_hops += reports.by_parity[turn % 2].packet_hops;
      }
    }
  }

  Window take_turn(std::size_t id, Window window, std::uint64_t turn, std::uint64_t packet_hops) {
    try {
      if (id == 0) oversee(window, packet_hops);
      for (Partition& other : partitions_) partitions_[id].collect(other, turn);
      return partitions_[id].run(window, turn);
    } catch (...) {
      reports_[id].error = std::current_exception();
      return abandon;
    }
  }

  void oversee(Window window, std::uint64_t packet_hops) {
    if (Time{window * world_.window_length}.seconds() > limits::simulated_seconds) {
      throw RunError("the run passed the limit of 100 days of simulated time");
    }
    if (!options_.progress || packet_hops < next_progress_) return;
    next_progress_ = packet_hops + 100'000;
    options_.progress(std::min(1.0, static_cast<double>(packet_hops) / forecast_.packet_hops));
  }

  std::string describe_blocked_link() const {
    const auto blocked = std::ranges::find(world_.outputs, false, &Output::idle);
    if (blocked == world_.outputs.end()) return "";
    const auto link = static_cast<LinkId>(blocked - world_.outputs.begin());
    return fmt::format(", and {} waits for credits from {}", world_.fabric.node_name(world_.fabric.source(link)),
                       world_.fabric.node_name(world_.fabric.link(link).target));
  }

  std::string bottleneck(double time_s) const {
    const bool waited =
        std::ranges::any_of(partitions_, [](const Partition& one) { return one.counters().waited_for_credit; });
    if (few_credits_ && waited && time_s > 1.25 * forecast_.time_s) return "credits";
    const Fabric& fabric = world_.fabric;
    if (std::ranges::count(fabric.kinds(), forecast_.bottleneck, &LinkKind::name) == 0) return forecast_.bottleneck;
    std::vector<double> busiest(fabric.kinds().size());
    for (LinkId link = 0; link < fabric.links().size(); ++link) {
      const std::uint16_t kind = fabric.link(link).kind;
      // A near tie goes to the kind that the flow engine blames.
      const double favour = fabric.kinds()[kind].name == forecast_.bottleneck ? 1.02 : 1;
      busiest[kind] = std::max(busiest[kind], favour * static_cast<double>(world_.outputs[link].busy));
    }
    return fabric.kinds()[std::ranges::max_element(busiest) - busiest.begin()].name;
  }

  Outcome outcome() const {
    Outcome outcome;
    for (const Partition& partition : partitions_) {
      outcome.events += partition.counters().events;
      outcome.packet_hops += static_cast<double>(partition.counters().packet_hops);
      outcome.max_queue_bytes = std::max(outcome.max_queue_bytes, partition.counters().max_queue_bytes);
    }
    for (Chip chip = 0; chip < world_.fabric.chips(); ++chip) {
      const double finish_s = Time{world_.endpoints.finish_time(chip)}.seconds();
      outcome.time_s = std::max(outcome.time_s, finish_s);
      if (options_.detail) outcome.detail.finish_s.push_back(finish_s);
    }
    outcome.bottleneck = bottleneck(outcome.time_s);
    if (!options_.detail) return outcome;
    for (const Output& output : world_.outputs) {
      outcome.detail.link_bytes.push_back(static_cast<double>(output.bytes));
      outcome.detail.link_busy_s.push_back(Time{output.busy}.seconds());
    }
    return outcome;
  }

  Barrier barrier_;
  const EngineOptions& options_;
  const Outcome& forecast_;
  bool few_credits_;
  std::vector<Reports> reports_;  // by partition
  World world_;
  std::vector<Partition> partitions_;
  Window first_window_ = no_window;
  std::uint64_t next_progress_ = 0;
};

}  // namespace

Outcome run_packet_engine(const Fabric& fabric, const Program& program, const Outcome& forecast,
                          const EngineOptions& options) {
  return PacketRun(fabric, program, forecast, options).run();
}

int helpful_threads(const Fabric& fabric, const Outcome& forecast, int available) {
  constexpr double hops_per_thread_and_window = 300;
  constexpr double hops_per_thread = 100'000;
  const double windows = std::max(1.0, forecast.time_s / Time{window_length(fabric)}.seconds());
  const double helpful = std::min({forecast.packet_hops / windows / hops_per_thread_and_window,
                                   forecast.packet_hops / hops_per_thread, static_cast<double>(available)});
  return std::max(1, static_cast<int>(helpful));
}

std::uint32_t credits_for_full_rate(const Cable& cable) {
  const double in_flight = 2 * cable.latency.seconds() / packet_seconds(cable);
  return static_cast<std::uint32_t>(std::ceil(std::min(in_flight, 1e6))) + 3;
}

}  // namespace podsim
