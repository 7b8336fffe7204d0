// How a pod is carved up at one time: its slices, its circuits and what is down.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "topology/ocs/cube_pod.h"

namespace podsim {

struct Outages {
  std::set<Cube> cubes;
  std::set<std::uint32_t> switches;
};

struct PodState {
  std::vector<Slice> slices;
  std::vector<Circuit> circuits;  // a switch that is down has none
  Outages down;

  /// Throws an InputError with the nearest match.
  const Slice& slice(std::string_view name) const;
};

/// Throws an InputError unless the name is plain text that --slice can take.
void check_slice_name(std::string_view name);

/// Throws an InputError, naming the entry, if anything does not exist or is used twice, or a circuit is not one that
/// its slice's shape has. Circuits may be missing.
void check_state(const CubePod& pod, const PodState& state);

/// The links of the slice's torus that its copper and its working circuits do not make.
std::vector<ChipLink> missing_links(const CubePod& pod, const PodState& state, const Slice& slice);

}  // namespace podsim
