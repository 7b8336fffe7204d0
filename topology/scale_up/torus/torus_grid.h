// The links that one torus really has, as a table, and walks along them.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "topology/fault.h"
#include "topology/lattice.h"
#include "topology/link.h"

namespace podsim {

inline constexpr Chip no_chip = std::numeric_limits<Chip>::max();

struct Leg {
  Direction direction;
  std::uint32_t steps;
};

using Walk = boost::container::small_vector<Leg, max_axes + 1>;

/// With the axes in order.
inline Walk walk_of(const Offset& way) {
  Walk walk;
  for (int axis = 0; axis < max_axes; ++axis) {
    if (way[axis] != 0) {
      walk.push_back({direction_of(axis, way[axis] < 0), static_cast<std::uint32_t>(std::abs(way[axis]))});
    }
  }
  return walk;
}

inline std::uint32_t length_of(const Walk& walk) {
  std::uint32_t length = 0;
  for (const Leg& leg : walk) length += leg.steps;
  return length;
}

class TorusGrid {
 public:
  struct Exit {
    Chip chip;
    Direction direction;
  };

  TorusGrid(Lattice lattice, std::span<const ChipLink> dead_links);

  const Lattice& lattice() const { return lattice_; }

  /// Both ends of each dead link.
  const std::vector<Exit>& dead_ends() const { return dead_ends_; }

  /// no_chip where there is no live link. A dead one keeps its port.
  Chip neighbour(Chip chip, Direction direction) const { return sockets_[chip].neighbour[direction]; }
  std::uint32_t port(Chip chip, Direction direction) const { return sockets_[chip].port[direction]; }

  /// How many steps of the walk can be taken before a link is missing.
  std::uint32_t steps_possible(Chip from, const Walk& walk) const;
  bool is_intact(Chip from, const Walk& walk) const { return steps_possible(from, walk) == length_of(walk); }

  /// Calls `visit(chip, direction)` for each step of an intact walk.
  template <typename Visit>
  void follow(Chip chip, const Walk& walk, const Visit& visit) const {
    for (const Leg& leg : walk) {
      for (std::uint32_t step = 0; step < leg.steps; ++step) {
        visit(chip, leg.direction);
        chip = neighbour(chip, leg.direction);
      }
    }
  }

 private:
  struct Sockets {
    std::array<Chip, directions> neighbour;
    std::array<std::uint8_t, directions> port;
  };

  Lattice lattice_;
  std::vector<Sockets> sockets_;
  std::vector<Exit> dead_ends_;
};

}  // namespace podsim
