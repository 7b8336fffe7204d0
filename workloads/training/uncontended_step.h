// The time of a training step if no two of its exchanges slowed each other. Sharing links never speeds a stream up, so
// the simulated step takes at least this long. It needs no program and no rate solver, and so costs far less.
#pragma once

#include <optional>

#include "engine/outcome.h"
#include "workloads/training/step_builder.h"

namespace podsim::training {

/// Returns a time that `run_step` does not beat. Returns nothing if the fabric changes with time, or if the step is so
/// short or so long that this would cost nearly as much as to simulate it.
std::optional<double> uncontended_step_s(const Fabric& fabric, const Step& step, ExchangePrograms& exchanges,
                                         const EngineOptions& options);

}  // namespace podsim::training
