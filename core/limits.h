// Past these podsim refuses. docs/usage.md lists them for users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace podsim::limits {

inline constexpr std::uint32_t ranks = 1U << 21;
inline constexpr std::uint64_t buffer_bytes = 1ULL << 50;
inline constexpr std::uint64_t cables = 1ULL << 25;
inline constexpr std::uint32_t damaged_torus_chips = 1U << 15;
inline constexpr std::size_t fault_times = 64;
inline constexpr std::size_t transfers = 1U << 22;
inline constexpr std::uint64_t uneven_pairs = 1U << 27;
inline constexpr std::size_t table_bytes = 256U << 20;
inline constexpr std::uint64_t trace_bytes = 2ULL << 30;
inline constexpr std::size_t record_bytes = 16U << 20;
inline constexpr std::size_t trace_nodes = 1U << 24;
inline constexpr std::size_t trace_dependencies = 1U << 28;
inline constexpr std::size_t replayed_stages = 1U << 23;
inline constexpr std::size_t verified_chunks = 1U << 23;
inline constexpr std::uint32_t pod_cubes = 4096;
inline constexpr std::size_t rows = 1'000'000;
inline constexpr std::size_t file_bytes = 16U << 20;
inline constexpr int nesting = 64;
inline constexpr double simulated_seconds = 100 * 86'400.0;  // 64-bit picoseconds end at 106 days

}  // namespace podsim::limits
