// A job that rewires a direct-connect network between phases, against the same job on the best fixed circuits of
// those tried. Setting up the first circuits is counted for neither.
#include <algorithm>
#include <cmath>
#include <deque>

#include "core/error.h"
#include "studies/ocs/block_runs.h"
#include "studies/ocs/mix.h"
#include "studies/ocs/ocs_engineer.h"
#include "topology/engineering/topology_engineering.h"

namespace podsim {
namespace {

struct NamedCircuits {
  std::string name;
  CircuitCounts counts;
};

void add_scaled(BlockDemand& sum, const BlockDemand& demand, double factor) {
  for (std::size_t pair = 0; pair < sum.values().size(); ++pair) sum.values()[pair] += factor * demand.values()[pair];
}

/// One phase's collectives, which run one after another.
class RewiredPhase {
 public:
  RewiredPhase(const Settings& base, const JobPhase& phase, std::size_t index, const RunOptions& options)
      : mix_(mix_of(phase)) {
    const Point own(phase.own.settings);
    if (own.find("twist") != nullptr) throw InputError("{}: needs the phase's shape too", own.origin("twist"));
    name = own.has("name") ? std::string(own.text("name")) : std::to_string(index + 1);
    repeats = own.number("repeats");
    for (const Entry& entry : mix_) {
      Settings settings = base;
      overlay(settings, entry.settings);
      points_.emplace_back(std::move(settings), options);
    }
  }

  const SinglePoint& first() const { return points_.front(); }

  /// Returns the bytes of all repeats, with the algorithms that win where each collective has its own circuits.
  BlockDemand demand() const {
    BlockDemand sum(first().layer().blocks);
    for (std::size_t index = 0; index < mix_.size(); ++index) {
      const NetworkRun run = points_[index].run_engineered();
      if (run.status != status_ok) throw RunError("{}: {}", mix_[index].origin, run.status);
      add_scaled(sum, run.own->demand, repeats * weight(index));
    }
    return sum;
  }

  /// Returns the time of all repeats, which is infinite if a collective cannot finish.
  double time_on(const CircuitCounts& circuits) const {
    double time_s = 0;
    for (std::size_t index = 0; index < mix_.size(); ++index)
      time_s += repeats * weight(index) * points_[index].run_on(circuits).time_s;
    return std::isnan(time_s) ? INFINITY : time_s;
  }

  std::string name;
  double repeats = 1;
  std::vector<double> times_s;  // by candidate circuits

 private:
  double weight(std::size_t index) const { return Point(mix_[index].settings).number("weight"); }

