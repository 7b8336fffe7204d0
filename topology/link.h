// The nodes and directed links of a fabric.
#pragma once

#include <cstdint>
#include <string>

#include "core/arithmetic.h"
#include "core/units.h"
#include "topology/hardware.h"

namespace podsim {

/// Chips come first, so a chip's number is its node id.
using Node = std::uint32_t;
using Chip = Node;
/// An index of Fabric::links().
using LinkId = std::uint32_t;

/// Every route stays in one of a fabric's two networks.
enum class Tier : std::uint8_t { scale_up, scale_out };
inline constexpr std::size_t tiers = 2;
constexpr std::size_t index_of(Tier tier) { return static_cast<std::size_t>(tier); }

/// The properties that many links share. Each link refers to one kind.
struct LinkKind {
  std::string name;  // as the bottleneck column shows it
  Tier tier = Tier::scale_up;
  Cable cable;
  std::uint32_t width = 1;              // the parallel cables of one link, always striped together
  double bundle_factor = 1;             // the load of a whole bundle divided by that of its leader
  bool in_ring = false;                 // whether the links form a cycle of buffers, which needs bubble flow control
  bool needs_virtual_channels = false;  // whether routes over these links could deadlock in PFC's one lossless class

  /// The rate of all of a link's cables, before and after their efficiency.
  Bandwidth nominal() const { return cable.bandwidth * width; }
  Bandwidth usable() const { return nominal() * cable.efficiency; }
};

inline std::uint64_t packets_in(Bytes message, const Cable& cable) {
  return ceil_div(message.count, cable.packet.count);
}

/// Returns the size of a message with its packets' headers.
inline Bytes on_the_wire(Bytes message, const Cable& cable) {
  return {message.count + packets_in(message, cable) * cable.header.count};
}

/// One direction of a connection between two ports.
///
/// A bundle is a set of links that routes always load in proportion to their widths, such as a chip's links to its
/// switch planes. A bundle's load is counted on one of its links, the leader.
struct Link {
  Node target = 0;
  LinkId reverse = 0;      // the link in the other direction
  LinkId leader = 0;       // of the link's bundle; the link itself if it is in none
  std::uint16_t kind = 0;  // an index of Fabric::kinds()
};

}  // namespace podsim
