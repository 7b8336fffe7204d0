// How many switches a Clos needs, and which port goes where.
//
//   cores    one group for each spine of a pod, joining that spine of every pod     three tiers
//   spines   every leaf of a pod reaches every spine of it                          two tiers are a single pod
//   leaves   chip c is on rail c mod rails, and each rail fills its own leaves
//
// In a rail-only wiring each rail has spines and cores of its own, and none if its chips fit one switch.
//
// A tier has the fewest switches that divide its cables evenly, so two switches may share several cables.
#pragma once

#include <cstdint>

#include "topology/blueprint.h"

namespace podsim {

/// The leaves and pods of a Clos, with the spines and cores above them.
struct ClosLayout : ScaleOutLayout {
  std::uint32_t chips = 0;
  std::uint32_t leaf_uplinks = 0;     // of each leaf; 0 in a Clos of one tier
  std::uint32_t spines_per_pod = 0;   // leaf uplink u goes to spine u mod this
  std::uint32_t spine_uplinks = 0;    // of each spine; 0 in a Clos of one or two tiers
  std::uint32_t cores_per_plane = 0;  // spine uplink v goes to core v mod this
  // Where the oversubscription does not divide the ports, the number of uplinks is rounded up, and each runs at this
  // share of a cable's rate, which keeps the ratio exact.
  double leaf_uplink_rate = 1;
  double spine_uplink_rate = 1;

  std::uint32_t spines() const { return networks * pods * spines_per_pod; }
  std::uint32_t cores() const { return networks * spines_per_pod * cores_per_plane; }
  /// Returns the number of leaves in the largest network.
  std::uint32_t network_leaves() const { return (leaves + networks - 1) / networks; }
};

/// Returns the number of chips under a full leaf that has uplinks.
std::uint32_t full_leaf(const ScaleOut& network);

/// Sizes a Clos with the fewest tiers. Throws an InputError if three tiers of these switches cannot hold the chips.
ClosLayout lay_out_clos(const ScaleOut& network, std::uint32_t chips, std::uint32_t domain_chips);

/// Returns the full layout of a blueprint whose scale-out network is a Clos.
ClosLayout clos_layout_of(const Blueprint& blueprint);

}  // namespace podsim
