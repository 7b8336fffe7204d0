#include "topology/scale_up/torus/optimised_routes.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <limits>
#include <utility>

#include "core/hash.h"
#include "topology/scale_up/torus/torus_detours.h"

namespace podsim {
namespace {

/// The search may move every broken route, and a sample of about this many intact ones.
constexpr double most_intact_routes = 16'384;
/// The search makes up to `most_passes` over its routes, and fewer where that would be over `most_visits` in all.
constexpr std::size_t most_passes = 16;
constexpr std::size_t most_visits = 200'000;
/// A link's price is its relative load, squared this many times.
constexpr int price_squarings = 5;
/// A route leaves its usual walk only for one that is cheaper by this factor, so that few routes move.
constexpr double move_penalty = 1.02;

/// Returns how many chips thick the layers of may_optimise are.
std::int32_t layer_thickness(const Lattice& torus, const Lattice& cube) {
  return static_cast<std::int32_t>(torus.shape().back() % (2 * cube.side(0)) == 0 ? cube.side(0) : 1);
}

/// Returns the part of a displacement that lies along those axes.
Offset along(AxisSet axes, Offset displacement) {
  for (int axis = 0; axis < max_axes; ++axis) displacement[axis] = axes[axis] ? displacement[axis] : 0;
  return displacement;
}

/// Returns the dimension-order walk of `first`, followed by that of the rest of `whole`.
Walk walk_in_two_parts(const Offset& first, Offset whole) {
  Walk walk = walk_of(first);
  std::ranges::transform(whole, first, whole.begin(), std::minus());
  for (const Leg& leg : walk_of(whole)) {
    if (walk.empty() || walk.back().direction != leg.direction) walk.push_back({leg.direction, 0});
    walk.back().steps += leg.steps;
  }
  return walk;
}

/// A walk that a route may take, with the factor by which its price is raised.
struct CandidateWalk {
  Walk walk;
  double penalty = 1;
};

/// Appends the walks of a displacement that take some whole axes first, or one step first, or one step last.
void add_candidates(const Offset& displacement, int axes, AxisSet first_axes, std::vector<CandidateWalk>& candidates) {
  const Walk usual = walk_with_first(first_axes, displacement);
  const auto add = [&](const Offset& first) {
    const Walk walk = walk_in_two_parts(first, displacement);
    if (std::ranges::find(candidates, walk, &CandidateWalk::walk) != candidates.end()) return;
    candidates.push_back({walk, walk == usual ? 1 : move_penalty});
  };
  for (std::uint32_t subset = 0; subset < 1U << axes; ++subset) add(along(subset, displacement));
  for (int axis = 0; axis < axes; ++axis) {
    Offset step{};
    step[axis] = std::clamp(displacement[axis], -1, 1);
    add(step);
    Offset all_but_step = displacement;
    all_but_step[axis] -= step[axis];
    add(all_but_step);
  }
}

class RouteSearch {
 public:
  RouteSearch(const TorusGrid& torus, const TorusGrid& cube, const AxisRates& rates)
      : torus_(torus.lattice()),
        detours_(torus),
        cube_(cube),
        whole_cube_(cube.lattice(), {}),
        candidates_(torus_.chips()),
        loads_(cube.lattice().chips()),
        plain_{.loads = loads_},
        prices_(loads_) {
    for (int axis = 0; axis < torus_.axes(); ++axis) {
      slowness_[axis] = rates[0].bytes_per_second / rates[axis].bytes_per_second;
    }
    for (const TorusGrid::Exit dead : cube.dead_exits()) first_axes_.set(axis_of(dead.direction));
    for (Chip difference = 1; difference < torus_.chips(); ++difference) add_routes(difference);
    std::ranges::sort(movable_, {}, &Movable::turn);
  }

