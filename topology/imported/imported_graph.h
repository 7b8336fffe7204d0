// A fabric that a file gives link by link, where a generator would compute it. docs/import.md describes the model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/link.h"

namespace podsim {

inline constexpr std::string_view chip_role = "chip";

inline constexpr std::uint32_t most_graph_nodes = 1U << 18;
inline constexpr std::uint32_t most_graph_links = 1U << 21;

/// What a reader has found, having checked each node and link alone.
struct GraphDraft {
  struct Vertex {
    std::string id;  // as the file calls it
    std::string role;
    std::optional<bool> forwards;  // of a chip; if unset, whether it has a link to another chip
  };
  struct Edge {
    std::uint32_t one = 0;  // an index of `nodes`
    std::uint32_t other = 0;
    Bandwidth bandwidth;
    Time latency;
    Tier tier = Tier::scale_out;
    std::string kind;  // may be empty
  };

  std::vector<Vertex> nodes;  // each role's are numbered in this order
  std::vector<Edge> links;
  std::vector<std::string> warnings;
};

/// Every chip has a route to every other. Nodes are numbered role by role, chips first.
struct ImportedGraph {
  struct Role {
    std::string name;
    std::uint32_t count = 0;
  };
  struct Edge {
    Node one = 0;
    Node other = 0;
    std::uint16_t kind = 0;
  };

  std::vector<Role> roles;
  std::vector<bool> forwards;   // by node
  std::vector<LinkKind> kinds;  // whose cables have only their rate and latency
  std::vector<Edge> links;
  std::uint32_t domain_chips = 1;
  std::vector<std::vector<bool>> behind_bridges;  // by chip: those on one side of a link whose loss parts the graph
  std::vector<std::string> warnings;

  std::uint32_t chips() const { return roles.front().count; }
  std::uint32_t nodes() const { return static_cast<std::uint32_t>(forwards.size()); }
  std::string node_name(Node node) const;
};

}  // namespace podsim
