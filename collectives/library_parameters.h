// The software that runs collectives on a system, and what it costs. docs/systems.md describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.h"
#include "topology/link.h"

namespace podsim {

/// Which protocols an algorithm can use.
enum class ProtocolFamily : std::uint8_t { chained, point_to_point, in_switch };

struct ProtocolKind {
  std::string_view name;
  ProtocolFamily family;
  double payload_share;  // the rest of each message is flags
};

/// NCCL's three protocols, then Simple as its sends and receives and its in-switch reduction use it.
inline constexpr std::array protocol_kinds{
    ProtocolKind{"ll", ProtocolFamily::chained, 0.5}, ProtocolKind{"ll128", ProtocolFamily::chained, 120.0 / 128},
    ProtocolKind{"simple", ProtocolFamily::chained, 1}, ProtocolKind{"p2p", ProtocolFamily::point_to_point, 1},
    ProtocolKind{"nvls", ProtocolFamily::in_switch, 1}};

/// Its latencies add to the library's.
struct Protocol {
  Time launch_latency;
  Time network_launch_latency;  // on top, for a collective across domains

  std::array<Time, tiers> step_latency{};

  /// What a chip can feed into all its links together, flags included, in a collective within one domain and in one
  /// across several. Zero for no limit.
  std::array<Bandwidth, tiers> send_rate{};
};

/// An index into protocol_kinds, or nothing for a library without protocols.
using ProtocolId = std::optional<std::size_t>;

struct LibraryParameters {
  Time launch_latency;
  Time step_latency;
  Time peer_latency;                    // for each peer of an all-to-all in another domain
  Bandwidth copy_rate;                  // of a rank's own piece; zero if that is free
  Bandwidth in_switch_rate;             // of the sums that a domain's switches make; zero for no limit
  Bytes chunk{32768};                   // of a pipeline
  Bytes p2p_ll_limit;                   // the largest point-to-point message that may use LL inside one domain
  bool one_ring = false;                // in rank order, rather than enough to use every port
  bool chained_trees = false;           // a tree is a chain even where there is only one domain
  std::vector<std::string> algorithms;  // that `auto` may choose, as NAME or COLLECTIVE:NAME
  std::array<std::optional<Protocol>, protocol_kinds.size()> protocols;
};

}  // namespace podsim
