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
using LinkId = std::uint32_t;

/// Every route stays in one of a fabric's two networks.
enum class Tier : std::uint8_t { scale_up, scale_out };
inline constexpr std::size_t tiers = 2;
constexpr std::size_t index_of(Tier tier) { return static_cast<std::size_t>(tier); }

/// What many links have in common.
struct LinkKind {
  std::string name;  // as the bottleneck column shows it
  Tier tier = Tier::scale_up;
  Cable cable;
  std::uint32_t width = 1;  // parallel cables, always striped together
  double stands_for = 1;    // the load of a whole bundle over that of its leader
  bool in_ring = false;     // part of a cycle of buffers, which needs bubble flow control

  Bandwidth nominal() const { return cable.bandwidth * width; }
  Bandwidth usable() const { return nominal() * cable.efficiency; }
};

inline std::uint64_t packets_in(Bytes message, const Cable& cable) {
  return ceil_div(message.count, cable.packet.count);
}

inline Bytes on_the_wire(Bytes message, const Cable& cable) {
  return {message.count + packets_in(message, cable) * cable.header.count};
}

/// A bundle is a set of links that routes always load in proportion to their widths, such as a chip's links to its
/// switch planes. Loads are counted on its leader alone.
struct Link {
  Node target = 0;
  LinkId reverse = 0;
  LinkId leader = 0;
  std::uint16_t kind = 0;
};

}  // namespace podsim
