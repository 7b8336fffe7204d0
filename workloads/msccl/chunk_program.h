// Turns an MSCCL algorithm into a Program. Its steps must have been ordered by order_steps, and rank r runs on
// `chips[r]`.
//
// As in the runtime, a thread block runs through its steps in passes, each of which moves the next two slices of every
// chunk. A slice that is sent becomes a transfer, and a step that sends nothing becomes a delay of no length in each
// pass. A step that receives and sends passes each slice on as it comes, but `depid` waits for a step's whole pass.
#pragma once

#include <vector>

#include "collectives/library_parameters.h"
#include "collectives/program.h"
#include "topology/fabric.h"
#include "workloads/msccl/chunk_algorithm.h"

namespace podsim::msccl {

/// Returns the file's own protocol if the library has it, or else the library's last one for rings and trees.
ProtocolId protocol_for(const ChunkAlgorithm& algorithm, const LibraryParameters& library);

/// Builds the program that runs `algorithm` on a buffer of `size`, with the library's costs.
Program replay_program(const ChunkAlgorithm& algorithm, Bytes size, const std::vector<Chip>& chips,
                       const Fabric& fabric, const LibraryParameters& library);

/// Builds a program that sends the same payload in whole chunks, and has no costs.
Program unsliced_program(const ChunkAlgorithm& algorithm, Bytes size, const std::vector<Chip>& chips);

/// Returns Tier::scale_out if the chips lie in several domains.
Tier widest_tier(const Fabric& fabric, const std::vector<Chip>& chips);

}  // namespace podsim::msccl
