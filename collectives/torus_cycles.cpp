// Disjoint cycles are found by local search. Each axis's links start as one colour, a set of many short rings. Where
// a unit square has one colour on two opposite sides and another on the other two, swapping them keeps two links of
// each colour at every chip, and can join two rings into one:
//
//     r --A-- s          r --B-- s
//     B       B    ->    A       A
//     p --A-- q          p --B-- q
#include "collectives/torus_cycles.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/hash.h"

namespace podsim {
namespace {

/// The corners of a unit square of the torus, named as in the drawing above.
struct Square {
  Chip p;
  Chip q;
  Chip r;
  Chip s;

  Square mirrored() const { return {q, p, s, r}; }
  Square transposed() const { return {p, r, q, s}; }
};

/// The links of one colour: directed rings that together cover every chip once.
class Colour {
 public:
  Colour(const Lattice& torus, int axis) : next_(torus.chips()), previous_(torus.chips()), ring_(torus.chips()) {
    for (Chip chip = 0; chip < torus.chips(); ++chip) link(chip, torus.step(chip, direction_of(axis, false)));
    for (Chip chip = 0; chip < torus.chips(); ++chip) {
      if (ring_[chip] == 0) label_new_ring(chip);
    }
  }

  int rings() const { return rings_; }
  Chip next(Chip chip) const { return next_[chip]; }
  bool has(Chip one, Chip other) const { return next_[one] == other || previous_[one] == other; }

  /// The change in the number of rings from trading p-q and r-s for p-r and q-s.
  int effect(const Square& square) const {
    if (ring_[square.p] != ring_[square.r]) return -1;
    return (next_[square.p] == square.q) == (next_[square.r] == square.s) ? 0 : 1;
  }

  /// Replaces the links p-q and r-s with p-r and q-s.
  void trade(Square square) {
    const int change = effect(square);
    if (change < 0) adopt_smaller_ring(square);
    if (next_[square.p] != square.q) square = square.mirrored();
    if (change == 0) {
      reverse(square.q, square.r);
      link(square.q, square.s);
    } else {
      link(square.s, square.q);
    }
    link(square.p, square.r);
    if (change > 0) {
      label_new_ring(square.q);
      sizes_[ring_[square.p]] -= sizes_.back();
    }
  }

 private:
  void link(Chip from, Chip to) {
    next_[from] = to;
    previous_[to] = from;
  }

  void reverse(Chip first, Chip last) {
    for (Chip chip = first;; chip = previous_[chip]) {
      std::swap(next_[chip], previous_[chip]);
      if (chip == last) return;
    }
  }

  void label(Chip start, std::uint32_t ring) {
    for (Chip chip = start; ring_[chip] != ring; chip = next_[chip]) {
      ring_[chip] = ring;
      ++sizes_[ring];
    }
  }

  void label_new_ring(Chip start) {
    sizes_.push_back(0);
    label(start, static_cast<std::uint32_t>(sizes_.size() - 1));
    ++rings_;
  }

  /// Gives the smaller ring the larger one's label, and the direction that lets the two be spliced.
  void adopt_smaller_ring(const Square& square) {
    const bool p_is_smaller = sizes_[ring_[square.p]] < sizes_[ring_[square.r]];
    const Chip smaller = p_is_smaller ? square.p : square.r;
    if ((next_[square.p] == square.q) == (next_[square.r] == square.s)) reverse(smaller, previous_[smaller]);
    label(smaller, ring_[p_is_smaller ? square.r : square.p]);
    --rings_;
  }

  std::vector<Chip> next_;
  std::vector<Chip> previous_;
  std::vector<std::uint32_t> ring_;      // by chip: the label of its ring
  std::vector<std::uint32_t> sizes_{0};  // by label; 0 labels nothing
  int rings_ = 0;
};

/// The local search, which swaps colours until each colour is a single ring.
class Search {
 public:
  explicit Search(const Lattice& torus) {
    const std::vector<int> axes = torus.linked_axes();
    for (std::size_t one = 0; one < axes.size(); ++one) {
      colours_.emplace_back(torus, axes[one]);
      for (std::size_t other = 0; other < one; ++other) {
        for (Chip p = 0; p < torus.chips(); ++p) {
          const Chip r = colours_[other].next(p);
          squares_.push_back({p, colours_[one].next(p), r, colours_[one].next(r)});
        }
      }
    }
  }

