// Turns the operations of one training step into a program for the flow engine.
#pragma once

#include <vector>

#include "engine/flow/flow_engine.h"
#include "workloads/training/step_builder.h"

namespace podsim::training {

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

/// Builds the program of `step` (see list_operations), in the memory of `spent`. Without `keeps_members`, only the
/// first stage of each class of exchange has members, which is all that a run with repeats and without detail reads.
StepProgram build_step(const Step& step, ExchangePrograms& exchanges, bool merges_tasks, bool keeps_members,
                       Program spent);

}  // namespace podsim::training
