// What an nccl-tests or rccl-tests log says, run by run. Any header may be missing, lines may carry a launcher's
// prefix, and the library's own messages may fall between the rows or inside one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"

namespace podsim {

/// A number, and how far its rounding may have moved it.
struct Printed {
  double value = 0;
  double slack = 0;
};

struct NcclTiming {
  Printed time;  // in the run's unit
  Printed algbw;
  Printed busbw;
  bool checked = false;  // its results were checked, so the last column is not N/A
};

struct NcclRow {
  Bytes size;
  std::uint64_t pieces = 0;  // size / (count x the type's width)
  bool reduces = false;
  bool names_operation = false;  // "none" included
  bool rooted = false;
  std::vector<NcclTiming> timings;  // out of place, then in place if it is there
};

struct NcclDevice {
  std::string host;
  std::uint64_t group = 0;
};

struct NcclRun {
  std::size_t line = 0;                         // of its first row
  std::string test;                             // "all_reduce", if a header names it
  std::map<std::uint64_t, NcclDevice> devices;  // by rank
  bool devices_abridged = false;
  std::uint64_t logged_ranks = 0;  // from the library's messages
  bool has_operation_column = false;
  double unit_s = 0;
  std::vector<NcclRow> rows;  // without those of size 0 or with no time
  std::size_t skipped_rows = 0;
  std::size_t open_end = 0;  // the line of its last row, if neither a footer nor a header says that it is the last
};

/// Throws an InputError that names the line if a run is cut short or has no lines of data.
std::vector<NcclRun> read_nccl_log(std::string_view text, std::string_view source);

}  // namespace podsim