  OptimisedRoutes run() && {
    plain_busiest_ = busiest(plain_.loads);
    for (Chip chip = 0; chip < loads_.size(); ++chip) {
      for (Direction direction = 0; direction < directions; ++direction) update_price(chip, direction);
    }
    const std::size_t passes = std::clamp<std::size_t>(most_visits / (movable_.size() + 1), 2, most_passes);
    for (std::size_t pass = 0; pass < passes; ++pass) {
      for (Movable& movable : movable_) move_to_cheapest(movable);
    }
    const double least_busiest = busiest(loads_);
    if (least_busiest > plain_busiest_ * (1 - 1e-9)) return std::move(plain_);
    for (Movable& movable : movable_) move_back_if_room(movable.route, least_busiest);

    OptimisedRoutes result{first_axes_, {}, std::move(loads_), longest_};
    for (Movable& movable : movable_) {
      OptimisedRoute& route = movable.route;
      if (route.walk != walk_with_first(first_axes_, route.displacement)) result.moved.push_back(std::move(route));
    }
    return result;
  }

 private:
  /// A route that the search may move.
  struct Movable {
    OptimisedRoute route;
    Chip difference;     // the chip that the displacement reaches from chip 0
    std::uint64_t turn;  // a hash, which shuffles the routes
  };

  /// Adds the loads of the routes from each chip of the cube to the chip that is `difference` away.
  void add_routes(Chip difference) {
    const Displacements ties = torus_.shortest(0, difference);
    const double share = 1 / static_cast<double>(ties.size());
    const double layers = static_cast<double>(torus_.shape().back()) / layer_thickness(torus_, cube_.lattice());
    const double sampled = most_intact_routes * share * layers / cube_.lattice().chips() / torus_.chips();
    for (const Offset& displacement : ties) {
      const Walks in_order{walk_of(displacement)};
      const Walks usual{walk_with_first(first_axes_, displacement)};
      for (Chip source = 0; source < loads_.size(); ++source) {
        const Walks plain = cube_.is_intact(source, in_order.front())
                                ? in_order
                                : detours_.walks(torus_.chip_at(cube_.lattice().position(source)), displacement);
        add_walks(source, plain, share, plain_.loads, plain_.longest);
        const bool is_free = may_optimise(torus_, cube_.lattice(), source, displacement);
        const bool is_intact = is_free && cube_.is_intact(source, usual.front());
        const std::uint64_t turn = mix(++routes_seen_);
        const bool is_sampled = !is_intact || static_cast<double>(mix(turn)) * 0x1p-64 < sampled;
        const bool is_movable = is_free && is_sampled && has_intact_candidate(source, difference, ties);
        if (is_movable) movable_.push_back({{source, displacement, share, usual.front()}, difference, turn});
        add_walks(source, is_intact || is_movable ? usual : plain, share, loads_, longest_);
      }
    }
  }

  void add_walks(Chip source, const Walks& walks, double share, ExitLoads& loads, std::uint32_t& longest) const {
    const double each = share / static_cast<double>(walks.size());
    for (const Walk& walk : walks) {
      whole_cube_.follow(source, walk, [&](Chip chip, Direction direction) { loads[chip][direction] += each; });
    }
    longest = std::max(longest, length_of(walks.front()));
  }

  /// Lists the difference's candidates, if this is its first route.
  bool has_intact_candidate(Chip source, Chip difference, const Displacements& ties) {
    std::vector<CandidateWalk>& candidates = candidates_[difference];
    if (candidates.empty()) {
      for (const Offset& displacement : ties) add_candidates(displacement, torus_.axes(), first_axes_, candidates);
    }
    return std::ranges::any_of(candidates, [&](const CandidateWalk& one) { return cube_.is_intact(source, one.walk); });
  }

  /// Returns the load of the link that takes longest, as a load on a link of the first axis.
  double busiest(const ExitLoads& loads) const {
    double most = 0;
    for (const auto& exits : loads) {
      for (Direction direction = 0; direction < directions; ++direction) {
        most = std::max(most, exits[direction] * slowness_[axis_of(direction)]);
      }
    }
    return most;
  }

  void update_price(Chip chip, Direction direction) {
    const double slowness = slowness_[axis_of(direction)];
    double price = loads_[chip][direction] * slowness / plain_busiest_;
    for (int squaring = 0; squaring < price_squarings; ++squaring) price *= price;
    prices_[chip][direction] = cube_.neighbour(chip, direction) == no_chip ? dead_price : price * slowness;
  }

