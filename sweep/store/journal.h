// The journal, from which an interrupted sweep resumes. It holds the finished rows in a file that only grows, so that a
// crash can cost no more than the record being written. HDF5 gives no such promise.
//
// The file is the line "podsim journal", a format version, and records: a length, a checksum and that many bytes, as
// packing.h makes them. The first record is the heading, and each later one a FinishedPoint.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sweep/finished_rows.h"

namespace podsim {

/// Says which sweep a journal belongs to.
struct JournalHeader {
  std::string podsim_version;
  std::string study;    // the study's identity (see sweep/identity.h)
  bool forced = false;  // the sweep was begun with --force, so it may replace the results file
};

/// An open journal file. If a journal that was opened for writing holds no row, the destructor deletes it.
class Journal {
 public:
  enum class Access : std::uint8_t { read, write };

  /// The heading and the rows that a journal file holds.
  struct Contents {
    JournalHeader heading;
    FinishedRows rows;
  };

  /// Opens the journal at `path`. For writing, the file is created if need be, and stays locked while it is open.
  /// Failures throw an InputError. Messages about writing name `results`, the results file that the user asked for.
  Journal(std::filesystem::path path, Access access, const std::filesystem::path& results);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  const std::filesystem::path& path() const { return path_; }

  /// Returns whether this process holds the file's lock. A file system without locks allows writing without one.
  bool is_locked() const { return locked_; }

  /// Reads the file, skipping records that are cut short or damaged. Returns nothing if the file holds no row. Call it
  /// at most once, before `begin` and `append`.
  std::optional<Contents> read();

  /// After `read`, returns a message that says which bytes were unreadable, or nothing if all were read.
  std::optional<std::string> damage() const;

  /// Starts a new sweep with the columns and row count of `rows`. The file's old contents stay until the first
  /// `append`.
  void begin(const JournalHeader& heading, const FinishedRows& rows);

  /// Appends a point's rows. On return the operating system has them, so they survive a crash of this process. Throws a
  /// RunError on failure.
  void append(const FinishedPoint& point);

  /// Returns how many rows of the current sweep the file holds.
  std::size_t rows() const { return rows_; }

  /// Reads a row's FinishedRow::detail back from the file. Returns an empty string if the row has none.
  std::string detail_of(std::size_t row) const;

  /// Deletes the file, unless another file has taken its name.
  void remove();

 private:
  /// Where a row's detail is in the file.
  struct DetailLocation {
    std::uint64_t record = 0;  // the record's offset, or zero if the row has no detail
    std::size_t row_in_point = 0;
  };

  /// A run of bytes that holds no good record.
  struct Gap {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
  };

  void lock();
  void set_disposable(bool is_disposable);
  std::uint64_t find_point(std::uint64_t from) const;
  std::string read_at(std::uint64_t offset, std::uint64_t count) const;
  std::optional<std::string> read_record(std::uint64_t& offset) const;
  std::optional<Contents> read_heading(std::uint64_t& offset) const;
  void write(const std::string& bytes);

  /// Counts a point's rows, and remembers that their details are in the record at offset `record`.
  void index_point(const FinishedPoint& point, std::uint64_t record);

  std::filesystem::path path_;
  std::string results_name_;  // in quotes, for messages
  int descriptor_ = -1;
  bool locked_ = false;
  bool is_disposable_ = false;   // the file is open for writing, and holds no row of any sweep
  std::uint64_t size_ = 0;       // of the file, in bytes
  std::uint64_t end_ = 0;        // the offset just past the last good record
  std::string pending_heading_;  // the start of the file, to be written before the next point
  std::size_t rows_ = 0;
  std::vector<Gap> gaps_;
  bool is_name_synced_ = false;          // whether the folder has been flushed since the file was opened
  std::vector<DetailLocation> details_;  // by row
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace podsim
