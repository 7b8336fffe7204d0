// A fluid discrete-event simulation. Each stage is a stream (stream.h) that starts when those before it have ended.
// Running streams share links max-min fairly by the rate of one connection, none faster than it would go alone, and the
// rates are solved again whenever one starts or stops or a fault begins. The cost follows the links loaded, not the
// bytes or the rounds.
#pragma once

#include <span>

#include "collectives/program.h"
#include "engine/flow/stage_repeat.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

/// Throws a RunError if dead links cut two chips apart that must talk.
Outcome run_flow_engine(const Fabric& fabric, const Program& program, const EngineOptions& options);

/// For a program that runs a few sorts of stage, numbered from 0, many times over. The cost of a stage then no longer
/// follows the links that it loads (stream_cache.h).
Outcome run_flow_engine(const Fabric& fabric, const Program& program, std::span<const StageRepeat> by_stage,
                        const EngineOptions& options);

}  // namespace podsim
