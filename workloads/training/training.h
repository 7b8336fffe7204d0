// A row that is a training step: from its keys to a model, a plan and a chip, and onto the fabric.
#pragma once

#include <optional>
#include <vector>

#include "workloads/simulate.h"
#include "workloads/training/roofline.h"
#include "workloads/training/step.h"

namespace podsim {

struct Training {
  training::Model model;
  training::Accelerator chip;
  training::Plan plan;
  std::vector<Chip> chips;  // by rank; empty if rank r runs on chip r
};

/// The keys that say how a step is laid out, and that `--layout` chooses where they are not given.
const Names& layout_keys();

/// Whether it means something only with a model.
bool is_training_key(std::string_view key);

/// Throws an InputError if the point has a key that is not for its kind of row, a training step or another.
void refuse_foreign_keys(const Point& point);

training::Accelerator read_accelerator(const Point& point);

/// Throws an InputError if the layout does not suit the model, the ranks or the batch. It has no placement.
Training read_training(const Point& point, std::uint32_t ranks);

/// Each collective is the library's fastest on the fabric as it was designed, chosen as if it were alone.
training::LowerCollective lowering_for(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                                       const RunContext& context);

Simulation simulate_training(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                             const RunContext& context);

}  // namespace podsim
