#include "collectives/algorithms.h"

#include <array>

namespace podsim {

std::span<const Algorithm> algorithms() {
  static const std::array registry{ring_all_reduce(), torus_all_reduce(), hierarchical_all_reduce(),
                                   direct_all_to_all()};
  return registry;
}

Names algorithm_names() {
  Names names;
  for (const Algorithm& algorithm : algorithms()) {
    if (!find_name(algorithm.name, names)) names.push_back(algorithm.name);
  }
  return names;
}

std::string_view obstacle_to(const Algorithm& algorithm, const Blueprint& blueprint) {
  return algorithm.obstacle == nullptr ? "" : algorithm.obstacle(blueprint);
}

Program build_program(const Algorithm& algorithm, const Request& request) {
  if (request.blueprint.chips < 2 || request.size.count == 0) return {};
  Program program = algorithm.build(request);
  program.launch_latency = request.library.launch_latency;
  program.step_latency = request.library.step_latency;
  return program;
}

}  // namespace podsim
