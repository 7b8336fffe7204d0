// Paths of fewest hops over any graph in which only some nodes forward, found by breadth-first search from the goal.
//
// Each goal that is asked for keeps two bytes for each forwarding node of its island. Chips that do not forward and
// have the same neighbours, such as those of one leaf, are one goal. Neighbours need no search.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "topology/link.h"

namespace podsim {

/// A directed link. Each has its reverse.
struct Arc {
  Node from = 0;
  Node to = 0;
  LinkId link = 0;
  std::uint32_t width = 1;
};

/// Safe to share among threads.
class RouteSearch {
 public:
  /// Hops to a goal, by the place of a forwarding node.
  using Distances = std::vector<std::uint16_t>;
  static constexpr std::uint16_t unreached = 0xffff;

  RouteSearch(std::vector<bool> forwards, std::uint32_t chips, std::vector<Arc> arcs);

  /// The lowest node that links join it to, whether or not those between them forward.
  Node island_of(Node node) const { return islands_[node]; }
  /// Among the forwarding nodes of its island.
  std::uint32_t place_of(Node node) const { return places_[node]; }
  bool forwards(Node node) const { return forwards_[node]; }

  /// A part is a largest set of forwarding nodes that reach each other. These are the chip's own, or its neighbours'.
  const std::vector<Node>& parts_of(Chip chip) const { return goals_[goal_of_[chip]].parts; }
  bool share_a_part(Chip one, Chip other) const;

  std::span<const Arc> arcs_from(Node node) const { return all_.from(node); }
  std::span<const Arc> between(Node from, Node to) const;

  const Distances& towards(Chip goal) const;

  /// Calls `visit(arc)` for each first link of a shortest path, from a node of the goal's island.
  template <typename Visit>
  void for_each_way(Node node, Chip goal, const Visit& visit) const {
    if (const std::span<const Arc> direct = between(node, goal); !direct.empty()) {
      for (const Arc& arc : direct) visit(arc);
      return;
    }
    const Distances& distances = towards(goal);
    const std::uint16_t nearest = nearest_from(node, distances);
    for (const Arc& arc : onward_.from(node)) {
      if (distances[places_[arc.to]] == nearest) visit(arc);
    }
  }

  /// No route has more hops.
  std::uint32_t most_hops() const { return most_hops_; }

  /// Once every goal has been asked for.
  Bytes memory() const;

 private:
  struct Arcs {
    std::vector<Arc> sorted;
    std::vector<std::uint32_t> firsts;  // by node

    Arcs() = default;
    Arcs(std::vector<Arc> arcs, std::size_t nodes);
    std::span<const Arc> from(Node node) const {
      return std::span(sorted).subspan(firsts[node], firsts[node + 1] - firsts[node]);
    }
  };

  struct Goal {
    Chip chip = 0;  // any that it stands for
    std::vector<Node> parts;
    mutable std::once_flag searched;
    mutable Distances distances;
  };

  void find_islands();
  std::vector<Node> find_parts();
  void find_goals(std::uint32_t chips, const std::vector<Node>& parts);
  std::uint16_t nearest_from(Node node, const Distances& distances) const;

  std::vector<bool> forwards_;
  Arcs all_;
  Arcs onward_;  // those that lead to a forwarding node
  std::vector<Node> islands_;
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> island_places_;  // by island
  std::vector<std::uint32_t> goal_of_;        // by chip
  std::vector<Goal> goals_;
  std::uint32_t most_hops_ = 1;
};

}  // namespace podsim
