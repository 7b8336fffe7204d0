// The state of a pod of cubes at one time, and the checks that a state is consistent.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "topology/ocs/cube_pod.h"

namespace podsim {

/// A set of cubes and optical switches, such as those that are down.
struct Outages {
  std::set<Cube> cubes;
  std::set<std::uint32_t> switches;
};

/// A pod's slices, its circuits and what is down.
struct PodState {
  std::vector<Slice> slices;
  std::vector<Circuit> circuits;  // a switch that is down has none
  Outages down;

  /// Returns the slice of that name. If there is none, throws an InputError that suggests the nearest name.
  const Slice& slice(std::string_view name) const;
};

/// Throws an InputError unless the name is plain text that --slice can take.
void check_slice_name(std::string_view name);

/// Throws an InputError, naming the entry, if anything does not exist or is used twice, or a circuit is not one that
/// its slice's shape has. Circuits may be missing.
void check_state(const CubePod& pod, const PodState& state);

/// Returns the links of the slice's torus that its copper and its working circuits do not make.
std::vector<ChipLink> missing_links(const CubePod& pod, const PodState& state, const Slice& slice);

}  // namespace podsim
