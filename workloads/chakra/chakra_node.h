// Interprets a record of a Chakra file as a node that can be replayed.
#pragma once

#include <cstdint>

#include "workloads/chakra/chakra_record.h"
#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// Converts a record of `rank`'s file to a node. The caller fills in the node's name, dependencies and group. Throws an
/// InputError if the record lacks an attribute that its type needs.
TraceNode node_of(const ChakraRecord& record, std::uint32_t rank);

/// Returns whether a collective's record means all ranks: it names no process group, or the default group "0".
inline bool is_of_all_ranks(const ChakraRecord& record) { return record.group.empty() || record.group == "0"; }

}  // namespace podsim::chakra
