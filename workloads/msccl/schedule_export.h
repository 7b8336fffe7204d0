// `podsim run --export`: writes the schedule of an `optimal` row as an MSCCL algorithm.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workloads/msccl/chunk_algorithm.h"
#include "workloads/workload.h"

namespace podsim::msccl {

/// Throws an InputError unless the workload has a schedule to export, and `path` can be written.
void check_export(const Workload& workload, const std::filesystem::path& path, bool replace);

struct ScheduleExport {
  std::optional<ChunkAlgorithm> algorithm;  // verified; nothing if there is none to write
  std::string summary;                      // what the algorithm is and how fast it replays, or why there is none
  std::vector<std::string> warnings;
};

/// Makes the algorithm for a finished row of a workload that `check_export` accepts. `schedules` is the store that the
/// row's library used.
ScheduleExport prepare_export(const Workload& workload, const RowResult& row, const Fabric& fabric,
                              std::shared_ptr<ScheduleStore> schedules, const RunContext& context);

/// Writes the file atomically. Throws a RunError if that fails, or if there is no algorithm.
void write_export(const ScheduleExport& prepared, const std::filesystem::path& path, bool replace);

}  // namespace podsim::msccl