  void add_load(const OptimisedRoute& route, double connections) {
    whole_cube_.follow(route.source, route.walk, [&](Chip chip, Direction direction) {
      loads_[chip][direction] += connections;
      update_price(chip, direction);
    });
  }

  void move_to_cheapest(Movable& movable) {
    OptimisedRoute& route = movable.route;
    add_load(route, -route.share);
    double least = dead_price;
    for (const CandidateWalk& candidate : candidates_[movable.difference]) {
      double price = 0;
      whole_cube_.follow(route.source, candidate.walk,
                         [&](Chip chip, Direction direction) { price += prices_[chip][direction]; });
      price *= candidate.penalty;
      // The margin keeps rounding from deciding between equal prices.
      if (price >= least * (1 - 1e-9)) continue;
      least = price;
      route.walk = candidate.walk;
    }
    add_load(route, route.share);
  }

  /// Undoes a move that was not needed: the usual walk is intact, and takes no link past `limit`.
  void move_back_if_room(OptimisedRoute& route, double limit) {
    const Walk usual = walk_with_first(first_axes_, route.displacement);
    if (route.walk == usual || !cube_.is_intact(route.source, usual)) return;
    add_load(route, -route.share);
    const Walk moved = std::exchange(route.walk, usual);
    add_load(route, route.share);
    bool has_room = true;
    cube_.follow(route.source, usual, [&](Chip chip, Direction direction) {
      has_room = has_room && loads_[chip][direction] * slowness_[axis_of(direction)] <= limit;
    });
    if (has_room) return;
    add_load(route, -route.share);
    route.walk = moved;
    add_load(route, route.share);
  }

  static constexpr double dead_price = std::numeric_limits<double>::infinity();

  const Lattice& torus_;
  Detours detours_;
  const TorusGrid& cube_;
  TorusGrid whole_cube_;                                // the cube without its dead links
  std::array<double, max_axes> slowness_{};             // the first axis's rate over that of each axis
  std::vector<std::vector<CandidateWalk>> candidates_;  // indexed by difference
  AxisSet first_axes_;
  std::vector<Movable> movable_;
  std::uint64_t routes_seen_ = 0;
  ExitLoads loads_;
  std::uint32_t longest_ = 0;
  OptimisedRoutes plain_;  // what plain detours give
  double plain_busiest_ = 0;
  ExitLoads prices_;
};

}  // namespace

bool may_optimise(const Lattice& torus, const Lattice& cube, Chip source, const Offset& displacement) {
  const int last = torus.axes() - 1;
  const std::int32_t thickness = layer_thickness(torus, cube);
  const std::int32_t layers = static_cast<std::int32_t>(torus.side(last)) / thickness;
  // Most displacements are too short to reach the opposite layer, from any source.
  if (!torus.twisted() && std::abs(displacement[last]) <= (layers / 2 - 1) * thickness) return false;
  const Offset from = cube.position(source);
  Offset to = from;
  std::ranges::transform(to, displacement, to.begin(), std::plus());
  to = torus.position(torus.chip_at(to));
  for (int axis = 0; axis < last; ++axis) {
    if (to[axis] == from[axis]) return false;
  }
  const std::int32_t apart = std::abs(to[last] / thickness - from[last] / thickness);
  if (std::min(apart, layers - apart) != layers / 2) return false;
  // A ring in rank order goes from one layer to the next between a cube's last chip and another's first.
  const Chip destination = cube.chip_at(to);
  return std::min(source, destination) != 0 || std::max(source, destination) != cube.chips() - 1;
}

Walk walk_with_first(AxisSet first, const Offset& displacement) {
  return walk_in_two_parts(along(first, displacement), displacement);
}

OptimisedRoutes optimise_routes(const TorusGrid& torus, const TorusGrid& cube, const AxisRates& rates) {
  return RouteSearch(torus, cube, rates).run();
}

}  // namespace podsim
