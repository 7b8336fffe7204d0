// What stands behind a row of results. A system's key `basis` says where its figures come from, and each entry of its
// key `compared` gives runs that were compared with measurements:
//
//   "all-reduce,all-to-all ranks=16..128 size=1KiB..4GiB network=efa"
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "settings/point.h"

namespace podsim {

// The values of the column `evidence`.
inline constexpr std::string_view evidence_measured = "measured";
inline constexpr std::string_view evidence_extrapolated = "extrapolated";
inline constexpr std::string_view evidence_data_sheet = "data-sheet";
inline constexpr std::string_view evidence_textbook = "textbook";

/// A run, in the terms of `compared`.
struct RunExtent {
  std::string workload;  // a collective's name, or "train"
  std::uint64_t ranks = 0;
  std::uint64_t ranks_per_domain = 0;
  std::uint64_t group_size = 0;
  std::uint64_t group_stride = 1;
  std::uint64_t size_bytes = 0;
  std::string shape;
  std::string algorithm;  // only of a dispatch or a combine, whose benchmarks each name theirs
};

/// Throws an InputError if an entry of the point's `compared` is malformed.
void check_compared(const Point& point);

/// Whether an entry of the point's `compared` holds the run.
bool was_compared(const Point& point, const RunExtent& run);

/// Returns the evidence for a run on the point's system that was not compared with measurements.
std::string_view evidence_of_basis(const Point& point);

}  // namespace podsim
