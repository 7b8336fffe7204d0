#pragma once

#include <algorithm>
#include <cstdint>

#include "topology/link.h"

namespace podsim {

/// How a message is cut into packets.
struct Packets {
  Packets() = default;

  /// A pipeline's chunks are cut `evenly`, or the short packet of each would keep falling on the same paths.
  Packets(Bytes message, const Cable& cable, bool evenly)
      : count(static_cast<std::uint32_t>(packets_in(message, cable))),
        size(static_cast<std::uint32_t>(evenly ? message.count / count : cable.packet.count)),
        first_odd(evenly ? count - static_cast<std::uint32_t>(message.count % count) : count - 1),
        odd_size(evenly ? size + 1 : static_cast<std::uint32_t>(message.count - std::uint64_t{first_odd} * size)) {}

  std::uint32_t payload(std::uint32_t packet) const { return packet < first_odd ? size : odd_size; }

  std::uint32_t count = 0;
  std::uint32_t size = 0;
  std::uint32_t first_odd = 0;
  std::uint32_t odd_size = 0;
};

}  // namespace podsim
