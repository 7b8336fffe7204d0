#include "engine/flow/flow_engine.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "engine/flow/stream.h"

namespace podsim {
namespace {

/// Seconds on the longest path to some point, by the kind of constraint that set the pace. Latency is last.
using Blame = std::vector<double>;

struct Running {
  StageId id;
  Stream stream;
  double bytes_left;
  Share share;

  double cap() const { return stream.bytes / stream.flowing_s; }
};

class FlowRun {
 public:
  FlowRun(const Fabric& fabric, const Program& program, const EngineOptions& options)
      : fabric_(fabric),
        program_(program),
        options_(options),
        successors_(program.successors()),
        blame_(program.stages.size()),
        load_(constraints_of(fabric), options.seed, options.threads),
        solver_(program.stages.size() > 1 ? constraints_of(fabric) : 0),
        now_(program.launch_latency.seconds()),
        critical_(fabric.kinds().size() + 2) {
    critical_.back() = now_;
    load_.set_poll([this] { report(0); });
    for (const Stage& stage : program.stages) unmet_.push_back(stage.after.size());
    if (!options.detail) return;
    outcome_.detail = {std::vector<double>(fabric.links().size()), std::vector<double>(fabric.links().size()),
                       std::vector<double>(fabric.chips())};
  }

  Outcome run() {
    for (StageId id = 0; id < program_.stages.size(); ++id) {
      if (unmet_[id] == 0) start(id);
    }
    while (!running_.empty() || !landing_.empty()) {
      report(0);
      share_links();
      advance();
      while (!landing_.empty() && landing_.begin()->first <= now_) finish(landing_.extract(landing_.begin()).mapped());
    }
    outcome_.time_s = now_;
    outcome_.approximate = load_.approximate();
    if (!program_.stages.empty()) outcome_.bottleneck = verdict();
    if (options_.detail) spread_over_bundles();
    return std::move(outcome_);
  }

 private:
  void report(double share_of_stage) const {
    if (options_.progress) options_.progress((started_ + share_of_stage) / static_cast<double>(unmet_.size()));
  }

  void start(StageId id) {
    Stream stream = make_stream(fabric_, program_, program_.stages[id], load_, [this](double share) { report(share); });
    ++started_;
    outcome_.packet_hops += stream.packet_hops;
    ++outcome_.events;
    if (options_.detail) record_links(program_.stages[id], stream);
    blame_[id] = critical_;
    const double bytes = stream.bytes;
    running_.push_back({id, std::move(stream), bytes, {}});
  }

  void share_links() {
    if (running_.size() == 1) {  // its cap already allows for its busiest link
      running_.front().share = {running_.front().cap(), {}};
      return;
    }
    std::vector<Demand> demands;
    demands.reserve(running_.size());
    for (const Running& one : running_) demands.push_back({one.stream.uses, one.cap()});
    const std::vector<Share> shares = solver_.solve(demands);
    for (std::size_t index = 0; index < shares.size(); ++index) running_[index].share = shares[index];
  }

  /// To the next time that a stream stops flowing or lands.
  void advance() {
    const double landing_at = landing_.empty() ? std::numeric_limits<double>::infinity() : landing_.begin()->first;
    const double until_landing = landing_at - now_;
    double step = until_landing;
    for (const Running& one : running_) step = std::min(step, one.bytes_left / one.share.rate);
    now_ = step == until_landing ? landing_at : now_ + step;

    for (Running& one : running_) {
      Blame& blame = blame_[one.id];
      const double latency_s = one.share.limit ? 0 : step * one.stream.latency_share;
      blame[one.share.limit ? kind_of_constraint(fabric_, *one.share.limit) : one.stream.busiest_kind] +=
          step - latency_s;
      blame.back() += latency_s;

      one.bytes_left -= one.share.rate * step;
      if (one.bytes_left > one.stream.bytes * 1e-13) continue;
      one.bytes_left = 0;
      blame.back() += one.stream.tail_s;
      landing_.emplace(now_ + one.stream.tail_s, one.id);
    }
    outcome_.events += std::erase_if(running_, [](const Running& one) { return one.bytes_left == 0; });
  }

  void finish(StageId id) {
    ++outcome_.events;
    critical_ = std::move(blame_[id]);
    if (options_.detail) record_finish(program_.stages[id]);
    for (const StageId next : successors_[id]) {
      if (--unmet_[next] == 0) start(next);
    }
  }

  std::string verdict() const {
    const auto links_end = critical_.end() - 1;
    if (critical_.back() > std::accumulate(critical_.begin(), links_end, 0.0)) return latency_bottleneck;
    const auto kind = static_cast<std::size_t>(std::max_element(critical_.begin(), links_end) - critical_.begin());
    return kind < fabric_.kinds().size() ? fabric_.kinds()[kind].name : send_rate_bottleneck;
  }

  void record_links(const Stage& stage, const Stream& stream) {
    for (const Use& use : stream.uses) {
      if (use.constraint >= fabric_.links().size()) continue;
      const double busy_s = use.amount * stream.bytes;
      outcome_.detail.link_busy_s[use.constraint] += busy_s;
      outcome_.detail.link_bytes[use.constraint] +=
          busy_s / seconds_per_byte(fabric_.kind_of(use.constraint), stage.message);
    }
  }

  void record_finish(const Stage& stage) {
    for (std::uint32_t team = 0; team < stage.teams; ++team) {
      const std::vector<Chip> members = stage.members(team);
      for (const Chip chip : std::span(members).first(stage.simulated_members())) {
        outcome_.detail.finish_s[chip & ~switch_above] = now_;
      }
    }
  }

  void spread_over_bundles() {
    Detail& detail = outcome_.detail;
    for (LinkId link = 0; link < fabric_.links().size(); ++link) {
      const LinkId leader = fabric_.link(link).leader;
      detail.link_busy_s[link] = detail.link_busy_s[leader];
      detail.link_bytes[link] = detail.link_bytes[leader] *
                                (static_cast<double>(fabric_.kind_of(link).width) / fabric_.kind_of(leader).width);
    }
  }

  const Fabric& fabric_;
  const Program& program_;
  const EngineOptions& options_;
  std::vector<std::vector<StageId>> successors_;
  std::vector<std::size_t> unmet_;
  std::vector<Blame> blame_;
  Load load_;
  MaxMin solver_;
  double now_;
  Blame critical_;  // of the stage that finished last
  std::uint32_t started_ = 0;
  std::vector<Running> running_;
  std::multimap<double, StageId> landing_;
  Outcome outcome_;
};

}  // namespace

Outcome run_flow_engine(const Fabric& fabric, const Program& program, const EngineOptions& options) {
  return FlowRun(fabric, program, options).run();
}

double latency_floor_s(const Fabric& fabric, const Program& program) {
  const double round_s = (std::ranges::min(program.step_latency) + fabric.least_latency()).seconds();
  std::vector<double> ends;
  double floor_s = 0;
  for (const Stage& stage : program.stages) {
    double start_s = 0;
    for (const StageId earlier : stage.after) start_s = std::max(start_s, ends[earlier]);
    floor_s =
        std::max(floor_s, ends.emplace_back(start_s + (stage.pattern == Pattern::ring ? stage.rounds : 1) * round_s));
  }
  return program.launch_latency.seconds() + floor_s;
}

}  // namespace podsim
