// The files that a study's settings name, as the workloads' readers see them. Several kinds of workload may look at one
// file before one of them accepts it, and it is read only once, since it may be large or a pipe.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "settings/settings.h"

namespace podsim {

/// The file that one setting names. A value of several lines is not a path, but the file's text itself.
class InputFile {
 public:
  InputFile(Setting& setting, std::filesystem::path folder);

  Setting& setting() const { return setting_; }

  /// The folder that the setting's path is relative to.
  const std::filesystem::path& folder() const { return folder_; }

  /// Nothing if the setting holds the text itself.
  const std::optional<std::filesystem::path>& path() const { return path_; }

  /// What messages call the file.
  std::string name() const;

  /// Reads the file on the first call. Throws an InputError if it is unreadable or too large.
  const std::string& text();

  /// Whether the text should replace the path in the setting, so that a stored scenario needs no file. That holds for a
  /// small file, and for a pipe.
  bool is_worth_inlining();

  /// Gives the setting its contents. Its value becomes `inlined`, or the absolute path if that is empty.
  void accept(std::shared_ptr<const SettingContents> contents, std::string inlined);

 private:
  Setting& setting_;
  std::filesystem::path folder_;
  std::optional<std::filesystem::path> path_;
  std::optional<std::string> text_;
};

/// The files of one study file, or of the flags.
class InputFiles {
 public:
  InputFiles(Settings& settings, std::filesystem::path folder);

  /// Returns the file that `key` names, or null if the key is not set or another reader has accepted the file.
  InputFile* unread(std::string_view key);

 private:
  Settings& settings_;
  std::filesystem::path folder_;
  std::map<std::string_view, InputFile> files_;  // by key
};

/// Returns "WHAT (checksum ...)", the form in which `SettingContents::identity` describes a file.
std::string with_checksum(std::string_view what, std::uint64_t checksum);

}  // namespace podsim
