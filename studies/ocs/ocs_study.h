// Questions about a pod of optically switched cubes, answered as tables. docs/ocs.md describes the columns.
#pragma once

#include <vector>

#include "core/table.h"
#include "settings/study_tables.h"
#include "sweep/run.h"
#include "topology/ocs/pod_state.h"

namespace podsim {

/// Throws an InputError, naming the system, if it is no such pod.
CubePod read_cube_pod(const Point& point);

/// Throws an InputError unless slices of whole cubes can have that many chips.
void check_slice_chips(const CubePod& pod, std::uint32_t chips, std::string_view origin);

/// The keys that make a system into one slice of a pod: its shape and twist, and the links that its circuits lack.
Settings slice_settings(const CubePod& pod, const PodState& state, const Slice& slice);

/// For each system, rank count and host availability.
Table goodput_table(const std::vector<Settings>& systems);

/// Every shape and twist for each rank count, best first. The rows are a run's, or with a mix one for each shape.
Table search_shapes(const std::vector<Settings>& systems, const std::vector<Entry>& mix, const RunOptions& options);

/// One row for each phase, and a last for the whole job.
Table schedule_job(const std::vector<Settings>& systems, const std::vector<JobPhase>& phases,
                   const RunOptions& options);

}  // namespace podsim
