// A program together with what an engine made of it, and running a program folded where that is exact.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "collectives/program.h"
#include "engine/fold.h"
#include "engine/outcome.h"
#include "engine/run_context.h"

namespace podsim {

struct Simulation {
  std::shared_ptr<const Program> program;  // as it was before any folding
  Outcome outcome;
  std::uint32_t fold = 1;  // the chips that each simulated chip stood for
};

inline EngineOptions engine_options(std::uint64_t seed, const RunContext& context) {
  return {seed, context.threads_or_all(), context.detail, context.progress};
}

/// Calls `engine(fabric, program)`, on a folded fabric and program if `may_fold` and they can be folded.
template <typename Engine>
Simulation run_program(const Fabric& fabric, std::shared_ptr<const Program> program, bool may_fold,
                       const Engine& engine) {
  Simulation simulation{std::move(program)};
  if (!may_fold || !can_fold(fabric, *simulation.program)) {
    simulation.outcome = engine(fabric, *simulation.program);
    return simulation;
  }
  simulation.fold = fabric.chips();
  simulation.outcome = engine(fold(fabric), fold(*simulation.program));
  simulation.outcome.detail = unfold(simulation.outcome.detail, fabric);
  return simulation;
}

}  // namespace podsim
