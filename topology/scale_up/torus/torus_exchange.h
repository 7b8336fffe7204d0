// The link loads of an exchange, in which every member sends to every other, on a torus. Each function covers one case
// faster than adding the pairs one by one would, reports the loads to `add`, and returns the most hops of any route.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "topology/network.h"
#include "topology/scale_up/torus/torus_grid.h"
#include "topology/scale_up/torus/torus_routes.h"

namespace podsim {

/// Receives the connections that leave a chip in a direction. It may be called several times for one link.
using AddLoad = std::function<void(Chip, Direction, double connections)>;

/// The team is all the chips of a healthy torus. Only the links of the first `simulated` chips are reported.
std::uint32_t add_whole_exchange(const TorusGrid& grid, std::uint32_t simulated, const AddLoad& add);

/// The team is all the chips of a torus that wraps everywhere and has dead links. It starts from the healthy loads, and
/// moves the routes through each dead link to their detours. If optical switches are dead, it starts from one cube's
/// loads.
std::uint32_t add_damaged_exchange(const TorusRoutes& routes, const AddLoad& add);

/// The team is any chips of a torus that wraps everywhere. It goes pair by pair, but finds the shortest displacements
/// only once for each difference. It calls `poll` once for each member.
std::uint32_t add_listed_exchange(const TorusRoutes& routes, std::span<const Chip> team, const AddLoad& add,
                                  const std::function<void()>& poll);

/// The team is any chips of a healthy torus without a twist, with any weights. It adds up the loads one line of chips
/// at a time.
std::uint32_t add_partial_exchange(const Lattice& torus, std::span<const WeightedChip> team, const AddLoad& add);

}  // namespace podsim
