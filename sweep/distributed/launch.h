// Finds out whether a launcher such as mpirun or srun started several copies of this process, without starting MPI.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "sweep/distributed/message_channel.h"

namespace podsim {

inline constexpr std::string_view how_to_run_apart = "to run independent copies, set PODSIM_MPI=off";

struct Launch {
  int rank = 0;
  int size = 0;  // zero if the launcher does not say
};

/// Nothing for a plain run.
std::optional<Launch> find_launch();

/// Throws an InputError if there is no MPI that fits the launcher.
std::unique_ptr<MessageChannel> open_channel(const Launch& launch);

}  // namespace podsim
