#include "engine/flow/flow_engine.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <queue>

#include <boost/container/small_vector.hpp>

#include "engine/flow/indexed_heap.h"
#include "engine/flow/link_ledger.h"
#include "engine/flow/stream.h"
#include "engine/flow/stream_cache.h"

namespace podsim {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// Streams that stop this close in time stop together, so that rounding does not split one solve into many.
constexpr double tie = 1 + 1e-13;

/// Seconds, by cause. Latency is last.
using Blame = boost::container::small_vector<double, 8>;

Cause verdict(const Blame& blame) {
  const auto others = blame.end() - 1;
  const bool latency = blame.back() > std::accumulate(blame.begin(), others, 0.0);
  return static_cast<Cause>((latency ? others : std::max_element(blame.begin(), others)) - blame.begin());
}

/// Stages that can be under way at once are at most those that begin a branch.
bool has_many_branches(const Program& program, const std::vector<std::vector<StageId>>& successors) {
  std::size_t branches = 0;
  for (StageId id = 0; id < successors.size(); ++id) {
    const std::vector<StageId>& after = program.stages[id].after;
    if (std::ranges::none_of(after, [&](StageId earlier) { return successors[earlier].front() == id; })) ++branches;
  }
  return branches > 64;
}

/// A stage that holds links. Its state is brought up to date only when its share changes.
struct Running {
  StageId id = 0;
  Stream stream;  // of no bytes if the place is free
  Share share;
  double since_s = 0;
  double bytes_left = 0;
  double bytes_unrecorded = 0;  // that were left when the stream was made
  Blame blame;
};

struct Appointment {
  double time_s;
  bool starts;  // or else it ends
  StageId id;

  auto operator<=>(const Appointment&) const = default;
};

class FlowRun {
 public:
  FlowRun(const Fabric& fabric, const Program& program, std::span<const StageRepeat> repeats,
          const EngineOptions& options)
      : fabric_(fabric),
        program_(program),
        options_(options),
        state_(&fabric),
        successors_(program.successors()),
        blame_(program.stages.size()),
        streams_(fabric, options, [this](double share) { report(share); }),
        solver_(
            (has_many_branches(program, successors_) ? make_local_solver : make_plain_solver)(constraints_of(fabric))),
        critical_(cause_of(fabric, OtherCause::latency) + 1U) {
    for (const Stage& stage : program.stages) unmet_.push_back(static_cast<std::uint32_t>(stage.after.size()));
    outcome_.stages.resize(program.stages.size());
    if (!repeats.empty()) cache_.emplace(program, repeats);
    if (!options.detail) return;
    ledger_.emplace(fabric);
    outcome_.detail.finish_s.resize(fabric.chips());
  }

  Outcome run() {
    for (StageId id = 0; id < program_.stages.size(); ++id) {
      if (unmet_[id] == 0) schedule(id);
    }
    auto change = fabric_.changes().begin();
    while (!stops_.empty() || !agenda_.empty()) {
      const double change_s = change == fabric_.changes().end() ? never : change->at.seconds();
      now_ = std::min({stops_.least(), agenda_.empty() ? never : agenda_.top().time_s, change_s});
      while (!stops_.empty() && stops_.least() <= now_ * tie) stop(stops_.top().id);
      if (now_ == change_s) enter((change++)->state);
      keep_appointments();
      if (std::exchange(disturbed_, false)) share_links();
    }
    outcome_.time_s = outcome_.detail.length_s = now_;
    outcome_.approximate = streams_.approximate();
    if (outcome_.packet_hops > 0) outcome_.bottleneck = name_of(fabric_, verdict(critical_));
    close_state();
    if (cache_ && options_.detail) {
      for (const StageId id : cache_->last_of_each_sort(outcome_.stages)) record_finish(id);
    }
    return std::move(outcome_);
  }

 private:
  void report(double share_of_stage) const {
    if (options_.progress) options_.progress((steps_ + share_of_stage) / (2 * static_cast<double>(unmet_.size())));
  }

  /// A stage takes two steps, its start and its end.
  void count_step() {
    if (++steps_ % (1 + unmet_.size() / 1024) == 0) report(0);
  }

  double latest_member_s(const Stage& stage) const {
    Time latest;
    for (std::uint32_t team = 0; team < stage.teams && !program_.late.empty(); ++team) {
      const std::vector<Chip> members = stage.members(team);
      for (const Chip chip : std::span(members).first(stage.pattern == Pattern::transfer ? 1 : members.size())) {
        if (const auto late = program_.late.find(chip); late != program_.late.end())
          latest = std::max(latest, late->second);
      }
    }
    return latest.seconds();
  }

  void schedule(StageId id) {
    const Stage& stage = program_.stages[id];
    const double ready_s = std::max(now_, latest_member_s(stage));
    blame_[id] = critical_;
    blame_[id][cause_of(fabric_, OtherCause::late_rank)] += ready_s - now_;
    if (stage.pattern != Pattern::delay && stage.pattern != Pattern::transfer)
      blame_[id].back() += stage.wait.seconds();
    outcome_.stages[id].start_s = stage.pattern == Pattern::delay ? ready_s : ready_s + stage.wait.seconds();
    agenda_.push({ready_s + stage.wait.seconds(), stage.pattern != Pattern::delay, id});
  }

  void keep_appointments() {
    while (!agenda_.empty() && agenda_.top().time_s <= now_) {
      const Appointment next = agenda_.top();
      agenda_.pop();
      if (next.starts) {
        start(next.id);
      } else {
        finish(next.id);
      }
      ++outcome_.events;
      count_step();
    }
  }

