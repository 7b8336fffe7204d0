#include "engine/flow/flow_engine.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>
#include <queue>

#include <boost/container/small_vector.hpp>

#include "engine/flow/link_counters.h"
#include "engine/flow/stream.h"
#include "engine/flow/stream_cache.h"
#include "engine/flow/stream_clocks.h"
#include "topology/cut_off.h"

namespace podsim {
namespace {

constexpr double never_s = std::numeric_limits<double>::infinity();

/// Streams that stop this close in time stop together, so that rounding does not split one solve into many.
constexpr double time_tie = 1 + 1e-13;

/// A free slot keeps the memory of up to this many uses for its next stream.
constexpr std::size_t most_spare_uses = 64;

/// Seconds, indexed by Cause. The last entry is latency.
using TimeByCause = boost::container::small_vector<double, 8>;

/// Latency, if it took more than all other causes together. Otherwise the largest of the others.
Cause dominant_cause(const TimeByCause& time_by_cause) {
  const std::size_t latency = time_by_cause.size() - 1;
  std::size_t largest = 0;
  double most = 0;
  double others = 0;
  for (std::size_t cause = 0; cause < latency; ++cause) {
    others += time_by_cause[cause];
    largest = time_by_cause[cause] > most ? cause : largest;
    most = std::max(most, time_by_cause[cause]);
  }
  return static_cast<Cause>(time_by_cause[latency] > others ? latency : largest);
}

/// Whether the program has enough parallel branches to suit the incremental solver. Their number limits how many stages
/// can run at once.
bool has_many_branches(const StageGraph& graph, const StageLists& successors) {
  constexpr std::size_t many = 64;
  std::size_t branches = 0;
  for (StageId id = 0; id < graph.size() && branches <= many; ++id) {
    if (std::ranges::none_of(graph.after(id), [&](StageId earlier) { return successors.of(earlier).front() == id; }))
      ++branches;
  }
  return branches > many;
}

/// A stage that is sending, or waiting for a dead link. Its progress is brought up to date only when its share changes.
struct ActiveStream {
  StageId id = 0;
  Stream stream;  // has no bytes if the slot is free or the stage is waiting
  Share share;
  double since_s = 0;  // when `bytes_left` and `time_by_cause` were last brought up to date
  double bytes_left = 0;
  double bytes_unrecorded = 0;  // the value of `bytes_left` when the link counters were last updated
  TimeByCause time_by_cause;
  bool has_begun = false;  // whether it has ever had a route
};

/// The scheduled start or end of a stage, or the time at which a transfer frees its sender (Stage::frees_sender).
struct StageEvent {
  enum class Kind : std::uint8_t { sender_free, end, start };

  double time_s;
  Kind kind;
  StageId id;

  /// Orders events by time, kind and id. Many have equal times, so this avoids branches, which would be mispredicted.
  bool operator>(const StageEvent& other) const {
    const auto tie = [](const StageEvent& event) { return static_cast<std::uint64_t>(event.kind) << 32 | event.id; };
    // Times are not negative, so their bits are in the same order.
    return std::bit_cast<std::uint64_t>(time_s) + static_cast<std::uint64_t>(tie(*this) > tie(other)) >
           std::bit_cast<std::uint64_t>(other.time_s);
  }
};

/// One run of the flow engine.
class FlowRun {
 public:
  FlowRun(const Fabric& fabric, const StageGraph& graph, const EngineOptions& options)
      : fabric_(fabric),
        graph_(graph),
        options_(options),
        state_(&fabric),
        changes_(fabric.changes()),
        successors_(graph.successors()),
        path_of_(graph.size()),
        streams_(fabric, options, [this](double share) { report(share); }),
        solver_((has_many_branches(graph, successors_) ? make_incremental_solver
                                                       : make_batch_solver)(constraints_of(fabric))),
        critical_path_(cause_of(fabric, OtherCause::latency) + 1U) {
    unmet_dependencies_.reserve(graph.size());
    for (StageId id = 0; id < graph.size(); ++id)
      unmet_dependencies_.push_back(static_cast<std::uint32_t>(graph.after(id).size()));
    outcome_.stages.resize(graph.size());
    if (!graph.repeats().empty()) cache_.emplace(graph);
    if (!options.detail) return;
    counters_.emplace(fabric);
    outcome_.detail.finish_s.resize(fabric.chips());
  }

