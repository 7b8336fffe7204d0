// Runs one collective call and reports it. Jobs, MSCCL's comparison and calibration use this too.
#pragma once

#include <string>
#include <vector>

#include "workloads/workload.h"

namespace podsim {

/// Runs the library's choice on the flow engine, on the fabric as it is and with the settings' late ranks.
ChosenRun forecast_call(const Fabric& fabric, CollectiveLibrary& library, const CollectiveCall& call,
                        const RunSettings& settings, const RunContext& context);

/// The same on the engine that the settings name.
ChosenRun simulate_call(const Fabric& fabric, CollectiveLibrary& library, const CollectiveCall& call,
                        const RunSettings& settings, const RunContext& context);

/// Returns a time that no algorithm could beat.
double bound_of_call(const CollectiveCall& call, const LibraryParameters& parameters, const LowerBound& bound);

/// Returns "all-reduce of 1 GiB".
std::string title_of(const CollectiveCall& call);

/// Fills in the columns that say which call ran. `point` is the one that the call was read from.
void describe_call(const CollectiveCall& call, const Point& point, Row& row);

/// Returns the columns `algorithm` and `protocol`.
std::vector<Field> choice_fields(const Choice& choice);

/// Adds the columns `algbw_GBps` and `busbw_GBps` to a result whose time is that of `repeats` calls in a row.
void add_bandwidths(const CollectiveCall& call, std::uint32_t repeats, RowResult& result);

}  // namespace podsim
