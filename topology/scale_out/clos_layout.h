// How many switches a Clos needs, and which port goes where.
//
//   cores    one plane for each spine of a pod, joining that spine of every pod     three tiers
//   spines   every leaf of a pod reaches every spine of it                          two tiers are a single pod
//   leaves   chip c is on rail c mod rails, and each rail fills its own leaves
//
// A tier has the fewest switches that divide its cables evenly, so two switches may share several cables.
#pragma once

#include <cstdint>

#include "topology/hardware.h"

namespace podsim {

struct ClosLayout {
  std::uint32_t chips = 0;
  std::uint32_t rails = 1;
  std::uint32_t chips_per_leaf = 0;
  std::uint32_t leaves = 1;
  std::uint32_t leaves_per_pod = 1;
  std::uint32_t pods = 1;
  std::uint32_t leaf_uplinks = 0;     // none in one tier
  std::uint32_t spines_per_pod = 0;   // leaf uplink u goes to spine u mod this
  std::uint32_t spine_uplinks = 0;    // none in two tiers
  std::uint32_t cores_per_plane = 0;  // spine uplink v goes to core v mod this
  // Where a ratio does not divide the ports, uplinks are rounded up and slowed to these shares to keep it exact.
  double leaf_uplink_rate = 1;
  double spine_uplink_rate = 1;

  std::uint32_t leaf_of(std::uint32_t chip) const { return chip / (rails * chips_per_leaf) * rails + chip % rails; }
  std::uint32_t slot_of(std::uint32_t chip) const { return chip / rails % chips_per_leaf; }
  std::uint32_t pod_of(std::uint32_t leaf) const { return leaf / leaves_per_pod; }
  std::uint32_t spines() const { return pods * spines_per_pod; }
  std::uint32_t cores() const { return spines_per_pod * cores_per_plane; }
  std::uint64_t cables() const {
    return chips + std::uint64_t{leaves} * leaf_uplinks + std::uint64_t{spines()} * spine_uplinks;
  }
};

/// The chips under a leaf that has uplinks.
std::uint32_t full_leaf(const ScaleOut& network);

/// Throws an InputError if three tiers of these switches cannot hold the chips.
ClosLayout lay_out_clos(const ScaleOut& network, std::uint32_t chips, std::uint32_t domain_chips);

}  // namespace podsim
