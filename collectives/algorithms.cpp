#include "collectives/algorithms.h"

#include <algorithm>

#include "core/error.h"

namespace podsim {

std::span<const Algorithm> algorithms() {
  static const std::vector<Algorithm> registry = [] {
    std::vector<Algorithm> all;
    for (const auto entries : {ring_algorithms, torus_algorithms, direct_algorithms, hierarchical_algorithms,
                               halving_doubling_algorithms, tree_algorithms, in_switch_algorithms,
                               in_switch_phase_algorithms, pxn_algorithms, pat_algorithms, expert_algorithms}) {
      std::ranges::copy(entries(), std::back_inserter(all));
    }
    return all;
  }();
  return registry;
}

Names algorithm_names() {
  Names names;
  for (const Algorithm& algorithm : algorithms()) {
    if (std::ranges::count(names, algorithm.name) == 0) names.push_back(algorithm.name);
  }
  return names;
}

const Algorithm& algorithm_named(std::string_view name, Collective collective) {
  const auto found = std::ranges::find_if(
      algorithms(), [&](const Algorithm& one) { return one.name == name && one.collective == collective; });
  ensure(found != algorithms().end(), "no such algorithm");
  return *found;
}

}  // namespace podsim
