// The geometry of one torus, apart from links and rates.
//
// Chips are the points of a box, and adding displacements makes them a group: leaving the box on one side enters it on
// the other. Under a twist, wrapping round a short side (k) also adds k to each long coordinate (2k). An open axis
// lacks the link that wraps, so routes never take it, but its arithmetic is the same.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "topology/shape.h"

namespace podsim {

/// A position or a displacement; unused axes are zero.
using Offset = std::array<std::int32_t, max_axes>;

/// Twice the axis, plus one for the way down.
using Direction = std::uint32_t;
inline constexpr Direction directions = 2 * max_axes;
constexpr Direction direction_of(int axis, bool down) { return 2 * axis + (down ? 1 : 0); }
constexpr int axis_of(Direction direction) { return static_cast<int>(direction / 2); }
constexpr Direction opposite(Direction direction) { return direction ^ 1U; }

/// Regular tori have at most 16 ties, and twisted ones 12.
using Displacements = boost::container::static_vector<Offset, 16>;

/// Whether the sides are k, k, 2k or k, 2k, 2k in some order.
bool has_twist(const Shape& shape);

class Lattice {
 public:
  using Wraps = std::array<bool, max_axes>;

  Lattice(Shape shape, Wraps wraps, bool twisted);

  const Shape& shape() const { return shape_; }
  int axes() const { return static_cast<int>(shape_.size()); }
  std::uint32_t side(int axis) const { return shape_[axis]; }
  std::uint32_t chips() const { return chips_; }
  bool wraps(int axis) const { return wraps_.at(axis); }
  bool twisted() const { return twist_ != 0; }

  /// The axes that have links: those longer than one chip.
  std::vector<int> linked_axes() const;

  /// Whether it looks the same from every chip.
  bool uniform() const;

  Offset position(std::uint32_t chip) const;

  /// The chip at any point, inside the box or not.
  std::uint32_t chip_at(Offset point) const;

  std::uint32_t shift(std::uint32_t chip, const Offset& displacement) const;
  std::uint32_t step(std::uint32_t chip, Direction direction) const;
  bool has_link(std::uint32_t chip, Direction direction) const;

  /// Every shortest displacement between two chips, in an order that depends only on their difference.
  Displacements shortest(std::uint32_t from, std::uint32_t to) const;

  bool operator==(const Lattice&) const = default;

 private:
  bool is_short(int axis) const { return twist_ != 0 && side(axis) == static_cast<std::uint32_t>(twist_); }
  Offset into_box(Offset point) const;
  void add_shortest_ways(Offset way, Displacements& found) const;

  Shape shape_;
  Wraps wraps_;
  std::uint32_t chips_;
  std::int32_t twist_;  // k, or 0
};

std::uint32_t length_of(const Offset& displacement);

}  // namespace podsim
