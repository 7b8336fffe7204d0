#include "topology/scale_up/torus/torus_exchange.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace podsim {
namespace {

/// Calls `visit(displacement, share)` for each shortest displacement from chip 0 to every other.
template <typename Visit>
void for_each_displacement(const Lattice& torus, const Visit& visit) {
  for (Chip chip = 1; chip < torus.chips(); ++chip) {
    const Displacements ties = torus.shortest(0, chip);
    for (const Offset& displacement : ties) visit(displacement, 1 / static_cast<double>(ties.size()));
  }
}

/// Round a ring, each link carries as many connections as one chip's routes take steps that way.
struct RingLoads {
  std::array<double, directions> steps{};
  std::uint32_t diameter = 0;

  explicit RingLoads(const Lattice& torus) {
    for_each_displacement(torus, [&](const Offset& displacement, double share) {
      diameter = std::max(diameter, length_of(displacement));
      for (const Leg& leg : walk_of(displacement)) steps[leg.direction] += leg.steps * share;
    });
  }
};

/// Returns the connections over a link of an open axis: from the chips behind it on its line to all chips beyond it.
double across_line(const Lattice& torus, Chip chip, Direction direction) {
  const double side = torus.side(axis_of(direction));
  const double before = torus.position(chip)[axis_of(direction)] + (direction % 2 == 0 ? 1 : 0);
  return before * (side - before) * torus.chips() / side;
}

/// Calls `visit(source)` for each chip from which the first dead link on `walk` is `dead`.
template <typename Visit>
void for_each_source(const TorusGrid& grid, const TorusGrid& healthy, const Offset& displacement, const Walk& walk,
                     TorusGrid::Exit dead, const Visit& visit) {
  const int axis = axis_of(dead.direction);
  if (displacement[axis] == 0 || direction_of(axis, displacement[axis] < 0) != dead.direction) return;
  Offset back{};
  for (int earlier = 0; earlier < axis; ++earlier) back[earlier] = -displacement[earlier];
  Chip source = grid.lattice().shift(dead.chip, back);
  for (std::uint32_t step = 0; std::cmp_less(step, std::abs(displacement[axis])); ++step) {
    if (grid.steps_possible(source, walk) == length_of(back) + step) visit(source);
    source = healthy.neighbour(source, opposite(dead.direction));
  }
}

/// Splits a share among the walks, and returns their length.
std::uint32_t add_walks(const TorusGrid& grid, Chip from, const Walks& walks, double share, ExitLoads& loads) {
  const double each = share / static_cast<double>(walks.size());
  for (const Walk& walk : walks) {
    grid.follow(from, walk, [&](Chip chip, Direction direction) { loads[chip][direction] += each; });
  }
  return length_of(walks.front());
}

/// Returns whether the first dead link on any of the walks is that step of that walk.
bool first_breaks_at(const TorusGrid& grid, Chip from, const Walks& walks, std::size_t walk, std::uint32_t step) {
  return grid.steps_possible(from, walks[walk]) == step &&
         std::ranges::all_of(std::span(walks.data(), walk), [&](const Walk& one) { return grid.is_intact(from, one); });
}

/// The dead links that no dead optical switch explains, and the routes round the switches that cross them.
class OtherDeadLinks {
 public:
  OtherDeadLinks(const TorusGrid& grid, const DeadSwitches& switches)
      : grid_(grid), switches_(switches), dead_(switches.cube_chips()) {
    for (const TorusGrid::Exit dead : grid.dead_exits()) {
      if (switches.grid().neighbour(dead.chip, dead.direction) == no_chip) continue;
      dead_[switches.within_cube(dead.chip)][dead.direction].push_back(grid.lattice().position(dead.chip));
    }
  }

  /// Calls `visit(source)` once for each chip that is placed in its cube as `from` is, and from which the walks break.
  template <typename Visit>
  void for_each_source(Chip from, const Walks& walks, const Visit& visit) const {
    const Lattice& torus = grid_.lattice();
    for (std::size_t walk = 0; walk < walks.size(); ++walk) {
      std::uint32_t step = 0;
      switches_.grid().follow(from, walks[walk], [&](Chip chip, Direction direction) {
        for (Offset shift : dead_[switches_.within_cube(chip)][direction]) {
          std::ranges::transform(shift, torus.position(chip), shift.begin(), std::minus());
          const Chip source = torus.shift(from, shift);
          if (first_breaks_at(grid_, source, walks, walk, step)) visit(source);
        }
        ++step;
      });
    }
  }