  Outcome run() {
    for (StageId id = 0; id < graph_.size(); ++id) {
      if (unmet_dependencies_[id] == 0) schedule(id);
    }
    while (!clocks_.empty() || !stage_events_.empty() || !waiting_.empty()) {
      const double change_s = changes_.empty() ? never_s : changes_.front().at.seconds();
      now_ = std::min({clocks_.next_stop_s(), stage_events_.empty() ? never_s : stage_events_.top().time_s, change_s});
      while (!clocks_.empty() && clocks_.next_stop_s() <= now_ * time_tie) stop(clocks_.next_to_stop());
      if (now_ == change_s) change_state();
      run_due_stage_events();
      if (std::exchange(rates_stale_, false)) solve_rates();
    }
    outcome_.time_s = outcome_.detail.duration_s = now_;
    outcome_.approximate = streams_.approximate();
    if (outcome_.packet_hops > 0) outcome_.bottleneck = name_of(fabric_, dominant_cause(critical_path_));
    close_state();
    if (cache_ && options_.detail) {
      for (const StageId id : cache_->last_of_each_class(outcome_.stages)) record_finish(id);
    }
    return std::move(outcome_);
  }

 private:
  /// Whether the stages' starts count towards the progress. With few stages, routing them is most of the work.
  bool starts_count() const { return graph_.size() < 1024; }

  void report(double share_of_stage) const {
    if (options_.progress)
      options_.progress(std::min(1.0, (steps_ + share_of_stage) / ((starts_count() ? 2.0 : 1.0) * graph_.size())));
  }

  /// The time along the critical path to a stage that is scheduled and has not ended.
  TimeByCause& path_time(StageId id) { return paths_[path_of_[id]]; }

  /// Counts a stage's start or end towards the progress.
  void count_step() {
    if (++steps_ % (1 + unmet_dependencies_.size() / 1024) == 0) report(0);
  }

  /// When the last of the stage's members begins (Program::late). For a transfer, only the sender counts.
  double latest_member_s(const Stage& stage) const {
    Time latest;
    for (std::uint32_t team = 0; team < stage.teams && !graph_.late().empty(); ++team) {
      const std::vector<Chip> members = stage.members(team);
      for (const Chip chip : std::span(members).first(stage.pattern == Pattern::transfer ? 1 : members.size())) {
        if (const auto late = graph_.late().find(chip); late != graph_.late().end())
          latest = std::max(latest, late->second);
      }
    }
    return latest.seconds();
  }

  /// Schedules the start of a stage whose dependencies have ended, or the end of a delay.
  void schedule(StageId id) {
    const Stage& stage = graph_.stage(id);
    const double wait_s = graph_.wait(id).seconds();
    const double ready_s = std::max(now_, latest_member_s(stage));
    if (free_paths_.empty()) {
      free_paths_.push_back(static_cast<std::uint32_t>(paths_.size()));
      paths_.emplace_back();
    }
    path_of_[id] = free_paths_.back();
    free_paths_.pop_back();
    path_time(id) = critical_path_;
    path_time(id)[cause_of(fabric_, OtherCause::late_rank)] += ready_s - now_;
    if (stage.pattern != Pattern::delay && stage.pattern != Pattern::transfer) path_time(id).back() += wait_s;
    outcome_.stages[id].start_s = stage.pattern == Pattern::delay ? ready_s : ready_s + wait_s;
    const auto kind = stage.pattern == Pattern::delay ? StageEvent::Kind::end : StageEvent::Kind::start;
    stage_events_.push({ready_s + wait_s, kind, id});
  }

  void run_due_stage_events() {
    while (!stage_events_.empty() && stage_events_.top().time_s <= now_) {
      const StageEvent next = stage_events_.top();
      stage_events_.pop();
      if (next.kind == StageEvent::Kind::sender_free) {
        free_sender(next.id);
        continue;
      }
      if (next.kind == StageEvent::Kind::start) {
        start(next.id);
      } else {
        finish(next.id);
      }
      ++outcome_.events;
      if (next.kind == StageEvent::Kind::end || starts_count()) count_step();
    }
  }

  Stream stream_of(StageId id, std::vector<Use> spare) {
    return cache_ ? cache_->stream_of(id, *state_, streams_, std::move(spare))
                  : streams_.make(*state_, graph_.stage(id));
  }

  /// Adds the traffic of the current fabric state to the detail, and forgets the streams made for that state.
  void close_state() {
    if (counters_ && cache_) cache_->report_sent(*state_, *counters_);
    if (counters_) counters_->close(*state_, outcome_.detail);
    if (cache_) cache_->clear();
  }

