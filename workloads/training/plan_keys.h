// Reads the keys that lay a training step out, and refuses a layout that cannot run.
#pragma once

#include "settings/point.h"
#include "topology/blueprint.h"
#include "workloads/training/framework.h"
#include "workloads/training/model.h"
#include "workloads/training/plan.h"

namespace podsim::training {

/// Returns the plan with the point's micro-batch, which is 1 if none is given. Throws an InputError, with the nearest
/// value that works, if the layout does not suit the model, the ranks or the batch.
Plan read_plan(const Point& point, const Model& model, const Framework& framework, const Blueprint& blueprint);

}  // namespace podsim::training
