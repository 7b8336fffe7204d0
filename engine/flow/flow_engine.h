// The flow engine: a fluid discrete-event simulation.
//
// Each stage is a stream (stream.h) that starts when the stages before it have ended. Running streams share links
// max-min fairly by the rate of one connection, and none goes faster than it would alone. The rates are solved again
// whenever a stream starts or stops or a fault begins. The cost grows with the links that are loaded, not with the
// bytes or the rounds.
#pragma once

#include <span>

#include "collectives/program.h"
#include "engine/flow/stage_graph.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

/// Runs a program. A stage waits while dead links separate two of its chips. Throws a CutOff error if no later
/// state of the fabric joins them again.
Outcome run_flow_engine(const Fabric& fabric, const Program& program, const EngineOptions& options);

/// Runs a program that repeats a few classes of stage many times. `by_stage` has one entry for each stage. The loads of
/// each class are found once, so a stage's cost does not grow with the links that it loads (stream_cache.h).
Outcome run_flow_engine(const Fabric& fabric, const Program& program, std::span<const StageRepeat> by_stage,
                        const EngineOptions& options);

/// Runs a program that is already in the engine's own form.
Outcome run_flow_engine(const Fabric& fabric, const StageGraph& graph, const EngineOptions& options);

}  // namespace podsim
