#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "topology/lattice.h"
#include "topology/link.h"

namespace podsim {

/// A cable between two chips.
struct ChipLink {
  Chip one = 0;
  Chip other = 0;

  auto operator<=>(const ChipLink&) const = default;
};

/// "link:chip0-chip1:down": a cable that carries nothing, either way.
ChipLink parse_fault(std::string_view text);
std::string format_fault(const ChipLink& link);

/// The way from `one` to `other`, or an InputError if the torus has no such link.
Direction direction_between(const Lattice& torus, const ChipLink& link);

}  // namespace podsim
