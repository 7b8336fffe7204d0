// How many blocks and optical switches a direct-connect network has.
#pragma once

#include <cstdint>

#include "topology/blueprint.h"

namespace podsim {

/// The blocks of a direct-connect network, which are its leaves. The last may have fewer chips, but has all its ports.
struct DirectConnectLayout : ScaleOutLayout {
  std::uint32_t ports_per_block = 0;   // on the optical switches of one plane; 0 if there is only one block
  std::uint32_t optical_switches = 0;  // of one plane: the fewest that hold an even share of every block's ports
};

/// Returns the number of chips in a full block.
std::uint32_t full_block(const DirectConnect& design, std::uint32_t domain_chips);

/// Throws an InputError if the ports cannot connect the blocks, or if the network's given circuits do not fit them.
DirectConnectLayout lay_out_direct_connect(const ScaleOut& network, std::uint32_t chips, std::uint32_t domain_chips);

/// Returns the full layout of a blueprint whose scale-out network is direct-connect.
DirectConnectLayout direct_connect_layout_of(const Blueprint& blueprint);

}  // namespace podsim
