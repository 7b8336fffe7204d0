// Builds the program of one training step. The chips of a pipeline stage, in all replicas, advance together. They
// compute one task at a time, while their data-parallel exchanges and their sends in each direction form separate
// queues.
//
// The step begins by gathering the weights that the step before updated, and ends with the optimizer.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "engine/flow/flow_engine.h"
#include "workloads/training/exchange_programs.h"

namespace podsim::training {

/// What a chip spends time on: computing, waiting for one kind of communication, or waiting for another pipeline stage
/// or a late rank (the bubble).
enum class Activity : std::uint8_t { compute, tensor, context, expert, pipeline, data, bubble };
inline constexpr std::size_t activities = 7;  // the number of enumerators

/// Says that a pipeline stage's time, until the program's stage `stage` ends, counts towards `activity`.
struct Wait {
  StageId stage;
  Activity activity;
};

struct StepProgram {
  Program program;
  std::vector<StageRepeat> repeats;      // by stage of the program
  std::vector<std::vector<Wait>> waits;  // by pipeline stage, in order
  std::vector<bool> is_network;          // by stage of the program, whether it would take no time on a free network
};

/// A training step to simulate.
struct Step {
  Work work;
  Plan plan;
  std::map<Chip, Time> late;  // the chips that start late, and by how much
};

/// Builds the program of `step`. With `merges_tasks`, the like tasks of a chunk's layers are merged wherever nothing
/// has to happen between the layers. Throws an InputError if the program is past the limit on stages.
StepProgram build_step(const Step& step, ExchangePrograms& exchanges, bool merges_tasks);

}  // namespace podsim::training
