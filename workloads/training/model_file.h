// Reads a model from a Hugging Face config.json, or from the table configs/models.csv, whose columns are that file's
// keys.
#pragma once

#include "settings/input_file.h"
#include "settings/point.h"
#include "workloads/training/model.h"

namespace podsim::training {

/// Reads the model that the key `model` names or spells out as JSON, if it is set. The key's value becomes the JSON of
/// the keys that were read, so that a stored scenario needs no file.
void read_model_file(InputFiles& files);

/// Returns the model that was read for the point. It lives as long as the point's settings.
const Model& model_in(const Point& point);

}  // namespace podsim::training
