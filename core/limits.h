// The largest inputs that podsim accepts. Anything larger is refused with an InputError. docs/usage.md lists the limits
// for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace podsim::limits {

inline constexpr std::uint32_t ranks = 1U << 21;
inline constexpr std::uint64_t buffer_bytes = 1ULL << 50;       // any one size, such as a collective's buffer
inline constexpr std::uint64_t cables = 1ULL << 25;             // in one fabric
inline constexpr std::uint32_t damaged_torus_chips = 1U << 15;  // in a torus that has faults
inline constexpr std::size_t fault_times = 64;                  // distinct times at which faults begin
inline constexpr std::size_t transfers = 1U << 22;           // rows of a traffic table, or steps of an MSCCL algorithm
inline constexpr std::uint64_t uneven_pairs = 1U << 27;      // pairs of ranks in an uneven all-to-all
inline constexpr std::size_t table_bytes = 256U << 20;       // a file that is read as a table
inline constexpr std::uint64_t trace_bytes = 2ULL << 30;     // one rank's Chakra trace, unpacked
inline constexpr std::size_t record_bytes = 16U << 20;       // one record of a Chakra trace
inline constexpr std::size_t trace_nodes = 1U << 24;         // over all ranks of a trace
inline constexpr std::size_t trace_dependencies = 1U << 28;  // over all ranks of a trace
inline constexpr std::size_t replayed_stages = 1U << 23;     // in the program that replays a trace
inline constexpr std::size_t verified_chunks = 1U << 23;     // in all buffers of an MSCCL algorithm
inline constexpr std::uint32_t synthesized_ranks = 1024;     // in a run with --algorithm optimal
inline constexpr std::uint32_t pod_cubes = 4096;             // in an optically switched pod
inline constexpr std::size_t rows = 1'000'000;               // in one sweep
inline constexpr std::size_t file_bytes = 16U << 20;         // a configuration file
inline constexpr int nesting = 64;                           // levels in a file, or files that extend each other
inline constexpr double simulated_seconds = 100 * 86'400.0;  // 64-bit picoseconds end at 106 days

}  // namespace podsim::limits
