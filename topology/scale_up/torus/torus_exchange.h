// The link loads of an exchange on a torus, without listing its pairs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "topology/scale_up/torus/torus_detours.h"
#include "topology/scale_up/torus/torus_grid.h"

namespace podsim {

/// Hears that some connections leave a chip in a direction. It may hear of one link several times.
using AddLoad = std::function<void(Chip, Direction, double connections)>;

/// Among all chips of a healthy torus. Only the links of the first `simulated` are reported. Returns the most hops.
std::uint32_t add_whole_exchange(const TorusGrid& grid, std::uint32_t simulated, const AddLoad& add);

/// Among all chips of a torus that wraps everywhere and has dead links: the healthy loads, with the routes through each
/// dead link moved to their detours.
std::uint32_t add_damaged_exchange(const TorusGrid& grid, const Detours& detours, const AddLoad& add);

/// Among any chips of a torus that wraps everywhere, pair by pair but with each displacement's ways found once.
std::uint32_t add_listed_exchange(const TorusGrid& grid, const Detours& detours, std::span<const Chip> team,
                                  const AddLoad& add, const std::function<void()>& poll);

/// Among any chips of a healthy torus without a twist, line by line.
std::uint32_t add_partial_exchange(const Lattice& torus, std::span<const Chip> team, const AddLoad& add);

}  // namespace podsim
