#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace podsim {

/// Where the path's file is or will be, with symbolic links followed. Throws an InputError if no file may be put there.
std::filesystem::path output_target(const std::filesystem::path& path, bool replace);

/// A file that appears whole or not at all. It is written under a draft name beside its place, and renamed at the end.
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

  void commit();

  /// Fills the draft with text, and commits it.
  void write(const std::function<void(std::ostream&)>& fill);

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;  // with symbolic links followed
  std::filesystem::path draft_;
  bool replace_;
  bool keep_draft_ = false;
};

}  // namespace podsim
