// The geometry of one torus, without its links and rates.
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

/// One of the two directions along an axis: twice the axis, plus one if the coordinate decreases.
using Direction = std::uint32_t;
inline constexpr Direction directions = 2 * max_axes;
constexpr Direction direction_of(int axis, bool down) { return 2 * axis + (down ? 1 : 0); }
constexpr int axis_of(Direction direction) { return static_cast<int>(direction / 2); }
constexpr Direction opposite(Direction direction) { return direction ^ 1U; }

/// The equally short displacements between two chips. A regular torus has at most 16, and a twisted one 12.
using Displacements = boost::container::static_vector<Offset, 16>;

/// Returns whether a shape allows a twist: its sides are k, k, 2k or k, 2k, 2k in some order.
bool has_twist(const Shape& shape);

/// The chips of one torus as points, with the arithmetic of moving between them.
class Lattice {
 public:
  /// Whether each axis wraps round. An axis of fewer than three chips never does.
  using Wraps = std::array<bool, max_axes>;

  Lattice(Shape shape, Wraps wraps, bool twisted);

  const Shape& shape() const { return shape_; }
  int axes() const { return static_cast<int>(shape_.size()); }
  std::uint32_t side(int axis) const { return shape_[axis]; }
  std::uint32_t chips() const { return chips_; }
  bool wraps(int axis) const { return wraps_.at(axis); }
  bool twisted() const { return twist_ != 0; }

  /// Returns the axes that have links: those longer than one chip.
  std::vector<int> linked_axes() const;

  /// Returns whether the torus looks the same from every chip, as it does if every axis with links wraps.
  bool uniform() const;

  Offset position(std::uint32_t chip) const;

  /// Returns the chip at any point, inside the box or not.
  std::uint32_t chip_at(Offset point) const;

  /// These two return the chip that is reached from `chip`.
  std::uint32_t shift(std::uint32_t chip, const Offset& displacement) const;
  std::uint32_t step(std::uint32_t chip, Direction direction) const;
  bool has_link(std::uint32_t chip, Direction direction) const;

  /// Returns every shortest displacement between two chips, in an order that depends only on their difference.
  Displacements shortest(std::uint32_t from, std::uint32_t to) const;

  bool operator==(const Lattice&) const = default;

 private:
  bool is_short(int axis) const { return twist_ != 0 && side(axis) == static_cast<std::uint32_t>(twist_); }
  /// Returns the point inside the box that is the same chip.
  Offset into_box(Offset point) const;
  void add_if_shortest(Offset displacement, Displacements& found) const;

  Shape shape_;
  Wraps wraps_;
  std::uint32_t chips_;
  std::int32_t twist_;  // the short side k of a twisted torus, or 0
};

/// Returns the number of hops in a displacement.
std::uint32_t length_of(const Offset& displacement);

}  // namespace podsim
