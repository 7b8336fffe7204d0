// Faults as users write them:
//
//   link:chip0-switch0:50%    every link between two nodes, with the capacity left both ways
//   link:leaf0-spine1.3:down  one of several parallel links
//   switch:spine3:down@2ms    every link of a switch, from a time on
//   rank:7:late=1ms
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "topology/lattice.h"
#include "topology/link.h"

namespace podsim {

struct Fault {
  enum class Target : std::uint8_t { link, whole_switch, rank };

  std::string text;  // in a standard spelling, without spaces
  Target target = Target::link;
  std::string one;
  std::string other;
  std::optional<std::uint32_t> parallel;
  std::uint32_t rank = 0;
  double capacity = 1;
  Time time;  // from which it holds, or by which the rank is late
};

/// Whether its nodes exist shows only on a fabric.
Fault parse_fault(std::string_view text);

/// A cable between two chips.
struct ChipLink {
  Chip one = 0;
  Chip other = 0;

  auto operator<=>(const ChipLink&) const = default;
};

/// The fault that takes it down.
std::string format_fault(const ChipLink& link);

/// The way from `one` to `other`, which must be neighbours.
Direction direction_between(const Lattice& torus, const ChipLink& link);

}  // namespace podsim
