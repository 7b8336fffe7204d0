#include "topology/ocs/cube_pod.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "topology/scale_up/torus/slice_rules.h"

namespace podsim {
namespace {

Lattice cube_of(const ScaleUp& domain) {
  if (!domain.ocs) {
    throw InputError(
        "it has no optical circuit switches; choose a system with scale_up.ocs_ports, as the 3D TPU presets have");
  }
  const Shape cube = domain.slices.cube.value_or(Shape{});
  if (cube.empty() || cube.front() < 3 || std::ranges::count(cube, cube.front()) != std::ssize(cube)) {
    throw InputError("optical switches need a scale_up.cube with equal sides of at least 3, such as 4x4x4");
  }
  return {cube, {}, false};
}

}  // namespace

SliceShape parse_slice_shape(std::string_view text) {
  const auto parts = split(text, ":");
  if (parts.size() > 2 || (parts.size() == 2 && !find_name(parts[1], {"twist", "twisted"}))) {
    throw InputError("{} is not a slice's shape; write it as 4x4x8 or 4x4x8:twist", quote(text));
  }
  return {parse_shape(parts[0]), parts.size() == 2};
}

std::string format_slice_shape(const SliceShape& shape) {
  return format_shape(shape.shape) + (shape.twist ? ":twist" : "");
}

CubePod::CubePod(ScaleUp domain)
    : domain_(std::move(domain)), ocs_(domain_.ocs.value_or(OpticalSwitches{})), cube_(cube_of(domain_)) {
  if (cubes() == 0 || cubes() > limits::pod_cubes || domain_.chips % chips_per_cube() != 0) {
    throw InputError("scale_up.chips is {}, but a pod is 1 to {} whole cubes of {} chips", domain_.chips,
                     limits::pod_cubes, chips_per_cube());
  }
  if (chips_per_cube() % ocs_.chips_per_host != 0) {
    throw InputError("scale_up.chips_per_host is {}, which does not divide a cube's {} chips", ocs_.chips_per_host,
                     chips_per_cube());
  }
  // A cube takes two ports of every switch: one for its + face and one for its - face.
  const std::uint32_t reachable = (ocs_.ports - std::min(ocs_.ports, ocs_.spare_ports)) / 2;
  if (reachable < cubes()) {
    throw InputError(
        "too few switch ports: {} cubes need {} on each optical switch, and {} spare, but scale_up.ocs_ports is {}; "
        "that fits {} cubes (scale_up.chips = {})",
        cubes(), 2 * cubes(), ocs_.spare_ports, ocs_.ports, reachable, reachable * chips_per_cube());
  }
}

Lattice CubePod::torus_of(const SliceShape& shape) const {
  if (chips_in(shape.shape) > domain_.chips) {
    throw InputError("{} has {} chips, but the pod has {} cubes of {}; {} is all of them", format_shape(shape.shape),
                     chips_in(shape.shape), cubes(), chips_per_cube(),
                     format_shape(shapes(domain_.chips, false).at(0).shape));
  }
  if (std::ssize(shape.shape) != cube_.axes() ||
      std::ranges::any_of(shape.shape, [&](auto side) { return side % edge() != 0; })) {
    Shape larger = shape.shape;
    larger.resize(cube_.axes(), 1);
    for (std::uint32_t& side : larger) side = ceil_div(side, edge()) * edge();
    throw InputError("{} is not made of whole {} cubes; {} is", format_shape(shape.shape), format_shape(cube_.shape()),
                     format_shape(larger));
  }
  Lattice torus = make_slice(domain_, shape.shape, shape.twist);
  if (!torus.uniform()) {
    throw InputError("{} does not wrap on every axis, as a slice of optical circuits does", format_shape(shape.shape));
  }
  return torus;
}

std::vector<SliceShape> CubePod::shapes(std::uint32_t chips, bool every_order) const {
  std::vector<SliceShape> found;
  for (Shape shape : legal_shapes(domain_, chips)) {
    if (std::ranges::any_of(shape, [&](auto side) { return side % edge() != 0; })) continue;
    do {
      found.push_back({shape, false});
      if (can_twist(domain_, shape)) found.push_back({shape, true});
    } while (every_order && std::ranges::next_permutation(shape).found);
  }
  return found;
}

Lattice CubePod::places_of(const SliceShape& shape) const {
  Shape sides = shape.shape;
  for (std::uint32_t& side : sides) side /= edge();
  return {sides, {}, false};
}

Chip CubePod::chip_of(const SliceShape& shape, std::uint32_t place, const Offset& inside) const {
  Chip chip = 0;
  std::uint32_t pitch = 1;
  for (int axis = 0; axis < cube_.axes(); ++axis) {
    const std::uint32_t side = shape.shape[axis];
    chip += (place % (side / edge()) * edge() + inside[axis]) * pitch;
    place /= side / edge();
    pitch *= side;
  }
  return chip;
}

Successors CubePod::successors(const SliceShape& shape) const {
  const Lattice torus = torus_of(shape);
  const Lattice places = places_of(shape);
  Successors next(places.chips());
  for (std::uint32_t place = 0; place < places.chips(); ++place) {
    for (int axis = 0; axis < cube_.axes(); ++axis) {
      Offset across{};
      across[axis] = static_cast<std::int32_t>(edge());
      Offset corner = torus.position(torus.shift(chip_of(shape, place, {}), across));
      for (std::int32_t& coordinate : corner) coordinate /= static_cast<std::int32_t>(edge());
      next[place].push_back(places.chip_at(corner));
    }
  }
  return next;
}

std::vector<Circuit> CubePod::circuits_for(const Slice& slice) const {
  const Successors next = successors(slice.shape);
  std::vector<Circuit> circuits;
  for (std::uint32_t optical_switch = 0; optical_switch < switches(); ++optical_switch) {
    for (std::size_t place = 0; place < next.size(); ++place) {
      circuits.push_back(
          {optical_switch, slice.cubes[place], slice.cubes[next[place][optical_switch / face_positions()]]});
    }
  }
  return circuits;
}

ChipLink CubePod::link_of(const Slice& slice, const Circuit& circuit) const {
  const auto axis = static_cast<int>(circuit.optical_switch / face_positions());
  Offset inside{};
  std::uint32_t position = circuit.optical_switch % face_positions();
  for (int other = 0; other < cube_.axes(); ++other) {
    if (other == axis) continue;
    inside[other] = static_cast<std::int32_t>(position % edge());
    position /= edge();
  }
  const auto place_of = [&](Cube cube) {
    return static_cast<std::uint32_t>(std::ranges::find(slice.cubes, cube) - slice.cubes.begin());
  };
  const Chip to = chip_of(slice.shape, place_of(circuit.to), inside);
  inside[axis] = static_cast<std::int32_t>(edge() - 1);
  return {chip_of(slice.shape, place_of(circuit.from), inside), to};
}

std::vector<ChipLink> CubePod::links_of(const Slice& slice, const std::vector<Circuit>& circuits) const {
  std::vector<ChipLink> links;
  for (std::uint32_t place = 0; place < slice.cubes.size(); ++place) {
    for (Chip chip = 0; chip < cube_.chips(); ++chip) {
      for (Direction up = 0; up < directions; up += 2) {
        if (!cube_.has_link(chip, up)) continue;
        links.push_back({chip_of(slice.shape, place, cube_.position(chip)),
                         chip_of(slice.shape, place, cube_.position(cube_.step(chip, up)))});
      }
    }
  }
  for (const Circuit& circuit : circuits) {
    if (std::ranges::count(slice.cubes, circuit.from) > 0) links.push_back(link_of(slice, circuit));
  }
  return links;
}

}  // namespace podsim
