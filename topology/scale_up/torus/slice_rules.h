// The rules that decide which torus (slice) a request gets: legal shapes, the most cubic one for a chip count, wrapping
// and twisting.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "topology/hardware.h"
#include "topology/lattice.h"

namespace podsim {

/// Returns every legal shape of `chips` chips, most cubic first. Orders of the same sides count once.
std::vector<Shape> legal_shapes(const ScaleUp& domain, std::uint32_t chips);

/// Returns the sizes of the legal slices, twisted if asked, into which `ranks` divide evenly, largest first.
std::vector<std::uint32_t> slice_sizes(const ScaleUp& domain, std::uint32_t ranks, bool twist);

bool can_twist(const ScaleUp& domain, const Shape& shape);

/// Returns the torus of that shape. Throws an InputError that says what is legal if the domain cannot form it.
Lattice make_slice(const ScaleUp& domain, const Shape& shape, bool twist);

/// Returns the most cubic legal shape. If there is none, throws an InputError that names the nearest counts with one.
Shape most_cubic_shape(const ScaleUp& domain, std::uint32_t chips, bool twist);

}  // namespace podsim