  std::vector<Entry> mix_;
  std::deque<SinglePoint> points_;
};

/// Returns even circuits, those of each phase, and three compromises. One suits the sum of the demands. In another a
/// phase's share of the ports grows as the root of its time, which is best if phases use different circuits. The last
/// is a mesh among the blocks that exchange data, in which a phase can use the others' circuits for transit.
std::vector<NamedCircuits> candidate_circuits(const std::deque<RewiredPhase>& phases) {
  const OpticalLayer layer = phases.front().first().layer();
  const bool transit = phases.front().first().design().transit;
  std::vector<NamedCircuits> candidates{{"even", even_circuits(layer.blocks, layer.ports_per_block)}};
  const auto engineered = [&](const BlockDemand& demand) {
    return engineer_circuits(demand, layer.ports_per_block, transit);
  };
  const auto add = [&](const std::string& name, CircuitCounts counts) {
    if (std::ranges::count(candidates, counts, &NamedCircuits::counts) == 0)
      candidates.push_back({name, std::move(counts)});
  };
  BlockDemand sum(layer.blocks);
  BlockDemand by_roots(layer.blocks);
  for (const RewiredPhase& phase : phases) {
    const BlockDemand demand = phase.demand();
    add("for " + phase.name, engineered(demand));
    add_scaled(sum, demand, 1);
    if (const double least = PathProblem{demand, nullptr}.block_bound(); least > 0)
      add_scaled(by_roots, demand, 1 / std::sqrt(least));
  }
  add("shared", engineered(sum));
  add("shared", engineered(by_roots));
  add("meshes", component_meshes(sum, layer.ports_per_block));
  return candidates;
}

/// Returns the index of the least time. `preferred`, and then the earlier ones, win ties.
std::size_t fastest_of(const std::vector<double>& times_s, std::size_t preferred) {
  std::size_t best = preferred;
  for (std::size_t index = 0; index < times_s.size(); ++index) {
    if (times_s[index] < times_s[best] * (1 - 1e-9)) best = index;
  }
  return best;
}

/// A phase of the job that rewires, or the sum of all.
struct RewiringRow {
  std::string phase;
  std::string circuits;
  double repeats = 0;
  std::size_t moved = 0;
  double switching_s = 0;
  double running_s = 0;
  double fixed_s = 0;
};

Table rewiring_table(const Point& point, std::vector<RewiringRow> rows, const std::string& fixed) {
  RewiringRow job{"total"};
  for (const RewiringRow& row : rows) {
    job = {job.phase,
           "",
           job.repeats + row.repeats,
           job.moved + row.moved,
           job.switching_s + row.switching_s,
           job.running_s + row.running_s,
           job.fixed_s + row.fixed_s};
  }
  rows.push_back(job);
  // What all repeats must be multiplied by for the switching to be won back.
  const double factor =
      job.fixed_s > job.running_s * (1 + 1e-9) ? job.switching_s / (job.fixed_s - job.running_s) : undefined;
  Table table;
  double in_all = 0;
  for (const RewiringRow& row : rows) {
    const double break_even = &row == &rows.back() ? in_all : std::floor(factor * row.repeats) + 1;
    in_all += break_even;
    table.add_row({{"system", std::string(point.text("name"))},
                   {"ranks", std::int64_t{point.small_count("ranks")}, "1"},
                   {"phase", row.phase},
                   {"circuits", row.circuits},
                   {"repeats", row.repeats, "1"},
                   {"moved_circuits", static_cast<std::int64_t>(row.moved), "1"},
                   {"reconfigure_s", row.switching_s, "s"},
                   {"time_s", row.running_s + row.switching_s, "s"},
                   {"fixed_circuits", fixed},
                   {"fixed_time_s", row.fixed_s, "s"},
                   {"break_even_repeats", break_even, "1"}});
  }
  return table;
}

}  // namespace

Table schedule_rewiring(const std::vector<Settings>& systems, const std::vector<JobPhase>& phases,
                        const RunOptions& options) {
  const Settings& base = without_lists(systems, "a job");
  const Point point(base);
  if (!point.has("ranks")) throw InputError("{}: give the job its ranks", phases.front().own.origin);
  if (point.text("scale_out.circuits") != "even")
    throw InputError("{}: a job's phases choose the circuits; leave it out", point.origin("scale_out.circuits"));
  if (const Setting* other = point.find("scale_up.reconfigure_time"); other != nullptr && other->source == Source::flag)
    options.warn(
        fmt::format("{} has no effect, since blocks are rewired in scale_out.reconfigure_time", other->origin));
  const RunOptions once = warning_once(options);
  std::deque<RewiredPhase> steps;
  for (const JobPhase& phase : phases) steps.emplace_back(base, phase, steps.size(), once);

  const std::vector<NamedCircuits> candidates = candidate_circuits(steps);
  std::vector<double> totals_s(candidates.size());
  for (RewiredPhase& step : steps) {
    for (std::size_t index = 0; index < candidates.size(); ++index)
      totals_s[index] += step.times_s.emplace_back(step.time_on(candidates[index].counts));
  }
  const std::size_t fixed = fastest_of(totals_s, 0);
  if (std::isinf(totals_s[fixed])) throw RunError("the job can finish on no fixed circuits, not even on even ones");

  std::vector<RewiringRow> rows;
  SwitchSettings settings{steps.front().first().layer(), {}};
  std::size_t chosen = fixed;
  for (const RewiredPhase& step : steps) {
    const std::size_t before = std::exchange(chosen, fastest_of(step.times_s, chosen));
    const bool stays = !rows.empty() && chosen == before;
    SwitchSettings next = stays ? settings : set_switches(candidates[chosen].counts, settings, once);
    const std::size_t moved = rows.empty() ? 0 : moved_circuits(settings, next);
    settings = std::move(next);
    rows.push_back({step.name, candidates[chosen].name, step.repeats, moved,
                    moved > 0 ? point.time("scale_out.reconfigure_time").seconds() : 0, step.times_s[chosen],
                    step.times_s[fixed]});
  }
  return rewiring_table(point, std::move(rows), candidates[fixed].name);
}

}  // namespace podsim
