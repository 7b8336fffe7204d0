// A fluid discrete-event simulation. Each stage is a stream (stream.h) that starts when those before it have ended.
// Running streams share links max-min fairly by the rate of one connection, none faster than it would go alone, and the
// rates are solved again whenever one starts or stops or a fault begins. The cost follows the links loaded, not the
// bytes or the rounds.
#pragma once

#include "collectives/program.h"
#include "engine/outcome.h"
#include "topology/fabric.h"

namespace podsim {

/// Throws a RunError if dead links cut two chips apart that must talk.
Outcome run_flow_engine(const Fabric& fabric, const Program& program, const EngineOptions& options);

}  // namespace podsim
