// A study file's lists of TOML tables, such as [[job]], [[mix]] and [[phase]].
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "settings/settings.h"

namespace podsim {

/// One table of a list.
struct Entry {
  Settings settings;
  std::string origin;  // the file and line of its heading
};

/// The contents of a key of type `tables`. The setting's values are the entries' names, in the same order.
struct EntryList : SettingContents {
  explicit EntryList(std::vector<Entry> listed) : entries(std::move(listed)) {}

  std::vector<Entry> entries;
};

/// A [[phase]] of a job that may reshape its slice, with the [[phase.mix]] tables under it.
struct JobPhase {
  Entry own;
  std::vector<Entry> mix;
};

/// The tables that only the `ocs` commands read.
struct OcsTables {
  std::vector<Entry> mix;  // collectives, each with a weight
  std::vector<JobPhase> phases;
};

}  // namespace podsim
