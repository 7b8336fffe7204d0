// A network that is read link by link from a file, instead of being generated. docs/import.md describes the model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/link.h"

namespace podsim {

/// The role of the nodes that are endpoints. A node of any other role is a switch.
inline constexpr std::string_view chip_role = "chip";

/// The limits on the size of a graph file.
inline constexpr std::uint32_t most_graph_nodes = 1U << 18;
inline constexpr std::uint32_t most_graph_links = 1U << 21;

/// The nodes and links that a reader found in a file. Each has been checked alone, but the graph as a whole has not.
struct GraphDraft {
  struct Vertex {
    std::string id;                // the node's name in the file
    std::string role;              // such as "chip" or "leaf"
    std::optional<bool> forwards;  // whether a chip relays; if unset, it does if it has a link to another chip
  };
  /// One cable, which carries traffic both ways.
  struct Edge {
    std::uint32_t one = 0;  // an index of `nodes`
    std::uint32_t other = 0;
    Bandwidth bandwidth;
    Time latency;
    Tier tier = Tier::scale_out;
    std::string kind;  // the name that results show; may be empty
  };

  std::vector<Vertex> nodes;  // the nodes of each role are numbered in this order
  std::vector<Edge> links;
  std::vector<std::string> warnings;
};

/// A checked graph, in which some pairs of chips may have no route. Nodes are numbered role by role, chips first.
struct ImportedGraph {
  /// A run of consecutive nodes of one role.
  struct Role {
    std::string name;
    std::uint32_t count = 0;
  };
  /// A pair of opposite links.
  struct Edge {
    Node one = 0;
    Node other = 0;
    std::uint16_t kind = 0;  // an index of `kinds`
  };

  std::vector<Role> roles;
  std::vector<bool> forwards;   // whether routes may pass through each node
  std::vector<LinkKind> kinds;  // of their cables, only the rate and the latency are set
  std::vector<Edge> links;
  std::uint32_t domain_chips = 1;  // in each scale-up domain
  std::uint32_t relay_hops = 0;    // the most scale-up hops that a route between domains adds; 0 if none needs any
  std::vector<std::vector<bool>> behind_bridges;  // for each bridge of bridges.h, whether each chip is behind it
  std::vector<std::string> warnings;
  bool is_switch_tree = false;  // it is only the scale-out network, over generated domains (see switch_tree.h)

  std::uint32_t chips() const { return roles.front().count; }
  std::uint32_t nodes() const { return static_cast<std::uint32_t>(forwards.size()); }
  std::string node_name(Node node) const;
};

}  // namespace podsim
