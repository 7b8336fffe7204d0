#include "topology/scale_up/torus/torus_detours.h"

#include <algorithm>
#include <utility>

namespace podsim {
namespace {

constexpr std::uint8_t unreached = 0xff;

/// Returns the direction in which a breadth-first search arrives at each chip. The search goes straight on from every
/// chip before it turns, which keeps the turns few.
std::vector<std::uint8_t> search_from(const TorusGrid& grid, Chip source) {
  std::vector<std::uint8_t> arrival(grid.lattice().chips(), unreached);
  arrival[source] = 0;
  for (std::vector<Chip> front{source}, next; !front.empty(); front = std::exchange(next, {})) {
    const auto visit = [&](Chip chip, Direction direction) {
      const Chip neighbour = grid.neighbour(chip, direction);
      if (neighbour == no_chip || arrival[neighbour] != unreached) return;
      arrival[neighbour] = static_cast<std::uint8_t>(direction);
      next.push_back(neighbour);
    };
    for (const Chip chip : front) visit(chip, arrival[chip]);
    for (Direction direction = directions; direction-- > 0;) {
      for (const Chip chip : front) visit(chip, direction);
    }
  }
  return arrival;
}

/// Swaps the legs before the leg that contains that step with the legs after it.
void swap_legs_round(std::uint32_t step, Walk& walk) {
  auto pivot = walk.begin();
  for (; step >= pivot->steps; ++pivot) step -= pivot->steps;
  std::reverse(walk.begin(), pivot);
  std::reverse(pivot + 1, walk.end());
  std::ranges::reverse(walk);
}

void prepend_step(Direction direction, Walk& walk) {
  if (walk.empty() || walk.front().direction != direction) walk.insert(walk.begin(), {direction, 0});
  ++walk.front().steps;
}

}  // namespace

Walks Detours::walks(Chip from, const Offset& displacement) const {
  Walk walk = walk_of(displacement);
  const std::uint32_t possible = trees_.empty() ? length_of(walk) : grid_.steps_possible(from, walk);
  if (possible == length_of(walk)) return {walk};
  swap_legs_round(possible, walk);
  if (grid_.is_intact(from, walk)) return {walk};
  if (Walks found = in_any_order(from, displacement); !found.empty()) return found;
  if (Walks found = with_side_step(from, displacement); !found.empty()) return found;
  return {by_search(from, grid_.lattice().shift(from, displacement))};
}

Walks Detours::in_any_order(Chip from, const Offset& displacement) const {
  Walks found;
  Walk walk = walk_of(displacement);
  do {
    if (grid_.is_intact(from, walk)) found.push_back(walk);
  } while (std::ranges::next_permutation(walk, {}, &Leg::direction).found);
  return found;
}

Walks Detours::with_side_step(Chip from, const Offset& displacement) const {
  Walks found;
  for (Direction direction = 0; direction < directions; ++direction) {
    const Chip beside = grid_.neighbour(from, direction);
    if (beside == no_chip) continue;
    Offset rest = displacement;
    rest[axis_of(direction)] += direction % 2 == 0 ? -1 : 1;
    for (Walk& walk : in_any_order(beside, rest)) {
      if (!walk.empty() && walk.front().direction == opposite(direction)) continue;
      prepend_step(direction, walk);
      if (!found.empty() && length_of(walk) < length_of(found.front())) found.clear();
      if (found.empty() || length_of(walk) == length_of(found.front())) found.push_back(walk);
      break;
    }
  }
  return found;
}

Walk Detours::by_search(Chip from, Chip to) const {
  Tree& tree = trees_[from];
  std::call_once(tree.searched, [&] { tree.arrival = search_from(grid_, from); });
  if (tree.arrival[to] == unreached) throw NoRoute();
  Walk walk;
  for (Chip chip = to; chip != from; chip = grid_.neighbour(chip, opposite(tree.arrival[chip]))) {
    prepend_step(tree.arrival[chip], walk);
  }
  return walk;
}

}  // namespace podsim
