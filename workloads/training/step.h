// Runs a training step on the flow engine, and splits its time by what the chips were doing.
#pragma once

#include <array>
#include <vector>

#include "workloads/training/step_program.h"

namespace podsim::training {

struct Split {
  std::array<double, activities> seconds{};  // the mean over the chips; they add up to the step
  std::uint64_t simulated_micro_batches = 0;

  double of(Activity activity) const { return seconds.at(static_cast<std::size_t>(activity)); }
};

/// Tests turn them off, for the plain twin of each.
struct Shortcuts {
  bool joins = true;
  bool reuses_streams = true;

  /// Runs ever longer steps until they grow at a steady pace, and draws the line through the last two. Not where the
  /// fabric changes with time.
  bool extrapolates = true;
};

struct StepRun {
  /// With detail, it ends with a delay for each time that a pipeline stage was idle, named for the reason.
  Program program;

  Outcome outcome;  // its stages are the program's, even if the rest is extrapolated
  Split split;

  /// By pipeline stage, in the simulated micro-batches: its compute, and its waits for the collectives in its layers.
  std::vector<double> busy_s;

  std::vector<std::vector<double>> wait_ends_s;  // by pipeline stage, of each of its waits
};

StepRun run_step(const Fabric& fabric, Step step, ExchangePrograms& exchanges, const EngineOptions& options,
                 Shortcuts shortcuts = {});

}  // namespace podsim::training