 private:
  const TorusGrid& grid_;
  const DeadSwitches& switches_;
  std::vector<std::array<std::vector<Offset>, directions>> dead_;  // the links' positions, by their place in a cube
};

void report(const TorusGrid& grid, const ExitLoads& loads, const AddLoad& add) {
  for (Chip chip = 0; chip < loads.size(); ++chip) {
    for (Direction direction = 0; direction < directions; ++direction) {
      if (grid.neighbour(chip, direction) != no_chip) add(chip, direction, loads[chip][direction]);
    }
  }
}

/// Gives every cube the loads that the search for routes found, and moves the routes through other dead links to their
/// detours.
std::uint32_t add_exchange_round_switches(const TorusRoutes& routes, const DeadSwitches& switches, const AddLoad& add) {
  const TorusGrid& grid = routes.grid();
  const OptimisedRoutes& optimised = switches.optimised();
  if (optimised.loads.empty()) throw NoRoute();
  ExitLoads loads(grid.lattice().chips());
  for (Chip chip = 0; chip < loads.size(); ++chip) loads[chip] = optimised.loads[switches.within_cube(chip)];
  std::uint32_t longest = optimised.longest;
  if (grid.dead_exits().size() > switches.grid().dead_exits().size()) {
    const OtherDeadLinks others(grid, switches);
    for_each_displacement(grid.lattice(), [&](const Offset& displacement, double share) {
      for (Chip inside = 0; inside < switches.cube_chips(); ++inside) {
        const Chip from = switches.in_first_cube(inside);
        const Walks walks = switches.walks(from, displacement);
        others.for_each_source(from, walks, [&](Chip source) {
          add_walks(switches.grid(), source, walks, -share, loads);
          longest = std::max(longest, add_walks(grid, source, routes.walks(source, displacement), share, loads));
        });
      }
    });
  }
  report(grid, loads, add);
  return longest;
}

/// The weight of the members at each coordinate of one axis.
using MembersByCoordinate = std::map<std::uint32_t, double>;

/// The loads on the links of one line or ring, up and down, kept as differences until all pairs are in.
class LineLoads {
 public:
  LineLoads(std::uint32_t side, bool wraps) : side_(side), wraps_(wraps), changes_(2 * (std::size_t{side} + 1)) {}

  void add_pair(std::uint32_t from, std::uint32_t to, double connections) {
    const std::uint32_t up = (to + side_ - from) % side_;
    if (up == 0) return;
    const bool goes_up = wraps_ ? 2 * up <= side_ : to > from;
    const bool goes_down = wraps_ ? 2 * up >= side_ : to < from;
    if (goes_up && goes_down) connections /= 2;
    if (goes_up) add_run(0, from, up, connections);
    if (goes_down) add_run(1, (to + 1) % side_, side_ - up, connections);
  }

  /// Calls `visit(coordinate, down, connections)`, and starts afresh.
  template <typename Visit>
  void drain(const Visit& visit) {
    std::array<double, 2> running{};
    for (std::size_t index = 0; index < changes_.size(); ++index) {
      running[index % 2] += std::exchange(changes_[index], 0);
      if (running[index % 2] > 0) visit(static_cast<std::uint32_t>(index / 2), index % 2 == 1, running[index % 2]);
    }
  }

 private:
  void add_run(std::size_t down, std::size_t first, std::size_t links, double connections) {
    changes_[2 * first + down] += connections;
    changes_[2 * std::min<std::size_t>(first + links, side_) + down] -= connections;
    if (first + links > side_) add_run(down, 0, first + links - side_, connections);
  }

