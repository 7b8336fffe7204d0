// How a message is cut into packets.
#pragma once

#include <algorithm>
#include <cstdint>

#include "topology/link.h"

namespace podsim {

/// The packets of one message: `count` of them, of which those from `first_tail` on have a different size.
struct Segmentation {
  Segmentation() = default;

  /// Cuts a message into full packets and one last, shorter one, or with `evenly` into packets that differ by at most a
  /// byte. A pipeline's chunks are cut evenly, or the short packet of each chunk would keep taking the same paths.
  Segmentation(Bytes message, const Cable& cable, bool evenly)
      : count(static_cast<std::uint32_t>(packets_in(message, cable))),
        size(static_cast<std::uint32_t>(evenly ? message.count / count : cable.packet.count)),
        first_tail(evenly ? count - static_cast<std::uint32_t>(message.count % count) : count - 1),
        tail_size(evenly ? size + 1 : static_cast<std::uint32_t>(message.count - std::uint64_t{first_tail} * size)) {}

  /// The payload bytes of the packet with this index.
  std::uint32_t payload(std::uint32_t packet) const { return packet < first_tail ? size : tail_size; }

  std::uint32_t count = 0;
  std::uint32_t size = 0;  // payload bytes of each packet before `first_tail`
  std::uint32_t first_tail = 0;
  std::uint32_t tail_size = 0;  // payload bytes of each other packet
};

}  // namespace podsim