  /// Takes every swap that lowers the number of rings, and when none does, a few others at random. Returns whether each
  /// colour has become one ring.
  bool run() {
    constexpr int most_perturbations = 2000;
    for (int perturbation = 0; perturbation < most_perturbations; ++perturbation) {
      while (sweep(-2) || sweep(-1)) {
      }
      if (std::ranges::all_of(colours_, [](const Colour& colour) { return colour.rings() == 1; })) return true;
      for (int swaps = 0, tries = 0; swaps < 8 && tries < 1000; ++tries) {
        swaps += try_swap(squares_[mix(++draws_) % squares_.size()], perturbation % 4 == 3 ? 2 : 0) ? 1 : 0;
      }
    }
    return false;
  }

  std::vector<std::vector<Chip>> cycles() const {
    std::vector<std::vector<Chip>> cycles;
    for (const Colour& colour : colours_) {
      std::vector<Chip>& cycle = cycles.emplace_back(1, 0);
      while (colour.next(cycle.back()) != 0) cycle.push_back(colour.next(cycle.back()));
    }
    return cycles;
  }

 private:
  Colour* colour_of_both_sides(const Square& square) {
    const auto found =
        std::ranges::find_if(colours_, [&](const Colour& colour) { return colour.has(square.p, square.q); });
    return found->has(square.r, square.s) ? &*found : nullptr;
  }

  bool try_swap(const Square& square, int worst_change) {
    Colour* one = colour_of_both_sides(square);
    Colour* other = colour_of_both_sides(square.transposed());
    if (one == nullptr || other == nullptr || one == other) return false;
    if (one->effect(square) + other->effect(square.transposed()) > worst_change) return false;
    one->trade(square);
    other->trade(square.transposed());
    return true;
  }

  bool sweep(int worst_change) {
    bool swapped = false;
    for (const Square& square : squares_) swapped |= try_swap(square, worst_change);
    return swapped;
  }

  std::vector<Colour> colours_;
  std::vector<Square> squares_;
  std::uint64_t draws_ = 0;
};

/// A path through every position of the axes other than `left_out`, each a neighbour of the one before.
std::vector<Offset> snake(const Lattice& torus, int left_out) {
  std::vector<Offset> path(1);
  for (const int axis : torus.linked_axes()) {
    if (axis == left_out) continue;
    std::vector<Offset> layer = std::exchange(path, {});
    for (std::uint32_t level = 0; level < torus.side(axis); ++level) {
      for (Offset& point : layer) point[axis] = static_cast<std::int32_t>(level);
      path.insert(path.end(), layer.begin(), layer.end());
      std::ranges::reverse(layer);
    }
  }
  return path;
}

/// A cycle shaped like a comb. It goes to and fro along the snake of the other axes, level by level of an even axis,
/// and returns down the first column.
std::vector<Chip> comb(const Lattice& torus) {
  const std::vector<int> axes = torus.linked_axes();
  const auto even = std::ranges::find_if(axes, [&](int axis) { return torus.side(axis) % 2 == 0; });
  const int spine = even == axes.end() ? axes.front() : *even;
  std::vector<Offset> row = snake(torus, spine);
  std::vector<Chip> cycle;
  const auto visit = [&](Offset point, std::uint32_t level) {
    point[spine] = static_cast<std::int32_t>(level);
    cycle.push_back(torus.chip_at(point));
  };
  row.erase(row.begin());
  for (std::uint32_t level = 0; level < torus.side(spine); ++level) {
    for (const Offset& point : row) visit(point, level);
    std::ranges::reverse(row);
  }
  for (std::uint32_t level = torus.side(spine); level-- > 0;) visit({}, level);
  return cycle;
}

}  // namespace

std::vector<std::vector<Chip>> torus_cycles(const Lattice& torus) {
  if (torus.chips() == 1) return {{0}};
  if (torus.uniform()) {
    Search search(torus);
    if (search.run()) return search.cycles();
  }
  return {comb(torus)};
}

}  // namespace podsim
