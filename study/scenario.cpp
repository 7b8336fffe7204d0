#include "study/scenario.h"

#include <algorithm>

#include "core/error.h"

namespace podsim {
namespace {

[[noreturn]] void refuse_algorithm(const Point& point, const System& system, const Blueprint& blueprint,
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
    if (algorithm.name == wanted && algorithm.collective == collective) reason = obstacle_to(algorithm, blueprint);
  }
  names.emplace_back("auto");
  throw InputError("{}: cannot run '{}' on {} with {} ranks: {}; choose {}", point.origin("algorithm"), wanted,
                   system.name, blueprint.chips, reason, list_choices(names));
}

}  // namespace

Scenario read_scenario(const Point& point, const System& system, const Blueprint& blueprint) {
  Scenario scenario{
      .collective = static_cast<Collective>(require_name(point.text("collective"), collective_names(), "collective")),
      .size = point.bytes("size"),
      .packets = point.text("engine") == "packet",
      .may_fold = !point.flag("no_fold"),
      .seed = point.count("seed"),
      .max_events = point.count("max_events")};

  const std::string_view wanted = point.text("algorithm");
  std::vector<const Algorithm*> usable;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective != scenario.collective || !obstacle_to(algorithm, blueprint).empty()) continue;
    usable.push_back(&algorithm);
    const bool offered = std::ranges::count(system.library.algorithms, algorithm.name) > 0;
    if (algorithm.name == wanted || (wanted == "auto" && offered)) scenario.candidates.push_back(&algorithm);
  }
  if (scenario.candidates.empty()) refuse_algorithm(point, system, blueprint, scenario.collective, usable);
  return scenario;
}

}  // namespace podsim
