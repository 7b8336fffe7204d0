// Reads and checks the keys of `podsim ocs operate`.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "settings/point.h"
#include "studies/operation/scheduler.h"

namespace podsim::operation {

inline constexpr double day_s = 86'400;

/// Reads the job log that the systems name, whose path is relative to `folder`, and fills in the keys' defaults. Throws
/// an InputError if a key belongs to another command, or the keys do not say which jobs run.
void complete_settings(std::vector<Settings>& systems, const std::filesystem::path& folder);

/// Everything that decides one row.
struct OperationInput {
  CubePod pod;
  std::shared_ptr<const JobLog> log;  // with the key `ranks`, as many endless jobs as the pod holds
  std::vector<SliceShape> shapes;     // for each of the log's requests
  Conditions conditions;
};

/// The point's settings must be complete. Throws an InputError if a job can never fit, or the run is past a limit.
OperationInput read_input(const Point& point);

/// Returns a message for each thing that the user gave, and that the row uses in part or not at all.
std::vector<std::string> warnings_of(const Point& point, const OperationInput& input);

/// Returns a study file that runs the row again.
std::string operation_scenario(const Point& point);

}  // namespace podsim::operation
