// Which torus a request gets: legal shapes, the most cubic one for a chip count, wrapping and twisting.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "topology/hardware.h"
#include "topology/lattice.h"

namespace podsim {

/// Every legal shape of `chips` chips, most cubic first. Orders of the same sides count once.
std::vector<Shape> legal_shapes(const ScaleUp& domain, std::uint32_t chips);

bool can_twist(const ScaleUp& domain, const Shape& shape);

/// The torus of that shape, or an InputError that says what is legal.
Lattice make_slice(const ScaleUp& domain, const Shape& shape, bool twist);

/// The most cubic legal shape, or an InputError that names the nearest counts that have one.
Shape most_cubic_shape(const ScaleUp& domain, std::uint32_t chips, bool twist);

}  // namespace podsim
