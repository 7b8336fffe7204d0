// Reads the keys that describe one collective: collective, size, algorithm, protocol, the groups, skew and matrix.
#pragma once

#include <vector>

#include "core/names.h"
#include "library/collective_call.h"
#include "settings/system.h"

namespace podsim {

/// Returns the names of those keys, and `compute`, as a kind lists them in `WorkloadKind::shared_keys`.
Names call_keys();

/// Returns the point's collective, with rank r on `chips[r]`, or on chip r of the whole fabric if that is empty. Throws
/// a NoAlgorithm, which lists what could run, if the call has no candidate.
CollectiveCall read_call(const Point& point, const std::vector<Chip>& chips, const System& system,
                         const Blueprint& blueprint);

/// Returns what every call has: the collective, the groups and the overrides.
CollectiveCall read_call_without_size(const Point& point, const std::vector<Chip>& chips, const Blueprint& blueprint);

/// Throws a NoAlgorithm, which lists what could run, if the point's call has no candidate.
void require_candidate(const Point& point, const System& system, const CollectiveCall& call);

}  // namespace podsim
