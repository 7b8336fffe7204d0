// Reads a decoder-only transformer from the keys of its config.json, whatever its model_type is called.
#pragma once

#include "workloads/training/model.h"
#include "workloads/training/model_config.h"
#include "workloads/training/model_families.h"

namespace podsim::training {

/// Returns the model without its name. `family` is null if the model_type is not known, and the model's warnings then
/// say what is assumed. Throws an InputError that names the key if one is missing or wrong, or describes a kind of
/// layer that is not modelled.
Model model_from_keys(ModelConfig& config, const ModelFamily* family);

}  // namespace podsim::training