  std::uint32_t side_;
  bool wraps_;
  std::vector<double> changes_;  // whole and half numbers, so the sums are exact
};

std::uint32_t most_hops(const Lattice& torus, std::span<const WeightedChip> team) {
  std::vector<Offset> points;
  for (const WeightedChip& member : team) points.push_back(torus.position(member.chip));
  std::uint32_t diameter = 0;
  for (int axis = 0; axis < torus.axes(); ++axis)
    diameter += torus.wraps(axis) ? torus.side(axis) / 2 : torus.side(axis) - 1;
  std::int32_t most = 0;
  for (std::size_t one = 0; one < points.size() && std::cmp_less(most, diameter); ++one) {
    for (std::size_t other = one + 1; other < points.size(); ++other) {
      std::int32_t hops = 0;
      for (int axis = 0; axis < torus.axes(); ++axis) {
        const std::int32_t distance = std::abs(points[one][axis] - points[other][axis]);
        hops +=
            torus.wraps(axis) ? std::min(distance, static_cast<std::int32_t>(torus.side(axis)) - distance) : distance;
      }
      most = std::max(most, hops);
    }
  }
  return most;
}

/// A route crosses an axis at its destination's earlier coordinates and its source's later ones.
void add_axis(const Lattice& torus, std::span<const WeightedChip> team, int axis, const AddLoad& add) {
  const std::uint32_t side = torus.side(axis);
  const std::uint32_t pitch = chips_in(Shape(torus.shape().begin(), torus.shape().begin() + axis));
  std::map<Chip, MembersByCoordinate> sources;
  std::map<Chip, MembersByCoordinate> destinations;
  for (const WeightedChip& member : team) {
    const Chip chip = member.chip;
    sources[chip - chip % (pitch * side)][chip / pitch % side] += member.sends;
    destinations[chip % pitch][chip / pitch % side] += member.receives;
  }
  LineLoads line(side, torus.wraps(axis));
  for (const auto& later : sources) {
    for (const auto& earlier : destinations) {
      for (const auto& from : later.second) {
        for (const auto& to : earlier.second) line.add_pair(from.first, to.first, from.second * to.second);
      }
      line.drain([&](std::uint32_t coordinate, bool down, double connections) {
        add(later.first + coordinate * pitch + earlier.first, direction_of(axis, down), connections);
      });
    }
  }
}

}  // namespace

std::uint32_t add_whole_exchange(const TorusGrid& grid, std::uint32_t simulated, const AddLoad& add) {
  const Lattice& torus = grid.lattice();
  const RingLoads rings(torus);
  for (Chip chip = 0; chip < simulated; ++chip) {
    for (Direction direction = 0; direction < directions; ++direction) {
      if (grid.neighbour(chip, direction) == no_chip) continue;
      add(chip, direction,
          torus.wraps(axis_of(direction)) ? rings.steps[direction] : across_line(torus, chip, direction));
    }
  }
  return rings.diameter;
}

std::uint32_t add_damaged_exchange(const TorusRoutes& routes, const AddLoad& add) {
  const TorusGrid& grid = routes.grid();
  if (const DeadSwitches* switches = routes.dead_switches()) return add_exchange_round_switches(routes, *switches, add);
  const TorusGrid healthy(grid.lattice(), {});
  const RingLoads rings(grid.lattice());
  ExitLoads loads(grid.lattice().chips(), rings.steps);
  std::uint32_t longest = rings.diameter;
  for_each_displacement(grid.lattice(), [&](const Offset& displacement, double share) {
    const Walk walk = walk_of(displacement);
    const auto reroute = [&](Chip source) {
      healthy.follow(source, walk, [&](Chip chip, Direction direction) { loads[chip][direction] -= share; });
      longest = std::max(longest, add_walks(grid, source, routes.walks(source, displacement), share, loads));
    };
    for (const TorusGrid::Exit dead : grid.dead_exits())
      for_each_source(grid, healthy, displacement, walk, dead, reroute);
  });
  report(grid, loads, add);
  return longest;
}

std::uint32_t add_listed_exchange(const TorusRoutes& routes, std::span<const Chip> team, const AddLoad& add,
                                  const std::function<void()>& poll) {
  const TorusGrid& grid = routes.grid();
  const Lattice& torus = grid.lattice();
  ExitLoads loads(torus.chips());

  std::vector<Offset> points;
  std::ranges::transform(team, std::back_inserter(points), [&](Chip chip) { return torus.position(chip); });
  std::vector<Displacements> ties_by_offset(torus.chips());
  std::uint32_t longest = 0;
  for (std::size_t from = 0; from < team.size(); ++from) {
    poll();
    for (Offset offset : points) {
      std::ranges::transform(offset, points[from], offset.begin(), std::minus());
      const Chip difference = torus.chip_at(offset);
      if (difference == 0) continue;
      Displacements& ties = ties_by_offset[difference];
      if (ties.empty()) ties = torus.shortest(0, difference);
      for (const Offset& displacement : ties) {
        longest = std::max(longest, add_walks(grid, team[from], routes.walks(team[from], displacement),
                                              1 / static_cast<double>(ties.size()), loads));
      }
    }
  }
  report(grid, loads, add);
  return longest;
}

std::uint32_t add_partial_exchange(const Lattice& torus, std::span<const WeightedChip> team, const AddLoad& add) {
  for (const int axis : torus.linked_axes()) add_axis(torus, team, axis, add);
  return most_hops(torus, team);
}

}  // namespace podsim
