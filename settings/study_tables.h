// A study file's lists of tables: a mix of collectives, or a job's phases.
#pragma once

#include <string>
#include <vector>

#include "settings/settings.h"

namespace podsim {

/// One table of a list, and where it starts.
struct Entry {
  Settings settings;
  std::string origin;
};

struct JobPhase {
  Entry own;
  std::vector<Entry> mix;
};

struct StudyTables {
  std::vector<Entry> mix;
  std::vector<JobPhase> phases;
};

}  // namespace podsim