  void start(StageId id) {
    if (free_slots_.empty()) {
      free_slots_.push_back(static_cast<std::uint32_t>(active_.size()));
      active_.emplace_back();
    }
    const std::uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    ActiveStream& active = active_[slot];
    active.id = id;
    active.share = {};
    active.since_s = now_;
    active.bytes_left = active.bytes_unrecorded = 0;
    active.time_by_cause.assign(critical_path_.size(), 0);
    active.has_begun = false;
    admit(slot);
  }

  /// Routes a stage in the current state, and puts its stream on its links as a variable of the solver. A stage that is
  /// cut apart waits instead, unless the fabric will not change again.
  void admit(std::uint32_t slot) {
    ActiveStream& active = active_[slot];
    try {
      active.stream = stream_of(active.id, std::move(active.stream.uses));
    } catch (const CutOff&) {
      if (changes_.empty()) throw;
      active.stream = {};
      waiting_.push_back(slot);
      return;
    }
    const Stream& stream = active.stream;
    if (!std::exchange(active.has_begun, true)) {
      active.bytes_left = active.bytes_unrecorded = stream.bytes;
      outcome_.packet_hops += stream.packet_hops;
    }
    // Any wait is charged to the links that the stage needs most.
    active.time_by_cause[stream.busiest_kind] += now_ - std::exchange(active.since_s, now_);
    solver_->add(slot, {stream.uses, stream.bytes / stream.flowing_s});
    rates_stale_ = true;
  }

  /// Advances a stream to the present, takes it off its clock, and charges the time to what limited it.
  void catch_up(std::uint32_t slot) {
    ActiveStream& active = active_[slot];
    const double elapsed_s = now_ - std::exchange(active.since_s, now_);
    const double latency_s = active.share.limit ? 0 : elapsed_s * active.stream.latency_share;
    active.time_by_cause[active.share.limit ? kind_of_constraint(fabric_, *active.share.limit)
                                            : active.stream.busiest_kind] += elapsed_s - latency_s;
    active.time_by_cause.back() += latency_s;
    active.bytes_left = clocks_.take(slot, now_, active.bytes_left);
  }

  /// Takes a stream off its links.
  void withdraw(std::uint32_t slot) {
    ActiveStream& active = active_[slot];
    const double sent = std::exchange(active.bytes_unrecorded, active.bytes_left) - active.bytes_left;
    if (cache_) cache_->note_sent(active.id, sent);
    if (counters_ && !cache_) counters_->add(*state_, active.stream, graph_.stage(active.id).message, sent);
    solver_->remove(slot);
    rates_stale_ = true;
  }

  void solve_rates() {
    for (const RateSolver::Change& change : solver_->solve()) {
      ActiveStream& active = active_[change.variable];
      catch_up(change.variable);
      active.share = change.share;
      clocks_.add(change.variable, change.clock.value_or(change.variable), active.bytes_left, active.share.rate, now_);
    }
    for (const RateSolver::ClockRate& change : solver_->clock_rates())
      clocks_.set_rate(change.clock, change.rate, now_);
  }

  /// Removes a stream that has sent its last byte, and schedules its stage's end for when that byte arrives.
  void stop(std::uint32_t slot) {
    ActiveStream& active = active_[slot];
    catch_up(slot);
    active.bytes_left = 0;
    withdraw(slot);
    active.time_by_cause.back() += active.stream.tail_s;
    outcome_.stages[active.id].cause = dominant_cause(active.time_by_cause);
    std::ranges::transform(path_time(active.id), active.time_by_cause, path_time(active.id).begin(), std::plus());
    outcome_.stages[active.id].end_s = now_ + active.stream.tail_s;
    stage_events_.push({now_ + active.stream.tail_s, StageEvent::Kind::end, active.id});
    if (const Stage& stage = graph_.stage(active.id); stage.frees_sender) {
      // The tail includes the step latency, which holds up the sender too.
      const std::vector<Chip> ends = stage.members(0);
      const Time step = stage.costs.step_latency[index_of(fabric_.tier_between(ends[0], ends[1]))];
      const double free_s = now_ + std::min(step.seconds(), active.stream.tail_s);
      stage_events_.push({free_s, StageEvent::Kind::sender_free, active.id});
    }
    active.stream.bytes = 0;
    if (active.stream.uses.size() > most_spare_uses) active.stream.uses = std::vector<Use>();
    free_slots_.push_back(slot);
    ++outcome_.events;
  }

