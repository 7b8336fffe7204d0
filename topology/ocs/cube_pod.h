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

/// A cube's number in its pod.
using Cube = std::uint32_t;

/// A light path through one optical switch, from the + face of `from` to the - face of `to`.
struct Circuit {
  std::uint32_t optical_switch = 0;  // axis x face positions + position
  Cube from = 0;
  Cube to = 0;

  auto operator<=>(const Circuit&) const = default;
};

/// The torus that a slice forms, with its sides in chips.
struct SliceShape {
  Shape shape;
  bool twist = false;

  bool operator==(const SliceShape&) const = default;
};

/// Reads "4x4x8" or "4x4x8:twist". Throws an InputError for text of any other form.
SliceShape parse_slice_shape(std::string_view text);
std::string format_slice_shape(const SliceShape& shape);

/// A set of cubes that circuits join into one torus. A place is a position for a cube in the slice's grid of cubes.
struct Slice {
  std::string name;
  SliceShape shape;
  std::vector<Cube> cubes;  // the cube at each place, the first axis varying fastest
};

/// For each place and then each axis, the place to which the + face is joined. It can hold cubes in the same way.
using Successors = std::vector<std::vector<std::uint32_t>>;

/// The fixed hardware of a pod, and the geometry of the slices that it can form. pod_state.h holds what changes.
class CubePod {
 public:
  /// Throws an InputError if the domain has no optical switches, or they cannot reach all its cubes.
  explicit CubePod(ScaleUp domain);

  const ScaleUp& domain() const { return domain_; }
  const OpticalSwitches& ocs() const { return ocs_; }
  std::uint32_t cubes() const { return domain_.chips / cube_.chips(); }
  std::uint32_t chips_per_cube() const { return cube_.chips(); }
  /// Returns the number of chips, and so of optical links, on one face of a cube.
  std::uint32_t face_positions() const { return cube_.chips() / edge(); }
  std::uint32_t switches() const { return cube_.axes() * face_positions(); }

  /// Returns the slice's torus of chips. Throws an InputError unless the shape is legal and made of whole cubes.
  Lattice torus_of(const SliceShape& shape) const;

  /// Returns every shape of whole cubes with that many chips, regular and twisted, most cubic first. With
  /// `every_order`, it also returns the other orders of the same sides.
  std::vector<SliceShape> shapes(std::uint32_t chips, bool every_order) const;

  /// Returns the grid of the slice's places, with its sides in cubes.
  Lattice places_of(const SliceShape& shape) const;
  Successors successors(const SliceShape& shape) const;

  /// Returns the circuits that make the slice's torus.
  std::vector<Circuit> circuits_for(const Slice& slice) const;

  /// Returns the link that a circuit between two of the slice's cubes makes, in the slice's chip numbers.
  ChipLink link_of(const Slice& slice, const Circuit& circuit) const;

  /// Returns the copper links inside the slice's cubes, and the links of those circuits that start in the slice.
  std::vector<ChipLink> links_of(const Slice& slice, const std::vector<Circuit>& circuits) const;

 private:
  /// Returns the side of a cube, in chips.
  std::uint32_t edge() const { return cube_.side(0); }
  /// Returns the slice's number for the chip at a position inside the cube at `place`.
  Chip chip_of(const SliceShape& shape, std::uint32_t place, const Offset& inside) const;

  ScaleUp domain_;
  OpticalSwitches ocs_;
  Lattice cube_;
};

}  // namespace podsim
