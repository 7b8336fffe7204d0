// The finished rows of a sweep, in a file that only grows, so that a crash can cost no more than the record being
// written. HDF5 gives no such promise.
//
// The file is the line "podsim journal", a format version, and records: a length, a checksum and that many bytes, as
// packing.h makes them. The first record is the heading, and each later one a point.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sweep/finished_rows.h"

namespace podsim {

struct JournalHeading {
  std::string podsim_version;
  std::string study;    // its identity
  bool forced = false;  // it was begun with leave to replace the results file
};

class Journal {
 public:
  enum class Access : std::uint8_t { read, write };

  struct Contents {
    JournalHeading heading;
    FinishedRows rows;
  };

  /// To write, it creates the file if need be, and locks it until the process ends. Failures are InputErrors, which
  /// name the results file.
  Journal(std::filesystem::path path, Access access, const std::filesystem::path& results);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  const std::filesystem::path& path() const { return path_; }

  /// False on a file system that has no locks.
  bool is_locked() const { return locked_; }

  /// Nothing if it holds no row. Records that are cut short or damaged are passed over. Call it once, and first.
  std::optional<Contents> read();

  /// Drops what the file holds when the next point is appended, and not before.
  void begin(const JournalHeading& heading, const FinishedRows& rows);

  /// The packed point is with the operating system on return. A failure is a RunError.
  void append(const FinishedPoint& point);

  /// Of this sweep, in the file.
  std::size_t rows() const { return rows_; }

  /// Empty if the row has none.
  std::string detail_of(std::size_t row) const;

  void remove();

 private:
  struct DetailLocation {
    std::uint64_t record = 0;  // zero if the row has no detail
    std::size_t row_in_point = 0;
  };

  void lock();
  std::string read_at(std::uint64_t offset, std::uint64_t count) const;
  std::optional<std::string> read_record(std::uint64_t& offset) const;
  std::optional<Contents> read_heading(std::uint64_t& offset) const;
  void write(const std::string& bytes);
  void index_point(const FinishedPoint& point, std::uint64_t record);

  std::filesystem::path path_;
  std::string results_name_;  // quoted
  int descriptor_ = -1;
  bool locked_ = false;
  bool is_disposable_ = false;  // it is ours, and holds no row of any sweep
  std::uint64_t size_ = 0;
  std::uint64_t end_ = 0;        // of the last good record
  std::string pending_heading_;  // to write before the next point
  std::size_t rows_ = 0;
  std::vector<DetailLocation> details_;  // by row
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace podsim
