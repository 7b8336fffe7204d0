#include "collectives/domain_cycles.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "collectives/torus_cycles.h"

namespace podsim {
namespace {

/// Walecki's construction: the last chip is a hub, and the others stand in a circle that a zigzag crosses.
/// Turning the zigzag uses each directed link once if the circle is even, and otherwise twice, going both ways.
DomainCycles mesh_cycles(std::uint32_t chips) {
  const std::uint32_t circle = chips - 1;
  const auto cycle = [circle](std::uint32_t index) {
    std::vector<Chip> order{circle};
    for (std::uint32_t step = 0; step < circle; ++step) {
      order.push_back((index + (step % 2 == 1 ? (step + 1) / 2 : circle - step / 2)) % circle);
    }
    if (index >= circle) std::ranges::reverse(order);
    return order;
  };
  return {circle % 2 == 0 ? circle : 2 * circle, cycle};
}

DomainCycles both_ways(std::vector<std::vector<Chip>> undirected) {
  const auto cycles = std::make_shared<const std::vector<std::vector<Chip>>>(std::move(undirected));
  const auto cycle = [cycles](std::uint32_t index) {
    std::vector<Chip> order = (*cycles)[index / 2];
    if (index % 2 == 1) std::ranges::reverse(order);
    return order;
  };
  return {2 * static_cast<std::uint32_t>(cycles->size()), cycle};
}

}  // namespace

DomainCycles domain_cycles(const Blueprint& blueprint, std::uint32_t chips) {
  if (chips > 2 && blueprint.torus) return both_ways(torus_cycles(*blueprint.torus));
  if (chips > 2 && blueprint.is_full_mesh()) return mesh_cycles(chips);
  // Through switches, one ring is striped over all of a chip's links.
  return {1, [chips](std::uint32_t) {
            std::vector<Chip> order(chips);
            std::iota(order.begin(), order.end(), 0);
            return order;
          }};
}

}  // namespace podsim
