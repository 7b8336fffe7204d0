// Atomic output: a reader never sees a file that is half written.
#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace podsim {

/// Returns where the file at `path` is or will be, with symbolic links followed. Throws an InputError if the path is a
/// folder or a device, or if it exists and `replace` is false.
std::filesystem::path output_target(const std::filesystem::path& path, bool replace);

/// Flushes the folder that holds `path`, so that the file's name survives a crash of the machine. Returns false, with
/// `errno` set, if the disk fails. A folder that cannot be listed, or a file system that syncs no folders, is no
/// failure.
bool sync_folder_of(const std::filesystem::path& path);

/// A file that appears whole or not at all. It is written as a draft, a temporary file in the same folder, which
/// `commit` moves into place. The destructor removes a draft that was never committed.
class OutputFile {
 public:
  /// Creates the draft, so that a path that cannot be written is an InputError before any work is done.
  /// A caller that holds a lock may name the draft, so that one left by a killed process is taken over.
  OutputFile(const std::filesystem::path& path, bool replace, std::filesystem::path draft = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& draft() const { return draft_; }

  /// Flushes the draft to disk, moves it into place, and flushes the folder. Throws a RunError on failure.
  void commit();

  /// Has `fill` write the draft's text, and then commits the draft.
  void write(const std::function<void(std::ostream&)>& fill);

 private:
  void move_into_place();

  std::filesystem::path path_;
  std::filesystem::path target_;  // with symbolic links followed
  std::filesystem::path draft_;
  bool replace_;
  bool keep_draft_ = false;  // the move failed, so the draft is the only copy of the output
};

}  // namespace podsim
