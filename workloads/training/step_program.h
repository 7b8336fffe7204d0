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
  StageGraph graph;                      // refers to the stages of the step's ExchangePrograms
  Program program;                       // the same stages in full, with their names; empty unless it was asked for
  std::vector<std::vector<Wait>> waits;  // by pipeline stage, in order
  double free_network_s = 0;             // the step's time if all communication were free
};

/// What `build_step` makes.
struct StepForm {
  bool merges_tasks = true;  // as in `list_operations`
  bool has_repeats = true;   // whether the graph says which stages repeat each other
  bool has_program = false;
};

/// Builds the graph of `step` (see list_operations).
StepProgram build_step(const Step& step, ExchangePrograms& exchanges, StepForm form);

}  // namespace podsim::training
