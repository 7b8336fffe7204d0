// Parses the logs of nccl-tests and rccl-tests. Any header may be missing, lines may carry a launcher's prefix, and the
// library's own messages may fall between the rows or inside one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace podsim {

/// A number as the log prints it. "N/A" reads as zero.
struct RoundedNumber {
  double value = 0;
  double rounding_error = 0;  // the most by which rounding may have changed the value
};

/// The columns of a row for either the out-of-place or the in-place test.
struct NcclTiming {
  RoundedNumber time;    // in units of NcclRun::unit_s
  RoundedNumber algbw;   // algorithm bandwidth, in GB/s
  RoundedNumber busbw;   // bus bandwidth, in GB/s
  bool checked = false;  // the test checked its results, so the last column is not N/A
};

/// One row of results, for one size.
struct NcclRow {
  Bytes size;
  std::uint64_t pieces = 0;         // size / (element count x the type's width), or 0 if unknown
  bool reduces = false;             // the row names a reduction operation other than "none"
  bool names_operation = false;     // the row names a reduction operation, even if that is "none"
  bool rooted = false;              // the row names a root rank
  std::string algorithm;            // as rccl-tests prints it, such as "RING"; empty if the row names none
  std::string protocol;             // likewise, such as "LL128"
  std::vector<NcclTiming> timings;  // out of place, then in place if it is there
};

/// One "Rank" line of a log's header.
struct NcclDevice {
  std::string host;
  std::uint64_t group = 0;  // the line's "Group" number, or 0 if it has none
  std::string model;        // such as "NVIDIA H100 80GB HBM3"
};

/// One sweep of sizes in a log, with what its header says.
struct NcclRun {
  std::size_t line = 0;                         // the line number of the first row
  std::string test;                             // such as "all_reduce"; empty if no header names it
  std::map<std::uint64_t, NcclDevice> devices;  // by rank
  bool devices_abridged = false;                // a line of "..." stands for some of the devices
  std::uint64_t logged_ranks = 0;               // the rank count in the library's messages, or 0
  bool has_operation_column = false;            // the header has a column "redop" or "op"
  double unit_s = 0;                            // the unit of the rows' times, in seconds
  std::vector<NcclRow> rows;                    // without rows of size 0 or with no time
  std::size_t skipped_rows = 0;                 // the number of rows left out
  bool has_wrong_results = false;               // the footer says that the test's check of its results failed

  /// The variables that the library says it took from the environment, such as NCCL_ALGO, with their values.
  std::map<std::string, std::string> environment;
  /// Those that the log only shows being set, as a script's echo does. The library may not have seen them.
  std::map<std::string, std::string> echoed;

  /// Why the run cannot be used, starting with the file and line, or else empty. A run that failed has no rows.
  std::string failure;

  /// The line number of the last row if the run may be truncated, because it has no footer and no header gives its
  /// largest size. Otherwise 0.
  std::size_t open_end = 0;
};

/// Returns the runs in a log, with those that failed or were cut short. Throws an InputError that names `source` and
/// the line if there are no others.
std::vector<NcclRun> read_nccl_log(std::string_view text, std::string_view source);

}  // namespace podsim
