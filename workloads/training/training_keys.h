// The keys of a training step. docs/training.md describes them for users.
#pragma once

#include <span>

#include "settings/key.h"

namespace podsim::training {

/// In sweep order.
std::span<const Key> training_keys();

/// Whether the key says how a step is laid out, so that `--layout` chooses it where it is not given.
inline bool is_layout_key(const Key& key) { return key.chosen_with == "layout"; }

}  // namespace podsim::training
