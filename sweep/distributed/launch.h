// Finds out whether a launcher such as mpirun or srun started several copies of this process, without starting MPI.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "sweep/distributed/message_channel.h"

namespace podsim {

/// The advice that ends each error about running under a launcher.
inline constexpr std::string_view how_to_run_apart = "to run independent copies, set PODSIM_MPI=off";

/// This process's place among those that the launcher started.
struct Launch {
  int rank = 0;
  int size = 0;  // the number of processes, or zero if the launcher does not say

  /// Whether the launcher offers MPI through its variables. Slurm's own are set in every step, and also for the scripts
  /// that its tasks run.
  bool announces_mpi = true;
};

/// Reads the launcher's environment variables. Returns nothing for a plain run, for a launch of one process, or if
/// PODSIM_MPI is off.
std::optional<Launch> find_launch();

/// Loads the MPI plugin and starts MPI. Throws an InputError if the plugin is missing, or its MPI does not fit the
/// launcher.
std::unique_ptr<MessageChannel> open_channel(const Launch& launch);

}  // namespace podsim
