#include "topology/lattice.h"

#include <algorithm>
#include <cstdlib>

#include "core/error.h"

namespace podsim {
namespace {

std::int32_t modulo(std::int32_t value, std::int32_t side) {
  const std::int32_t rest = value % side;
  return rest < 0 ? rest + side : rest;
}

}  // namespace

bool has_twist(const Shape& shape) {
  if (shape.size() != 3) return false;
  const std::uint32_t k = std::ranges::min(shape);
  return std::ranges::max(shape) == 2 * k &&
         std::ranges::all_of(shape, [k](std::uint32_t side) { return side == k || side == 2 * k; });
}

std::uint32_t length_of(const Offset& displacement) {
  std::uint32_t length = 0;
  for (const std::int32_t steps : displacement) length += std::abs(steps);
  return length;
}

Lattice::Lattice(Shape shape, Wraps wraps, bool twisted)
    : shape_(std::move(shape)),
      wraps_(wraps),
      chips_(chips_in(shape_)),
      twist_(twisted ? static_cast<std::int32_t>(std::ranges::min(shape_)) : 0) {
  for (int axis = 0; axis < max_axes; ++axis) wraps_.at(axis) = axis < axes() && wraps_.at(axis) && side(axis) > 2;
  ensure(!twisted || (has_twist(shape_) && uniform() && twist_ > 2), "this torus cannot be twisted");
}

std::vector<int> Lattice::linked_axes() const {
  std::vector<int> linked;
  for (int axis = 0; axis < axes(); ++axis) {
    if (side(axis) > 1) linked.push_back(axis);
  }
  return linked;
}

bool Lattice::uniform() const {
  return std::ranges::all_of(linked_axes(), [this](int axis) { return wraps(axis); });
}

Offset Lattice::position(std::uint32_t chip) const {
  Offset point{};
  for (int axis = 0; axis < axes(); ++axis) {
    point[axis] = static_cast<std::int32_t>(chip % side(axis));
    chip /= side(axis);
  }
  return point;
}

Offset Lattice::into_box(Offset point) const {
  std::int32_t carried = 0;
  for (int axis = 0; axis < axes(); ++axis) {
    if (is_short(axis)) carried += point[axis] - modulo(point[axis], twist_);
  }
  for (int axis = 0; axis < axes(); ++axis) {
    point[axis] = modulo(point[axis] + (is_short(axis) ? 0 : carried), static_cast<std::int32_t>(side(axis)));
  }
  return point;
}

std::uint32_t Lattice::chip_at(Offset point) const {
  point = into_box(point);
  std::uint32_t chip = 0;
  for (int axis = axes() - 1; axis >= 0; --axis) chip = chip * side(axis) + point[axis];
  return chip;
}

std::uint32_t Lattice::shift(std::uint32_t chip, const Offset& displacement) const {
  Offset point = position(chip);
  for (int axis = 0; axis < axes(); ++axis) point[axis] += displacement[axis];
  return chip_at(point);
}

std::uint32_t Lattice::step(std::uint32_t chip, Direction direction) const {
  Offset displacement{};
  displacement[axis_of(direction)] = direction % 2 == 0 ? 1 : -1;
  return shift(chip, displacement);
}

bool Lattice::has_link(std::uint32_t chip, Direction direction) const {
  const int axis = axis_of(direction);
  if (axis >= axes()) return false;
  const std::uint32_t end = direction % 2 == 0 ? side(axis) - 1 : 0;
  return wraps(axis) || static_cast<std::uint32_t>(position(chip)[axis]) != end;
}

/// Takes the shorter way round each axis that wraps onto itself, or both ways on a tie, and keeps the best in `found`.
void Lattice::add_if_shortest(Offset displacement, Displacements& found) const {
  Displacements ties{displacement};
  for (int axis = 0; axis < axes(); ++axis) {
    if (!wraps(axis) || is_short(axis)) continue;
    const auto length = static_cast<std::int32_t>(side(axis));
    const std::int32_t up = modulo(displacement[axis], length);
    for (std::size_t index = 0, count = ties.size(); index < count; ++index) {
      ties[index][axis] = 2 * up <= length ? up : up - length;
      if (2 * up != length) continue;
      ties.push_back(ties[index]);
      ties.back()[axis] = -up;
    }
  }
  if (!found.empty() && length_of(ties.front()) > length_of(found.front())) return;
  if (!found.empty() && length_of(ties.front()) < length_of(found.front())) found.clear();
  found.insert(found.end(), ties.begin(), ties.end());
}

Displacements Lattice::shortest(std::uint32_t from, std::uint32_t to) const {
  Offset difference = position(to);
  const Offset origin = position(from);
  for (int axis = 0; axis < axes(); ++axis) difference[axis] -= origin[axis];

  Displacements found;
  if (!twisted()) {
    add_if_shortest(difference, found);
    return found;
  }
  // A short axis may be crossed directly, or through the twist in either direction.
  difference = into_box(difference);
  const auto short_axes = std::ranges::count(shape_, static_cast<std::uint32_t>(twist_));
  for (int choice = 0; choice < (short_axes == 1 ? 3 : 9); ++choice) {
    Offset displacement = difference;
    std::int32_t carried = 0;
    for (int axis = 0, rest = choice; axis < axes(); ++axis) {
      if (!is_short(axis)) continue;
      displacement[axis] += (rest % 3 - 1) * twist_;
      carried += (rest % 3 - 1) * twist_;
      rest /= 3;
    }
    for (int axis = 0; axis < axes(); ++axis) displacement[axis] += is_short(axis) ? 0 : carried;
    add_if_shortest(displacement, found);
  }
  return found;
}

}  // namespace podsim
