// The kinds of scale-out network that podsim can generate. A new kind is a module in this folder, with a
// function that returns its ScaleOutGenerator, and an entry in registry.cpp.
#pragma once

#include <span>
#include <string_view>

#include "topology/scale_out/generator.h"

namespace podsim {

std::span<const ScaleOutGenerator> scale_out_generators();

/// Returns the generator of that name. Throws an InputError that lists the names if there is none.
const ScaleOutGenerator& scale_out_generator(std::string_view name);

}  // namespace podsim
