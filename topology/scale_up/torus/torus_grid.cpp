#include "topology/scale_up/torus/torus_grid.h"

#include <utility>

namespace podsim {

TorusGrid::TorusGrid(Lattice lattice, std::span<const ChipLink> dead_links)
    : lattice_(std::move(lattice)), ports_(lattice_.chips()) {
  for (Chip chip = 0; chip < lattice_.chips(); ++chip) {
    for (Direction direction = 0; direction < directions; ++direction) {
      ports_[chip].neighbour[direction] = lattice_.has_link(chip, direction) ? lattice_.step(chip, direction) : no_chip;
    }
  }
  for (Ports& ports : ports_) {
    std::uint8_t port = 0;
    for (Direction direction = 0; direction < directions; ++direction) {
      ports.port[direction] = ports.neighbour[direction] == no_chip ? 0 : port++;
    }
  }
  for (const ChipLink& link : dead_links) {
    const Direction direction = direction_between(lattice_, link);
    for (const Exit end : {Exit{link.one, direction}, Exit{link.other, opposite(direction)}}) {
      if (std::exchange(ports_[end.chip].neighbour[end.direction], no_chip) != no_chip) dead_exits_.push_back(end);
    }
  }
}

std::uint32_t TorusGrid::steps_possible(Chip from, const Walk& walk) const {
  std::uint32_t taken = 0;
  for (const Leg& leg : walk) {
    for (std::uint32_t step = 0; step < leg.steps; ++step, ++taken) {
      from = neighbour(from, leg.direction);
      if (from == no_chip) return taken;
    }
  }
  return taken;
}

}  // namespace podsim
