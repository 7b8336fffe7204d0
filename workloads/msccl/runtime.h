// What the MSCCL runtime allows in an algorithm, and how it cuts chunks into slices.
#pragma once

#include <cstdint>

#include "collectives/library_parameters.h"

namespace podsim::msccl::runtime {

inline constexpr std::uint32_t most_steps = 256;             // in a thread block
inline constexpr std::uint32_t most_blocks = 216;            // on a rank
inline constexpr std::uint32_t most_count = 71;              // chunks in a step
inline constexpr std::uint32_t most_channels = 32;           // as ForestColl's files keep to
inline constexpr std::uint32_t most_blocks_in_channel = 32;  // on a rank; assumed

/// A thread block runs through its whole list of steps in passes. Each pass moves the next slices of every chunk.
inline constexpr std::uint32_t slices_per_pass = 2;

/// A connection's FIFO has eight of the protocol's slots. A pass fills four of them with Simple, and otherwise one.
/// Both numbers are assumed to be NCCL's. `protocol` is an index into protocol_kinds.
constexpr std::uint32_t slots_per_pass(std::size_t protocol) {
  return protocol_kinds.at(protocol).name == "simple" ? 4 : 1;
}
constexpr std::uint32_t passes_in_fifo(std::size_t protocol) { return 8 / slots_per_pass(protocol); }

/// Returns the most bytes of one chunk that a pass moves.
constexpr std::uint64_t bytes_per_pass(std::size_t protocol) {
  return slots_per_pass(protocol) * protocol_kinds.at(protocol).slot;
}

}  // namespace podsim::msccl::runtime
