// Faults as users write them:
//
//   link:chip0-switch0:50%    every link between two nodes, with the capacity left both ways
//   link:leaf0-spine1.3:down  one of several parallel links
//   switch:spine3:down@2ms    every link of a switch, from a time on
//   switch:leaf0p1:down       leaf 0 of plane 1, where leaf0 is that leaf in every plane
//   rank:7:late=1ms
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "topology/lattice.h"
#include "topology/link.h"

namespace podsim {

/// One slow or dead link or switch, or one late rank.
struct Fault {
  enum class Target : std::uint8_t { link, whole_switch, rank };

  std::string text;  // the fault in a standard spelling, without spaces
  Target target = Target::link;
  std::string one;                        // the name of the switch, or of the link's first end
  std::string other;                      // the name of the link's second end
  std::optional<std::uint32_t> parallel;  // which of the parallel links is meant; all of them if absent
  std::uint32_t rank = 0;                 // the rank that is late
  double capacity = 1;                    // the share of the rate that is left; 0 is down
  Time time;                              // when the fault begins, or how late the rank is
  bool names_a_plane = false;             // whether a node's name has a plane, as leaf0p1 does
};

/// The parts of a node's name, such as leaf0p1.
struct NodeName {
  std::string role;
  std::uint32_t number = 0;
  std::optional<std::uint32_t> plane;

  std::string text() const;
};

/// Throws an InputError if the text is not the name of a node.
NodeName parse_node_name(std::string_view text);

/// Throws an InputError if the text is not a fault. It does not check that the fault's nodes exist.
Fault parse_fault(std::string_view text);

/// A cable between two chips.
struct ChipLink {
  Chip one = 0;
  Chip other = 0;

  auto operator<=>(const ChipLink&) const = default;
};

/// Returns the text of the fault that takes the link down.
std::string format_fault(const ChipLink& link);

/// Returns the direction from `link.one` to `link.other`, which must be neighbours.
Direction direction_between(const Lattice& torus, const ChipLink& link);

}  // namespace podsim
