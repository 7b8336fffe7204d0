// A scale-out network that is known only as a hierarchy of switches, as a scheduler describes it, over domains that the
// system's own generator wires. It has no cable counts, so the system's oversubscription gives each switch's uplinks.
// It becomes an imported graph of scale-out links, and is routed as one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// One switch of a hierarchy. A list of them is in order of level, so that parents come after their children.
struct TreeSwitch {
  std::string name;
  std::uint32_t level = 0;             // 0 for a leaf, and otherwise one more than its highest child's
  std::vector<std::uint32_t> parents;  // indices of the list
};

/// Replaces the blueprint's scale-out network by these switches, with each chip on the leaf that `leaf_of` gives.
/// Throws an InputError past a limit, or if one domain's chips are on leaves that no switches join.
Blueprint on_switch_tree(Blueprint blueprint, const std::vector<TreeSwitch>& switches,
                         const std::vector<std::uint32_t>& leaf_of);

/// Whether the hardware's graph gives only the scale-out network, and leaves the domains to a generator.
bool has_generated_domains(const Hardware& hardware);

/// Returns the fabric of a blueprint that has generated domains and a graph, without its faults.
Fabric wire_switch_tree(const Blueprint& blueprint);

}  // namespace podsim
