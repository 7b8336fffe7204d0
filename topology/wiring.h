// What a generator builds, and a Fabric is made from: switches, and cables between numbered ports. Each node's ports
// must run from 0 without gaps.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "topology/link.h"

namespace podsim {

/// One port of a chip or switch.
struct Port {
  Node node = 0;
  std::uint32_t number = 0;
};

/// Consecutive nodes of one role, named role0, role1, ...
struct NodeRange {
  std::string_view role;
  Node first = 0;
  std::uint32_t count = 0;
  // Each run of this many nodes has the same neighbours, so a search for the narrowest cut may treat it as one node.
  std::uint32_t interchangeable = 1;
  std::uint32_t numbered_from = 0;     // the number in the first node's name
  std::optional<std::uint32_t> plane;  // of scale-out switches, if the planes are built apart
};

/// The nodes and connections of a fabric under construction. It starts with the chips and no cables.
struct Wiring {
  /// A pair of opposite links between two ports.
  struct Connection {
    Port one;
    Port other;
    std::uint32_t leader;  // the connection that leads its bundle, in both directions
    std::uint16_t kind;    // an index of `kinds`
  };

  explicit Wiring(std::uint32_t chips) : ranges{{"chip", 0, chips}}, ports(chips) {}

  /// Adds `count` switches of one role, and returns the first of them.
  Node add_switches(std::string_view role, std::uint32_t count, std::uint32_t interchangeable) {
    const auto first = static_cast<Node>(ports.size());
    if (count > 0) ranges.push_back({role, first, count, interchangeable, 0, plane});
    ports.resize(first + count);
    return first;
  }

  /// Returns the index of the new kind.
  std::uint16_t add_kind(LinkKind kind) {
    kinds.push_back(std::move(kind));
    return static_cast<std::uint16_t>(kinds.size() - 1);
  }

  /// Returns the index of the kind, which is added unless an earlier plane has added one of its name.
  std::uint16_t kind_named(const LinkKind& kind) {
    const auto known = std::ranges::find(kinds, kind.name, &LinkKind::name);
    return known == kinds.end() ? add_kind(kind) : static_cast<std::uint16_t>(known - kinds.begin());
  }

  /// Joins two ports. The connection leads a bundle of its own, unless it joins that of the previous connection.
  void connect(Port one, Port other, std::uint16_t kind, bool joins_previous_bundle = false) {
    const auto index = static_cast<std::uint32_t>(connections.size());
    connections.push_back({one, other, joins_previous_bundle ? connections.back().leader : index, kind});
    ++ports[one.node];
    ++ports[other.node];
  }

  std::optional<std::uint32_t> plane;  // the scale-out plane that is being wired, if the planes are built apart
  std::vector<NodeRange> ranges;
  std::vector<std::uint32_t> ports;  // the number of ports in use at each node
  std::vector<LinkKind> kinds;
  std::vector<Connection> connections;
};

}  // namespace podsim
