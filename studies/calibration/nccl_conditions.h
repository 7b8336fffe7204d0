// Heeds what a log says of how its test ran: the library's variables, the algorithm of each row, and the devices.
#pragma once

#include <string>
#include <vector>

#include "studies/calibration/measurements.h"
#include "studies/calibration/nccl_log.h"

namespace podsim {

/// Adds to `series.run` the algorithm, the protocol and the switching off of NVLS that the log shows, where the system
/// can run them and `flags` do not decide. Returns warnings of whatever else would make the comparison unfair. The
/// series must have its system, layout and collective.
std::vector<std::string> apply_conditions(const NcclRun& run, const Settings& flags, Series& series);

}  // namespace podsim
