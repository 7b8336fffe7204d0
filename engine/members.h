// Turns the members of a stage into nodes of a fabric, for both engines.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/program.h"
#include "topology/fabric.h"

namespace podsim {

/// A team's members, by position. A member with `switch_above` becomes the first switch of its chip's domain, which
/// stands for all the domain's switches.
inline std::vector<Node> nodes_of(const Fabric& fabric, const Stage& stage, std::uint32_t team) {
  std::vector<Node> nodes = stage.members(team);
  if (stage.pattern != Pattern::pipeline) return nodes;
  for (Node& node : nodes) {
    if ((node & switch_above) != 0) node = fabric.link(fabric.link_at(node & ~switch_above, 0)).target;
  }
  return nodes;
}

}  // namespace podsim
