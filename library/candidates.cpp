#include "library/candidates.h"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "collectives/expert_exchange.h"
#include "library/optimal.h"

namespace podsim {
namespace {

/// Returns the synthesised schedule, followed by the library's own choices as its stand-ins.
std::vector<Choice> optimal_candidates(const CollectiveCall& call, const LibraryParameters& parameters) {
  const Algorithm* optimal = optimal_algorithm(call.collective);
  if (optimal == nullptr || !why_too_many_to_synthesize(call.groups.grouping().ranks).empty()) return {};
  CollectiveCall of_library = call;
  of_library.overrides.algorithm = {};
  const ProtocolId protocol = protocols_for(*optimal, parameters, call.groups.by_domain(), call.size).back();
  if (call.overrides.protocol && protocol != call.overrides.protocol) return {};
  std::vector<Choice> candidates{{optimal, protocol}};
  for (const Choice& choice : candidates_for(of_library, parameters))
    candidates.push_back({optimal, choice.protocol, choice.algorithm});
  return candidates;
}

}  // namespace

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
  const std::string prefix = fmt::format("{}:", name_of(algorithm.collective));
  // Dispatch and combine come from kernels of their own, so a list that does not mention them leaves them all.
  if (is_expert_exchange(algorithm.collective) &&
      std::ranges::none_of(parameters.algorithms, [&](const std::string& name) { return name.starts_with(prefix); }))
    return true;
  const std::string qualified = prefix + std::string(algorithm.name);
  return std::ranges::any_of(parameters.algorithms, [&](const std::string& name) {
    return name == qualified || (algorithm.offered_by_plain_name && name == algorithm.name);
  });
}

std::vector<Choice> candidates_for(const CollectiveCall& call, const LibraryParameters& parameters) {
  const Overrides& fixed = call.overrides;
  if (fixed.algorithm == optimal_name) return optimal_candidates(call, parameters);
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
  const Groups& groups = call.groups.for_algorithm(*choice.algorithm, parameters);
  if (is_expert_exchange(call.collective))
    return build_expert_exchange(*choice.algorithm, call.routing, groups, parameters);
  Program program = build_program(choice, groups, parameters, call.size);
  if (call.pair_sizes) make_uneven(program, call.pair_sizes, choice.protocol);
  return program;
}

}  // namespace podsim
