// A table of the live links of one torus, and walks along those links.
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

/// A straight part of a route.
struct Leg {
  Direction direction;
  std::uint32_t steps;

  bool operator==(const Leg&) const = default;
};

/// A route, as the legs to follow from its source.
using Walk = boost::container::small_vector<Leg, max_axes + 1>;

/// Returns the dimension-order walk for a displacement, which takes the axes in order.
inline Walk walk_of(const Offset& displacement) {
  Walk walk;
  for (int axis = 0; axis < max_axes; ++axis) {
    if (displacement[axis] != 0) {
      walk.push_back(
          {direction_of(axis, displacement[axis] < 0), static_cast<std::uint32_t>(std::abs(displacement[axis]))});
    }
  }
  return walk;
}

/// Returns the number of hops in a walk.
inline std::uint32_t length_of(const Walk& walk) {
  std::uint32_t length = 0;
  for (const Leg& leg : walk) length += leg.steps;
  return length;
}

/// The connections that leave each chip in each direction.
using ExitLoads = std::vector<std::array<double, directions>>;

/// The neighbour and the port of each chip in each direction. Chips are numbered within the torus.
class TorusGrid {
 public:
  /// The link that leaves a chip in one direction.
  struct Exit {
    Chip chip;
    Direction direction;
  };

  TorusGrid(Lattice lattice, std::span<const ChipLink> dead_links);

  const Lattice& lattice() const { return lattice_; }

  /// Returns both directions of each dead link.
  const std::vector<Exit>& dead_exits() const { return dead_exits_; }

  /// The neighbour is no_chip where there is no live link. A dead link keeps its port.
  Chip neighbour(Chip chip, Direction direction) const { return ports_[chip].neighbour[direction]; }
  std::uint32_t port(Chip chip, Direction direction) const { return ports_[chip].port[direction]; }

  /// Returns how many steps of the walk can be taken before a link is missing.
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
  /// The row of the table for one chip, indexed by direction.
  struct Ports {
    std::array<Chip, directions> neighbour;
    std::array<std::uint8_t, directions> port;
  };

  Lattice lattice_;
  std::vector<Ports> ports_;
  std::vector<Exit> dead_exits_;
};

}  // namespace podsim
