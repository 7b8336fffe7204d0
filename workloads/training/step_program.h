// One training step as a program. The chips of a pipeline stage, of all replicas, advance together: they compute one
// thing at a time, while their data-parallel exchanges and their sends each way form queues of their own.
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

/// What a chip's time goes to. Between the first and the last, it waits for that kind of communication.
enum class Activity : std::uint8_t { compute, tensor, context, expert, pipeline, data, bubble };
inline constexpr std::size_t activities = 7;

/// Until that stage ends.
struct Wait {
  StageId stage;
  Activity activity;
};

struct StepProgram {
  Program program;
  std::vector<StageRepeat> repeats;
  std::vector<std::vector<Wait>> waits;  // by pipeline stage, in order
};

struct Step {
  Work work;
  Plan plan;
  std::map<Chip, Time> late;
};

/// With `joins`, the like tasks of a chunk become one wherever nothing has to happen between its layers. Throws
/// an InputError past the limit on stages.
StepProgram build_step(const Step& step, ExchangePrograms& exchanges, bool joins);

}  // namespace podsim::training
