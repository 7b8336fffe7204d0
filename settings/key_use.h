// Says when a key of a system's chip, library or scale-up network is left unread by a run.
#pragma once

#include <string_view>

#include "settings/point.h"
#include "topology/blueprint.h"

namespace podsim {

/// What a point's workload does, as far as that decides which keys it reads. Any workload may send.
struct WorkloadUse {
  bool trains = false;
  bool replays_operators = false;  // it turns a trace's flops and bytes into time
  bool is_ocs_study = false;       // it is one run among those of `podsim ocs`, which may read any key
  bool bypasses_library = false;
};

/// Returns why the key changes nothing in this run, or nothing if it may change something. The key is not one of
/// [scale_out].
std::string_view why_run_ignores(const Key& key, const Point& point, const Blueprint& blueprint, WorkloadUse use);

}  // namespace podsim