  Stream stream_of(StageId id) {
    return cache_ ? cache_->stream_of(id, *state_, streams_) : streams_.make(*state_, program_.stages[id]);
  }

  void close_state() {
    if (ledger_ && cache_) cache_->report_sent(*state_, *ledger_);
    if (ledger_) ledger_->close(*state_, outcome_.detail);
    if (cache_) cache_->clear();
  }

  void start(StageId id) {
    if (free_places_.empty()) {
      free_places_.push_back(static_cast<std::uint32_t>(running_.size()));
      running_.emplace_back();
    }
    const std::uint32_t place = free_places_.back();
    free_places_.pop_back();
    Running& one = running_[place];
    one = {id, stream_of(id), {}, now_, 0, 0, Blame(critical_.size())};
    one.bytes_left = one.bytes_unrecorded = one.stream.bytes;
    outcome_.packet_hops += one.stream.packet_hops;
    admit(place);
  }

  void admit(std::uint32_t place) {
    const Stream& stream = running_[place].stream;
    solver_->add(place, {stream.uses, stream.bytes / stream.flowing_s});
    disturbed_ = true;
  }

  void catch_up(Running& one) {
    const double elapsed_s = now_ - std::exchange(one.since_s, now_);
    const double latency_s = one.share.limit ? 0 : elapsed_s * one.stream.latency_share;
    one.blame[one.share.limit ? kind_of_constraint(fabric_, *one.share.limit) : one.stream.busiest_kind] +=
        elapsed_s - latency_s;
    one.blame.back() += latency_s;
    one.bytes_left = std::max(0.0, one.bytes_left - one.share.rate * elapsed_s);
  }

  /// Takes a stream off its links.
  void withdraw(std::uint32_t place) {
    Running& one = running_[place];
    const double sent = std::exchange(one.bytes_unrecorded, one.bytes_left) - one.bytes_left;
    if (cache_) cache_->note_sent(one.id, sent);
    if (ledger_ && !cache_) ledger_->add(*state_, one.stream, program_.stages[one.id].message, sent);
    solver_->remove(place);
    stops_.erase(place);
    disturbed_ = true;
  }

  void share_links() {
    for (const RateSolver::Change& change : solver_->solve()) {
      Running& one = running_[change.variable];
      catch_up(one);
      one.share = change.share;
      stops_.set(change.variable, now_ + one.bytes_left / one.share.rate);
    }
  }

  void stop(std::uint32_t place) {
    Running& one = running_[place];
    catch_up(one);
    one.bytes_left = 0;
    withdraw(place);
    one.blame.back() += one.stream.tail_s;
    outcome_.stages[one.id].cause = verdict(one.blame);
    std::ranges::transform(blame_[one.id], one.blame, blame_[one.id].begin(), std::plus());
    agenda_.push({now_ + one.stream.tail_s, false, one.id});
    one.stream = {};
    free_places_.push_back(place);
    ++outcome_.events;
  }

  /// What is left of each stream goes on over the routes and rates of the new state.
  void enter(const Fabric& state) {
    std::vector<std::uint32_t> places;
    for (std::uint32_t place = 0; place < running_.size(); ++place) {
      if (running_[place].stream.bytes == 0) continue;
      catch_up(running_[place]);
      withdraw(place);
      places.push_back(place);
    }
    close_state();
    state_ = &state;
    for (const std::uint32_t place : places) {
      running_[place].stream = stream_of(running_[place].id);
      admit(place);
    }
    ++outcome_.events;
  }

  void finish(StageId id) {
    critical_ = std::move(blame_[id]);
    outcome_.stages[id].end_s = now_;
    outcome_.stages[id].cause_so_far = verdict(critical_);
    if (options_.detail && !cache_) record_finish(id);
    for (const StageId next : successors_[id]) {
      if (--unmet_[next] == 0) schedule(next);
    }
  }

  void record_finish(StageId id) {
    const Stage& stage = program_.stages[id];
    for (std::uint32_t team = 0; team < stage.teams; ++team) {
      const std::vector<Chip> members = stage.members(team);
      for (const Chip chip : std::span(members).first(stage.simulated_members())) {
        outcome_.detail.finish_s[chip & ~switch_above] = outcome_.stages[id].end_s;
      }
    }
  }

  const Fabric& fabric_;
  const Program& program_;
  const EngineOptions& options_;
  const Fabric* state_;
  std::vector<std::vector<StageId>> successors_;
  std::vector<std::uint32_t> unmet_;
  std::vector<Blame> blame_;  // by stage, on the longest path to it
  StreamMaker streams_;
  std::optional<StreamCache> cache_;
  std::unique_ptr<RateSolver> solver_;
  std::optional<LinkLedger> ledger_;

  double now_ = 0;
  Blame critical_;  // of the stage that finished last
  std::uint32_t steps_ = 0;
  bool disturbed_ = false;
  std::vector<Running> running_;  // by place, which is the solver's variable
  std::vector<std::uint32_t> free_places_;
  IndexedHeap stops_;  // of places
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda_;
  Outcome outcome_;
};

}  // namespace

Outcome run_flow_engine(const Fabric& fabric, const Program& program, const EngineOptions& options) {
  return FlowRun(fabric, program, {}, options).run();
}

Outcome run_flow_engine(const Fabric& fabric, const Program& program, std::span<const StageRepeat> by_stage,
                        const EngineOptions& options) {
  return FlowRun(fabric, program, by_stage, options).run();
}

}  // namespace podsim
