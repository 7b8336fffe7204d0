// What the user asked for, by dotted key, whether it came from a preset, a file or a flag.
// Values stay as they were written, units and all, so that a stored scenario runs again exactly.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace podsim {

/// The parsed form of the file or the TOML tables that a setting stands for. Each reader derives its own type, so this
/// folder need not know what the workloads read.
class SettingContents {
 public:
  virtual ~SettingContents() = default;

  /// A short text that is equal for two files only if they give the same rows, which `--resume` compares. Results files
  /// store it, so it must never change. It is empty if the setting's values already say that much.
  virtual std::string identity() const { return ""; }
};

/// Who gave a setting. That decides which settings are worth a warning when they have no effect.
enum class Source : std::uint8_t { file, preset, flag };

/// The value of one key, or the list of values that a sweep goes through.
struct Setting {
  std::vector<std::string> values;
  std::string origin;  // where it was written, for messages: "--ranks" or "study.toml:7: ranks"
  Source source = Source::file;
  bool where_possible = false;                      // values that cannot run are left out rather than refused
  std::shared_ptr<const SettingContents> contents;  // null unless the setting names a file that has been read
};

using Settings = std::map<std::string, Setting, std::less<>>;

/// Adds `changes` to `base`, replacing the settings that both have.
inline void overlay(Settings& base, const Settings& changes) {
  for (const auto& change : changes) base.insert_or_assign(change.first, change.second);
}

}  // namespace podsim
