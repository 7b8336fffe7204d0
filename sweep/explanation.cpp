#include "sweep/explanation.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/format.h>

namespace podsim {
namespace {

constexpr std::size_t most_listed = 6;
constexpr std::size_t most_phases = 24;

/// Stages that do the same thing at the same depth of the program, such as a collective's channels.
struct PhaseTime {
  const Stage* stage;
  std::uint64_t teams = 0;
  double start_s = INFINITY;
  StageTime last;
};

/// Returns the phases in order of their starts. Past `most_phases`, those that do the same thing at any depth are
/// joined.
std::vector<PhaseTime> find_phases(const RowResult& result, bool by_depth) {
  const Program& program = *result.simulation.program;
  std::vector<std::uint32_t> depths(program.stages.size());
  std::map<std::tuple<std::uint32_t, std::string_view, Pattern, std::uint32_t>, PhaseTime> alike;
  for (StageId id = result.first_stage; id < result.stages_end(); ++id) {
    const Stage& stage = program.stages[id];
    for (const StageId earlier : stage.after) depths[id] = std::max(depths[id], by_depth ? depths[earlier] + 1 : 0);
    if (stage.pattern == Pattern::delay) continue;
    const StageTime& time = result.simulation.outcome.stages[id];
    PhaseTime& phase =
        alike.try_emplace({depths[id], stage.name, stage.pattern, stage.team_size}, PhaseTime{&stage}).first->second;
    phase.teams += stage.teams;
    phase.start_s = std::min(phase.start_s, time.start_s);
    if (time.end_s >= phase.last.end_s) phase.last = time;
  }
  if (by_depth && alike.size() > most_phases) return find_phases(result, false);
  std::vector<PhaseTime> phases;
  phases.reserve(alike.size());
  for (const auto& entry : alike) phases.push_back(entry.second);
  std::ranges::stable_sort(phases, {}, &PhaseTime::start_s);
  return phases;
}

std::string describe_teams(const PhaseTime& phase) {
  const Pattern pattern = phase.stage->pattern;
  const std::string_view plural = phase.teams == 1 ? "" : "s";
  if (pattern == Pattern::transfer) return fmt::format("{} transfer{}", format_count(phase.teams), plural);
  if (pattern == Pattern::pipeline) return fmt::format("{} pipeline{}", format_count(phase.teams), plural);
  return fmt::format("{} {}{} of {}", format_count(phase.teams), pattern == Pattern::ring ? "ring" : "exchange", plural,
                     format_count(phase.stage->team_size));
}

Table list_phases(const Fabric& fabric, const RowResult& result, const RunSettings& settings) {
  Table table;
  const auto add = [&](std::string_view name, std::string teams, double start_s, double end_s, std::string cause) {
    table.add_row({{"phase", std::string(name)},
                   {"runs", std::move(teams)},
                   {"start_s", start_s, "s"},
                   {"end_s", end_s, "s"},
                   {"time_s", end_s - start_s, "s"},
                   {"bottleneck", std::move(cause)}});
  };
  const std::vector<PhaseTime> phases = find_phases(result, true);
  if (phases.empty()) return table;
  const double begin_s = std::fmax(result.start_s, 0);
  const double launch_s = phases[0].start_s - phases[0].stage->wait.seconds();

  double late_s = result.computes_first ? 0 : launch_s;
  for (const auto& late : settings.late)
    late_s = std::max(late_s, std::isnan(result.start_s) ? late.second.seconds() : 0);
  if (late_s > begin_s + 1e-12)
    add("wait", "", begin_s, late_s, name_of(fabric, cause_of(fabric, OtherCause::late_rank)));
  if (launch_s < phases[0].start_s) {
    add("launch", "", std::max(launch_s, begin_s), phases[0].start_s,
        name_of(fabric, cause_of(fabric, OtherCause::latency)));
  }
  for (const PhaseTime& phase : phases)
    add(phase.stage->name, describe_teams(phase), phase.start_s, phase.last.end_s, name_of(fabric, phase.last.cause));
  if (const auto& rest = result.extrapolated)
    add("extrapolated", rest->what, rest->start_s, result.simulation.outcome.time_s, "");
  return table;
}

/// The indices of the largest values. Those that differ only by rounding keep their order.
template <typename Value>
std::vector<std::uint32_t> largest_first(std::size_t count, const Value& value_of) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto listed = static_cast<std::ptrdiff_t>(std::min(count, most_listed));
  std::ranges::partial_sort(order, order.begin() + listed, {}, [&](std::uint32_t index) {
    return std::pair(-static_cast<float>(value_of(index)), index);
  });
  order.resize(listed);
  return order;
}

Table list_last_transfers(const Fabric& fabric, const Simulation& simulation) {
  const std::vector<StageTime>& times = simulation.outcome.stages;
  Table table;
  for (const StageId id : largest_first(times.size(), [&](StageId index) { return times[index].end_s; })) {
    const Stage& stage = simulation.program->stages[id];
    if (stage.pattern != Pattern::transfer) continue;
    const std::vector<Chip> ends = stage.members(0);
    table.add_row({{"last to end", fmt::format("chip{} to chip{}", ends[0], ends[1])},
                   {"size_bytes", stage.message.real(), "B"},
                   {"start_s", times[id].start_s, "s"},
                   {"end_s", times[id].end_s, "s"},
                   {"bottleneck", name_of(fabric, times[id].cause)}});
  }
  return table;
}

void list_links(const Fabric& fabric, const Detail& detail, Explanation& explanation) {
  const std::vector<double>& busy_s = detail.link_busy_s;
  double least_s = INFINITY;
  for (const LinkId link : largest_first(busy_s.size(), [&](LinkId index) { return busy_s[index]; })) {
    if (busy_s[link] == 0) break;
    least_s = busy_s[link];
    std::vector<Field> row{{"busiest link", fabric.link_name(link)},
                           {"kind", fabric.kind_of(link).name},
                           {"utilization", std::min(1.0, busy_s[link] / detail.duration_s), "1"},
                           {"carried_GBps", detail.link_bytes[link] / detail.duration_s / 1e9, "GB/s"}};
    if (!detail.link_congestion.empty()) {
      const Congestion& seen = detail.link_congestion[link];
      row.insert(row.end(), {{"drops", static_cast<double>(seen.drops), "1"},
                             {"pauses", static_cast<double>(seen.pauses), "1"},
                             {"ecn_marks", static_cast<double>(seen.ecn_marks), "1"},
                             {"trims", static_cast<double>(seen.trims), "1"},
                             {"max_queue_bytes", static_cast<double>(seen.max_queue_bytes), "B"}});
    }
    explanation.links.add_row(std::move(row));
  }
  const auto as_busy = std::ranges::count_if(busy_s, [&](double seconds) { return seconds >= 0.99 * least_s; });
  explanation.links_as_busy = static_cast<std::size_t>(as_busy) - explanation.links.rows();
}

}  // namespace

Explanation explain(const Fabric& fabric, const RowResult& result, const RunSettings& settings) {
  Explanation explanation{result.lists_transfers ? list_last_transfers(fabric, result.simulation)
                                                 : list_phases(fabric, result, settings)};
  list_links(fabric, result.simulation.outcome.detail, explanation);
  return explanation;
}

}  // namespace podsim
