// The studies of a direct-connect network's circuits. docs/engineering.md describes the columns. In each, `systems` is
// `Study::systems`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/table.h"
#include "settings/circuit_file.h"
#include "settings/entries.h"
#include "sweep/run_options.h"

namespace podsim {

struct EngineeredNetwork {
  Table designs;     // a row each for a Clos, even circuits, any given ones, and last the engineered ones
  CircuitFile file;  // of the engineered circuits
  std::string note;  // on how the blocks are priced; may be empty
};

/// Runs one workload on each design. With `from`, the engineered circuits keep many of those. Throws a RunError if the
/// workload cannot finish on engineered circuits.
EngineeredNetwork engineer_network(const std::vector<Settings>& systems, const std::optional<SwitchSettings>& from,
                                   const RunOptions& options);

/// Compares a job that rewires the network between its phases with the best fixed circuits of those tried. Returns one
/// row for each phase, and a last for the whole job.
Table schedule_rewiring(const std::vector<Settings>& systems, const std::vector<JobPhase>& phases,
                        const RunOptions& options);

}  // namespace podsim
