// What the user asked for, by dotted key, whether it came from a preset, a file or a flag.
// Values stay as they were written, units and all, so that a stored scenario runs again exactly.
#pragma once

#include <any>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace podsim {

struct Setting {
  std::vector<std::string> values;
  std::string origin;  // "--ranks" or "study.toml:7: ranks"
  bool from_preset = false;
  bool where_possible = false;  // values that cannot run are left out rather than refused
  std::any contents;            // of the file or the tables that it stands for, once they are read
};

using Settings = std::map<std::string, Setting, std::less<>>;

inline void overlay(Settings& base, const Settings& changes) {
  for (const auto& change : changes) base.insert_or_assign(change.first, change.second);
}

}  // namespace podsim
