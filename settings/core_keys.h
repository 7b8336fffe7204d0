// The keys that belong to no one kind of workload: those of a system, of its size, of a command, and those that several
// kinds share. `all_keys` in workloads/registry.h adds each kind's own.
#pragma once

#include "settings/key.h"
#include "settings/settings.h"

namespace podsim {

const KeyTable& core_keys();

/// Whether `name` is a key that may stand in a system file.
bool is_system_key(std::string_view name);

/// Whether the key gives the price or the power of a part of the scale-out network.
bool is_price_key(std::string_view name);

/// Whether the key only tells about a system, and so is no part of a study's identity.
bool is_note(std::string_view name);

/// Lays `changes` over `base`. A change of scale_up.kind drops the keys of the old generator, since the new one may
/// read them in another sense. `chip.inherit = false` drops the keys of the old chip. A change of hardware or library
/// drops the entries of `compared` that were about the old one.
void extend(Settings& base, const Settings& changes);

}  // namespace podsim
