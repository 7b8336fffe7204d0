#include "workloads/overrides.h"

#include "library/optimal.h"
#include "workloads/workload.h"

namespace podsim {

Overrides read_overrides(const Point& point) {
  Overrides overrides{.fastest = point.text("algorithm") == "best"};
  if (point.text("algorithm") == optimal_name) overrides.algorithm = optimal_name;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name == point.text("algorithm")) overrides.algorithm = algorithm.name;
  }
  for (std::size_t id = 0; id < protocol_kinds.size(); ++id) {
    if (protocol_kinds.at(id).name == point.text("protocol")) overrides.protocol = id;
  }
  return overrides;
}

CollectiveCall with_possible_overrides(CollectiveCall call, const Overrides& wanted,
                                       const LibraryParameters& parameters) {
  for (const Overrides& kept : {wanted, {.algorithm = wanted.algorithm}, {.protocol = wanted.protocol}, {}}) {
    call.overrides = {kept.algorithm, kept.protocol, wanted.fastest};
    if (!candidates_for(call, parameters).empty()) return call;
  }
  throw InputError("library.algorithms: none of these can run the {} that is replayed; add 'ring' or 'direct'",
                   name_of(call.collective));
}

void UnusedOverrides::note(const CollectiveCall& call, const LibraryParameters& parameters) {
  const Choice choice = candidates_for(call, parameters).front();
  if (choice.algorithm->name == unused_.algorithm) unused_.algorithm = {};
  if (choice.protocol == unused_.protocol) unused_.protocol.reset();
}

void UnusedOverrides::refuse_any(const Point& point, std::string_view what) const {
  if (!any()) return;
  const std::string_view key = unused_.algorithm.empty() ? "protocol" : "algorithm";
  throw NoAlgorithm("{}: '{}' cannot run {} on this system; choose another, or auto", point.origin(key),
                    point.text(key), what);
}

}  // namespace podsim
