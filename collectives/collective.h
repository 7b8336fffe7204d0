#pragma once

#include <cstdint>
#include <string_view>

#include "core/names.h"

namespace podsim {

enum class Collective : std::uint8_t { all_reduce, all_to_all };

/// In the order of the enumerators.
Names collective_names();
std::string_view name_of(Collective collective);

/// What turns size / time into nccl-tests' bus bandwidth.
double bus_factor(Collective collective, std::uint32_t ranks);

}  // namespace podsim
