// Runs a training step on the flow engine, and splits its time by what the chips were doing.
#pragma once

#include <array>
#include <vector>

#include "workloads/training/step_program.h"

namespace podsim::training {

/// A step's time, divided by activity.
struct TimeByActivity {
  std::array<double, activities> seconds{};   // by Activity, averaged over the chips; they sum to the step
  std::uint64_t simulated_micro_batches = 0;  // the others were extrapolated

  double of(Activity activity) const { return seconds.at(static_cast<std::size_t>(activity)); }
};

/// The optimisations of the simulation. Tests turn each off to compare it with the reference implementation.
struct Shortcuts {
  /// Merges the like tasks of a chunk's layers (see list_operations). Needs `reuses_streams`.
  bool merges_tasks = true;

  /// Tells the flow engine which stages repeat each other, so that it can reuse its work on them.
  bool reuses_streams = true;

  /// Simulates ever more micro-batches until the time grows at a steady pace, and extrapolates from the last two runs.
  /// It has no effect on a fabric that changes with time.
  bool extrapolates = true;
};

/// The result of simulating a training step.
struct StepRun {
  /// The program that ran, which ends with a delay for each interval in which a pipeline stage was idle, named for the
  /// cause. Unless the options ask for detail it is empty, as are the outcome's stages.
  Program program;

  /// The totals cover the whole step, while the stages' times cover only the simulated micro-batches.
  Outcome outcome;
  TimeByActivity split;

  /// For each pipeline stage, the time of its compute and of its waits for the collectives within its layers, over the
  /// simulated micro-batches.
  std::vector<double> busy_s;

  /// For each pipeline stage, the time at which each of its StepProgram::waits ended.
  std::vector<std::vector<double>> wait_ends_s;
};

/// Simulates `step` on `fabric`, with the collectives' programs taken from `exchanges`.
StepRun run_step(const Fabric& fabric, Step step, ExchangePrograms& exchanges, const EngineOptions& options,
                 Shortcuts shortcuts = {});

/// Returns whether the step is so short that `run_step` never extrapolates it.
bool is_simulated_whole(const Plan& plan);

}  // namespace podsim::training
