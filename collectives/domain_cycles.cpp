#include "collectives/domain_cycles.h"

#include <algorithm>
#include <memory>
#include <mutex>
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

/// Each cycle of the torus, in both directions. The search for them waits until a cycle is asked for, since `auto`
/// mostly rules a ring out by its rounds alone.
DomainCycles both_ways_round(const Lattice& torus) {
  struct Lazy {
    std::once_flag searched;
    std::vector<std::vector<Chip>> cycles;
  };
  const auto cycle = [torus, lazy = std::make_shared<Lazy>()](std::uint32_t index) {
    std::call_once(lazy->searched, [&] { lazy->cycles = torus_cycles(torus); });
    std::vector<Chip> order = lazy->cycles[index / 2 % lazy->cycles.size()];
    if (index % 2 == 1) std::ranges::reverse(order);
    return order;
  };
  return {2 * static_cast<std::uint32_t>(torus.uniform() ? torus.linked_axes().size() : 1), cycle};
}

}  // namespace

DomainCycles domain_cycles(const GroupLayout& layout, std::uint32_t chips) {
  if (chips > 2 && layout.torus) return both_ways_round(*layout.torus);
  if (chips > 2 && layout.full_mesh) return mesh_cycles(chips);
  // Through switches, one ring is striped over all of a chip's links.
  return {1, [chips](std::uint32_t) {
            std::vector<Chip> order(chips);
            std::iota(order.begin(), order.end(), 0);
            return order;
          }};
}

}  // namespace podsim
