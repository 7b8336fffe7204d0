#include "library/candidates.h"

#include <algorithm>
#include <string>

#include <fmt/format.h>

namespace podsim {

std::vector<const Algorithm*> usable_algorithms(const CollectiveCall& call, const LibraryParameters& parameters) {
  std::vector<const Algorithm*> usable;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective == call.collective &&
        why_unsupported(algorithm, call.groups.for_algorithm(algorithm, parameters)).empty()) {
      usable.push_back(&algorithm);
    }
  }
  return usable;
}

bool is_offered(const Algorithm& algorithm, const LibraryParameters& parameters) {
  const std::string qualified = fmt::format("{}:{}", name_of(algorithm.collective), algorithm.name);
  return std::ranges::any_of(parameters.algorithms, [&](const std::string& name) {
    return name == qualified || (algorithm.offered_by_plain_name && name == algorithm.name);
  });
}

std::vector<Choice> candidates_for(const CollectiveCall& call, const LibraryParameters& parameters) {
  const Overrides& fixed = call.overrides;
  std::vector<Choice> candidates;
  for (const Algorithm* algorithm : usable_algorithms(call, parameters)) {
    if (fixed.algorithm.empty() ? !is_offered(*algorithm, parameters) : algorithm->name != fixed.algorithm) continue;
    for (const ProtocolId protocol : protocols_for(*algorithm, parameters, call.groups.by_domain(), call.size)) {
      if (!fixed.protocol || protocol == fixed.protocol) candidates.push_back({algorithm, protocol});
    }
  }
  return candidates;
}

Program lower(const CollectiveCall& call, const Choice& choice, const LibraryParameters& parameters) {
  Program program =
      build_program(choice, call.groups.for_algorithm(*choice.algorithm, parameters), parameters, call.size);
  if (call.pair_sizes) make_uneven(program, call.pair_sizes, choice.protocol);
  return program;
}

}  // namespace podsim
