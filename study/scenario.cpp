#include "study/scenario.h"

#include <algorithm>

#include "core/error.h"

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

[[noreturn]] void refuse_algorithm(const Point& point, const System& system, const Groups& groups,
                                   Collective collective, const std::vector<const Algorithm*>& usable) {
  const std::string_view wanted = point.text("algorithm");
  std::vector<std::string> names;
  names.reserve(usable.size());
  for (const Algorithm* algorithm : usable) names.emplace_back(algorithm->name);
  if (wanted == "auto") {
    throw InputError("{}: none of these can run {} here; add {}", point.origin("library.algorithms"),
                     name_of(collective), list_choices(names));
  }
  std::string reason = fmt::format("it is not an algorithm for {}", name_of(collective));
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name == wanted && algorithm.collective == collective) reason = obstacle_to(algorithm, groups);
  }
  names.emplace_back("auto");
  throw InputError("{}: cannot run '{}' on {} with {} ranks: {}; choose {}", point.origin("algorithm"), wanted,
                   system.name, groups.grouping.ranks, reason, list_choices(names));
}

}  // namespace

Scenario read_scenario(const Point& point, const System& system, const Blueprint& blueprint) {
  Scenario scenario{
      .grouping = read_grouping(point, blueprint.chips),
      .collective = static_cast<Collective>(require_name(point.text("collective"), collective_names(), "collective")),
      .size = point.bytes("size"),
      .packets = point.text("engine") == "packet",
      .may_fold = !point.flag("no_fold"),
      .seed = point.count("seed"),
      .max_events = point.count("max_events")};

  const std::string_view wanted = point.text("algorithm");
  const Groups groups(blueprint, scenario.grouping);
  std::vector<const Algorithm*> usable;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective != scenario.collective || !obstacle_to(algorithm, groups).empty()) continue;
    usable.push_back(&algorithm);
    const bool offered = std::ranges::count(system.library.algorithms, algorithm.name) > 0;
    if (algorithm.name == wanted || (wanted == "auto" && offered)) scenario.candidates.push_back(&algorithm);
  }
  if (scenario.candidates.empty()) refuse_algorithm(point, system, groups, scenario.collective, usable);
  return scenario;
}

}  // namespace podsim
