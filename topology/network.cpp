#include "topology/network.h"

#include "topology/fabric.h"

namespace podsim {

Path Network::add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const {
  Path longest;
  for (const Chip from : team) {
    if (team.size() > 256) load.poll();
    for (const Chip to : team) {
      if (from == to || &fabric.network(fabric.tier_between(from, to)) != this) continue;
      longest = longer_of(longest, add_pair(fabric, from, to, load));
    }
  }
  return longest;
}

}  // namespace podsim
