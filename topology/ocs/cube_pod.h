// A pod of cubes joined by optical circuit switches.
//
// A cube has copper links inside, and optical ones on its faces. There is one switch for each axis and position on a
// face, and it reaches every cube. A switch is a partial permutation: a circuit joins one cube's + face to another's,
// or its own, - face.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "topology/fault.h"
#include "topology/hardware.h"
#include "topology/lattice.h"

namespace podsim {

using Cube = std::uint32_t;

struct Circuit {
  std::uint32_t optical_switch = 0;  // axis x face positions + position
  Cube from = 0;
  Cube to = 0;

  auto operator<=>(const Circuit&) const = default;
};

struct SliceShape {
  Shape shape;
  bool twist = false;

  bool operator==(const SliceShape&) const = default;
};

/// "4x4x8" or "4x4x8:twist".
SliceShape parse_slice_shape(std::string_view text);
std::string format_slice_shape(const SliceShape& shape);

struct Slice {
  std::string name;
  SliceShape shape;
  std::vector<Cube> cubes;  // by place in the slice, the first axis varying fastest
};

/// By place and then axis, the place that a + face must be joined to.
using Successors = std::vector<std::vector<std::uint32_t>>;

class CubePod {
 public:
  /// Throws an InputError if the domain has no optical switches, or they cannot reach all its cubes.
  explicit CubePod(ScaleUp domain);

  const ScaleUp& domain() const { return domain_; }
  const OpticalSwitches& ocs() const { return ocs_; }
  std::uint32_t cubes() const { return domain_.chips / cube_.chips(); }
  std::uint32_t chips_per_cube() const { return cube_.chips(); }
  std::uint32_t face_positions() const { return cube_.chips() / edge(); }
  std::uint32_t switches() const { return cube_.axes() * face_positions(); }

  /// Throws an InputError unless it is a legal shape of whole cubes.
  Lattice torus_of(const SliceShape& shape) const;

  /// Every shape of whole cubes with that many chips, regular and twisted, most cubic first. With `every_order`, also
  /// the other orders of the same sides.
  std::vector<SliceShape> shapes(std::uint32_t chips, bool every_order) const;

  /// Where a place lies in its slice, in cubes.
  Lattice places_of(const SliceShape& shape) const;
  Successors successors(const SliceShape& shape) const;

  /// The circuits that make the slice's torus.
  std::vector<Circuit> circuits_for(const Slice& slice) const;

  /// The link that a circuit between two of the slice's cubes makes, in the slice's chip numbers.
  ChipLink link_of(const Slice& slice, const Circuit& circuit) const;

  /// The copper inside the slice's cubes, and the links of those circuits that start in it.
  std::vector<ChipLink> links_of(const Slice& slice, const std::vector<Circuit>& circuits) const;

 private:
  std::uint32_t edge() const { return cube_.side(0); }
  Chip chip_of(const SliceShape& shape, std::uint32_t place, const Offset& inside) const;

  ScaleUp domain_;
  OpticalSwitches ocs_;
  Lattice cube_;
};

}  // namespace podsim
