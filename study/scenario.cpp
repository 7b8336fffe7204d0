#include "study/scenario.h"

#include <algorithm>

#include "core/error.h"
#include "study/placement.h"

namespace podsim {
namespace {

Grouping read_grouping(const Point& point, std::uint32_t ranks) {
  const std::uint32_t stride = point.small_count("group_stride");
  const std::uint32_t size = point.has("group_size") ? point.small_count("group_size") : std::max(1U, ranks / stride);
  if (ranks % (std::uint64_t{size} * stride) != 0) {
    throw InputError(
        "{}: {} ranks do not split into groups of {} with members {} apart; size x stride must divide the ranks",
        point.origin(point.has("group_size") ? "group_size" : "group_stride"), ranks, size, stride);
  }
  return {ranks, size, stride};
}

bool is_offered(const Algorithm& algorithm, const Library& library) {
  const std::string qualified = fmt::format("{}:{}", name_of(algorithm.collective), algorithm.name);
  return std::ranges::any_of(library.algorithms,
                             [&](const std::string& name) { return name == algorithm.name || name == qualified; });
}

std::vector<const Algorithm*> usable_in(const Scenario& scenario, const Library& library) {
  std::vector<const Algorithm*> usable;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective == scenario.collective &&
        obstacle_to(algorithm, scenario.groups_for(algorithm, library)).empty()) {
      usable.push_back(&algorithm);
    }
  }
  return usable;
}

/// Its candidates may be none.
Scenario draft_scenario(const Point& point, const Library& library, const Blueprint& blueprint) {
  Scenario scenario{
      .collective = static_cast<Collective>(require_name(point.text("collective"), collective_names(), "collective")),
      .size = point.bytes("size"),
      .packets = point.text("engine") == "packet",
      .may_fold = !point.flag("no_fold"),
      .seed = point.count("seed"),
      .max_events = point.count("max_events")};
  const Grouping grouping = read_grouping(point, blueprint.chips);
  const std::vector<Chip> chips = read_placement(point, blueprint.chips);
  scenario.groups = std::make_shared<const Groups>(blueprint, grouping.placed(chips, blueprint.domain_chips));
  scenario.groups_in_rank_order =
      chips.empty() ? scenario.groups : std::make_shared<const Groups>(blueprint, grouping.placed(chips, 1));

  const std::string_view wanted = point.text("algorithm");
  const std::string_view protocol = point.text("protocol");
  for (const Algorithm* algorithm : usable_in(scenario, library)) {
    if (algorithm->name != wanted && (wanted != "auto" || !is_offered(*algorithm, library))) continue;
    for (const ProtocolId id : protocols_for(*algorithm, library, *scenario.groups, scenario.size)) {
      if (protocol == "auto" || (id && protocol_kinds.at(*id).name == protocol)) {
        scenario.candidates.push_back({algorithm, id});
      }
    }
  }
  return scenario;
}

[[noreturn]] void refuse_protocol(const Point& point, const System& system, const Scenario& scenario,
                                  const Algorithm& algorithm) {
  std::vector<std::string> names;
  for (const ProtocolId id : protocols_for(algorithm, system.library, *scenario.groups, scenario.size)) {
    if (id) names.emplace_back(protocol_kinds.at(*id).name);
  }
  names.emplace_back("auto");
  throw InputError("{}: {} cannot use '{}' for this {} of {}; choose {}", point.origin("protocol"), system.name,
                   point.text("protocol"), name_of(scenario.collective), format_bytes(scenario.size),
                   list_choices(names));
}

[[noreturn]] void refuse(const Point& point, const System& system, const Scenario& scenario) {
  const std::string_view wanted = point.text("algorithm");
  std::vector<std::string> names;
  for (const Algorithm* algorithm : usable_in(scenario, system.library)) {
    if (algorithm->name == wanted || (wanted == "auto" && is_offered(*algorithm, system.library))) {
      refuse_protocol(point, system, scenario, *algorithm);
    }
    names.emplace_back(algorithm->name);
  }
  if (wanted == "auto") {
    throw InputError("{}: none of these can run {} here; add {}", point.origin("library.algorithms"),
                     name_of(scenario.collective), list_choices(names));
  }
  std::string reason = fmt::format("it is not an algorithm for {}", name_of(scenario.collective));
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name == wanted && algorithm.collective == scenario.collective) {
      reason = obstacle_to(algorithm, scenario.groups_for(algorithm, system.library));
    }
  }
  names.emplace_back("auto");
  throw InputError("{}: cannot run '{}' on {} with {} ranks: {}; choose {}", point.origin("algorithm"), wanted,
                   system.name, scenario.grouping().ranks, reason, list_choices(names));
}

}  // namespace

Scenario read_scenario(const Point& point, const System& system, const Blueprint& blueprint) {
  Scenario scenario = draft_scenario(point, system.library, blueprint);
  if (scenario.candidates.empty()) refuse(point, system, scenario);
  return scenario;
}

bool can_run(const Point& point, const System& system, const Blueprint& blueprint) {
  return !draft_scenario(point, system.library, blueprint).candidates.empty();
}

}  // namespace podsim