  /// Moves to the next state of the fabric. The rest of each stream continues over that state's routes and rates.
  void change_state() {
    std::vector<std::uint32_t> slots = std::exchange(waiting_, {});
    for (std::uint32_t slot = 0; slot < active_.size(); ++slot) {
      if (active_[slot].stream.bytes == 0) continue;
      catch_up(slot);
      withdraw(slot);
      slots.push_back(slot);
    }
    close_state();
    state_ = &changes_.front().state;
    changes_ = changes_.subspan(1);
    for (const std::uint32_t slot : slots) admit(slot);
    ++outcome_.events;
  }

  /// Stops the stages of a transfer's sender from waiting for the transfer, whose last bytes are still on their way.
  void free_sender(StageId id) {
    critical_path_ = path_time(id);
    critical_path_.back() -= outcome_.stages[id].end_s - now_;
    for (const StageId next : successors_.of(id)) {
      if (follows_sender(id, next) && --unmet_dependencies_[next] == 0) schedule(next);
    }
  }

  bool follows_sender(StageId transfer, StageId next) const {
    const Stage& stage = graph_.stage(next);
    return !stage.waits_for_all && stage.members(0).front() == graph_.stage(transfer).members(0).front();
  }

  void finish(StageId id) {
    critical_path_ = path_time(id);
    free_paths_.push_back(path_of_[id]);
    outcome_.stages[id].end_s = now_;
    outcome_.stages[id].critical_path_cause = dominant_cause(critical_path_);
    if (options_.detail && !cache_) record_finish(id);
    const bool has_freed_sender = graph_.stage(id).frees_sender && graph_.stage(id).pattern != Pattern::delay;
    for (const StageId next : successors_.of(id)) {
      if (has_freed_sender && follows_sender(id, next)) continue;
      if (--unmet_dependencies_[next] == 0) schedule(next);
    }
  }

  void record_finish(StageId id) {
    const Stage& stage = graph_.stage(id);
    for (std::uint32_t team = 0; team < stage.teams; ++team) {
      const std::vector<Chip> members = stage.members(team);
      for (const Chip chip : std::span(members).first(stage.simulated_members())) {
        outcome_.detail.finish_s[chip & ~switch_above] = outcome_.stages[id].end_s;
      }
    }
  }

  const Fabric& fabric_;
  const StageGraph& graph_;
  const EngineOptions& options_;
  const Fabric* state_;                    // the current state of the fabric
  std::span<const FabricChange> changes_;  // those that are still to come
  StageLists successors_;
  std::vector<std::uint32_t> unmet_dependencies_;  // by stage
  std::vector<std::uint32_t> path_of_;  // by stage: an index of `paths_`, from when it is scheduled until it ends
  std::vector<TimeByCause> paths_;
  std::vector<std::uint32_t> free_paths_;
  StreamMaker streams_;
  std::optional<StreamCache> cache_;  // only for a program with repeats
  std::unique_ptr<RateSolver> solver_;
  std::optional<LinkCounters> counters_;  // only with EngineOptions::detail

  double now_ = 0;
  TimeByCause critical_path_;  // the time along the critical path to the stage that ended last
  std::uint32_t steps_ = 0;
  bool rates_stale_ = false;
  std::vector<ActiveStream> active_;  // by slot, which is also the solver's variable
  std::vector<std::uint32_t> free_slots_;
  std::vector<std::uint32_t> waiting_;  // the slots of the stages that dead links have cut apart
  StreamClocks clocks_;                 // of the active slots
  std::priority_queue<StageEvent, std::vector<StageEvent>, std::greater<>> stage_events_;
  Outcome outcome_;
};

}  // namespace

Outcome run_flow_engine(const Fabric& fabric, const Program& program, const EngineOptions& options) {
  return run_flow_engine(fabric, StageGraph(program, {}), options);
}

Outcome run_flow_engine(const Fabric& fabric, const Program& program, std::span<const StageRepeat> by_stage,
                        const EngineOptions& options) {
  return run_flow_engine(fabric, StageGraph(program, by_stage), options);
}

Outcome run_flow_engine(const Fabric& fabric, const StageGraph& graph, const EngineOptions& options) {
  return FlowRun(fabric, graph, options).run();
}

}  // namespace podsim
