// Runs a workload's program on the engine that the user chose.
//
// Every row first runs on the flow engine, which is called its forecast. For a flow row that is the result. For a
// packet row it tells whether the run is within the limits, how many threads will help, and how far the run has got.
#pragma once

#include <optional>
#include <string>

#include "engine/simulation.h"
#include "workloads/run_settings.h"

namespace podsim {

/// Runs `program` on the flow engine, with the settings' late ranks.
Simulation forecast_program(const Fabric& fabric, Program program, const RunSettings& settings,
                            const RunContext& context);

/// Returns the context for a row's forecast. In a packet row the forecast is only side work.
RunContext forecast_context(const RunSettings& settings, const RunContext& context);

/// Returns which limit the row would pass, as a message, judging by its forecast.
std::optional<std::string> limit_passed(const Fabric& fabric, const RunSettings& settings, const Simulation& forecast);

/// Returns the forecast itself for a flow row, and for a packet row the packet engine's run of the same program. Throws
/// an InputError past a limit, and a RunError if the network stalls.
Simulation run_chosen_engine(const Fabric& fabric, Simulation forecast, const RunSettings& settings,
                             const RunContext& context);

}  // namespace podsim
