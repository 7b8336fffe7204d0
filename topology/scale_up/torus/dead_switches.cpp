#include "topology/scale_up/torus/dead_switches.h"

#include <map>
#include <vector>

namespace podsim {
namespace {

/// The search's time and memory grow with the chips of a cube times those of the torus.
constexpr std::uint32_t most_cube_chips = 64;

}  // namespace

std::optional<Lattice> optical_cube(const Lattice& torus, const ScaleUp& domain) {
  const Shape cube = domain.slices.cube.value_or(Shape{});
  if (!domain.ocs || cube.size() != torus.shape().size() || chips_in(cube) > most_cube_chips) return std::nullopt;
  for (int axis = 0; axis < torus.axes(); ++axis) {
    if (cube[axis] != cube[0] || cube[0] < 3 || torus.side(axis) % cube[0] != 0 || !torus.wraps(axis)) {
      return std::nullopt;
    }
  }
  return Lattice(cube, {true, true, true, true}, false);
}

DeadSwitches::DeadSwitches(TorusGrid torus, TorusGrid cube, const AxisRates& rates)
    : grid_(std::move(torus)), cube_(std::move(cube)), detours_(grid_), rates_(rates) {
  for (Chip chip = 0; chip < grid_.lattice().chips(); ++chip) {
    within_cube_.push_back(cube_.lattice().chip_at(grid_.lattice().position(chip)));
  }
}

std::unique_ptr<const DeadSwitches> DeadSwitches::find(const TorusGrid& damaged, const Lattice& cube,
                                                       const AxisRates& rates) {
  const Lattice& torus = damaged.lattice();
  std::map<ChipLink, std::vector<ChipLink>> by_switch;  // keyed by the switch's link in the cube
  for (const TorusGrid::Exit dead : damaged.dead_exits()) {
    const Chip inside = cube.chip_at(torus.position(dead.chip));
    const Chip next = cube.step(inside, dead.direction);
    // An optical link leaves the + face, where the cube wraps.
    if (dead.direction % 2 == 1 || next > inside) continue;
    by_switch[{inside, next}].push_back({dead.chip, torus.step(dead.chip, dead.direction)});
  }
  std::vector<ChipLink> in_cube;
  std::vector<ChipLink> in_torus;
  for (const auto& entry : by_switch) {
    if (entry.second.size() < torus.chips() / cube.chips()) continue;
    in_cube.push_back(entry.first);
    in_torus.insert(in_torus.end(), entry.second.begin(), entry.second.end());
  }
  if (in_cube.empty()) return nullptr;
  return std::make_unique<const DeadSwitches>(TorusGrid(torus, in_torus), TorusGrid(cube, in_cube), rates);
}

Walks DeadSwitches::walks(Chip from, const Offset& displacement) const {
  const Chip inside = within_cube(from);
  if (may_optimise(grid_.lattice(), cube_.lattice(), inside, displacement)) {
    const Walk usual = walk_with_first(optimised().first_axes, displacement);
    const auto moved = moved_walks_.find({inside, displacement});
    if (moved != moved_walks_.end()) return {*moved->second};
    if (grid_.is_intact(from, usual)) return {usual};
  }
  return detours_.walks(from, displacement);
}

const OptimisedRoutes& DeadSwitches::optimised() const {
  std::call_once(searched_, [this] {
    try {
      optimised_ = optimise_routes(grid_, cube_, rates_);
    } catch (const NoRoute&) {
      return;  // plain detours serve the pairs that are still joined, and report the others
    }
    for (const OptimisedRoute& route : optimised_.moved) moved_walks_[{route.source, route.displacement}] = &route.walk;
  });
  return optimised_;
}

}  // namespace podsim
