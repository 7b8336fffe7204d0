// What a Chakra node means for a replay.
#pragma once

#include <cstdint>

#include "workloads/chakra/chakra_record.h"
#include "workloads/chakra/trace.h"

namespace podsim::chakra {

/// Without its name, its dependencies and its group. Throws an InputError if the record lacks what its type needs.
TraceNode node_of(const ChakraRecord& record, std::uint32_t rank);

/// Whether a collective's record leaves its members to be all ranks.
inline bool is_of_all_ranks(const ChakraRecord& record) { return record.group.empty() || record.group == "0"; }

}  // namespace podsim::chakra
