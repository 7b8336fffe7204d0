// Sets the circuits between blocks on real optical switches. A switch joins pairs of its own ports, so its circuits are
// a partial matching.
#pragma once

#include <cstdint>
#include <vector>

#include "topology/engineering/block_matrix.h"

namespace podsim {

/// The fibres from the blocks to the optical switches, which never move. Every block has the same ports on a switch.
struct OpticalLayer {
  std::uint32_t blocks = 0;
  std::uint32_t ports_per_block = 0;
  std::uint32_t ocs_ports = 0;  // of each switch; at least `blocks`

  /// The fewest switches that hold an even share of every block's ports.
  std::uint32_t switches() const;

  /// A block's ports are dealt to the switches in turn. They go two at a time if the switches hold that, since any
  /// circuits can be set on switches that each have an even number of a block's ports.
  std::uint32_t switch_of(std::uint32_t port) const;

  bool operator==(const OpticalLayer&) const = default;
};

struct BlockPort {
  std::uint32_t block;
  std::uint32_t port;

  auto operator<=>(const BlockPort&) const = default;
};

/// A two-way circuit between two ports on one switch. `from` has the lower block.
struct BlockCircuit {
  BlockPort from;
  BlockPort to;

  auto operator<=>(const BlockCircuit&) const = default;
};

struct SwitchSettings {
  OpticalLayer layer;
  std::vector<BlockCircuit> circuits;  // sorted

  CircuitCounts counts() const;
};

/// Sets `wanted` on the switches of `old`, which may have no circuits, and leaves many of its circuits where they are.
/// If a switch has an odd number of each block's ports, a few circuits may find no place and are left out. Throws an
/// InputError if the blocks have more ports than the limit.
SwitchSettings assign_to_switches(const CircuitCounts& wanted, const SwitchSettings& old);

/// Returns the number of circuits that `after` has and `before` has not.
std::size_t moved_circuits(const SwitchSettings& before, const SwitchSettings& after);

/// Throws an InputError if the layer is past a limit, or its switches cannot hold a port of every block.
void check_layer(const OpticalLayer& layer);

}  // namespace podsim
