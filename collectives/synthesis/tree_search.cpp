// Packs spanning trees into a fabric by local search.
//
// A move gives a member a new parent. If that parent is below the member, it needs a new parent in turn, and so on
// until one is found outside the member's subtree. Such an ejection chain can enter a server by another NIC, or reverse
// an arm of a ring, which no single change can do.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <queue>
#include <utility>

#include "collectives/synthesis/neighbours.h"
#include "collectives/synthesis/search.h"

namespace podsim::synthesis {
namespace {

using Parents = std::vector<Position>;

/// Returns the share of its old connection's cost that a member must save in order to move so many levels down its
/// tree. Shallow trees fill sooner, and at a high steepness this costs little of the balance.
double cost_of_deepening(int levels) { return std::clamp(1 - std::pow(1.3, -levels), -1.0, 0.7); }

class TreeSearch final : public Search {
 public:
  TreeSearch(Connections connections, Resources& resources, Collective collective, Position root)
      : connections_(std::move(connections)),
        resources_(resources),
        collective_(collective),
        neighbours_(connections_.router().fabric(), connections_.chips()),
        visits_(connections_.members()) {
    for (Position member = 0; member < connections_.members(); ++member) {
      if (collective != Collective::broadcast || member == root) trees_.push_back(first_tree(member));
    }
  }

  void improve(const std::function<bool()>& may_go_on) override {
    const std::uint32_t members = connections_.members();
    std::vector<std::size_t> order(trees_.size());
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t left = order.size(); left > 0 && may_go_on(); --left) {
      Parents& tree = trees_[std::exchange(order[draws_.below(left)], order[left - 1])];
      for (std::uint32_t step = 0, first = draws_.below(members); step < members; ++step) {
        const auto member = static_cast<Position>((first + step) % members);
        if (tree[member] != member && is_contested(tree[member], member)) move(tree, member);
      }
    }
  }

  void double_pieces() override {
    for (const Parents& tree : std::exchange(trees_, {})) trees_.insert(trees_.end(), 2, tree);
    pieces_ *= 2;
  }

  Schedule schedule() const override { return {collective_, connections_.members(), pieces_, trees_}; }

 private:
  /// A member that an ejection chain has reached, and that would need a new parent.
  struct Visit {
    std::uint64_t search = 0;  // the search that the rest is valid for
    Position child = 0;        // the member that would take it as its parent
    double cost = 0;           // of the chain so far, while this member still has its old parent
  };

  /// The end of an ejection chain: its last member, and that member's new parent.
  struct ChainEnd {
    Position member = 0;
    Position parent = 0;
    double depth_cost = 0;
    double cost = 0;
  };

  /// Adds up `value` over the connections that one edge of a tree stands for.
  template <typename Value>
  double over_edge(Position parent, Position child, const Value& value) {
    const double down = collective_ == Collective::reduce_scatter ? 0 : value(connections_.between(parent, child));
    const bool sums = collective_ == Collective::reduce_scatter || collective_ == Collective::all_reduce;
    return sums ? down + value(connections_.between(child, parent)) : down;
  }

  bool is_routed(Position parent, Position child) {
    return over_edge(parent, child, [](Uses uses) { return uses.empty() ? 1 : 0; }) == 0;
  }
  bool is_contested(Position parent, Position child) {
    return over_edge(parent, child, [&](Uses uses) { return resources_.is_contested(uses) ? 1 : 0; }) > 0;
  }
  double shift(Position parent, Position child, double sign) {
    return over_edge(parent, child, [&](Uses uses) { return resources_.shift(uses, sign); });
  }
  double cost_to_add(Position parent, Position child) {
    return over_edge(parent, child, [&](Uses uses) {
      return uses.empty() ? std::numeric_limits<double>::infinity() : resources_.cost_to_add(uses);
    });
  }

  /// Returns a shallow tree. It spreads breadth-first among local members, and enters each other domain on the root's
  /// rail if it can, which is already the best on a healthy cluster of servers.
  Parents first_tree(Position root) {
    const std::vector<Chip>& chips = connections_.chips();
    const std::uint32_t domain_chips = connections_.router().fabric().blueprint().domain_chips;
    Parents tree(chips.size());
    std::vector<bool> is_reached(chips.size());
    std::vector<Position> reached{tree[root] = root};
    is_reached[root] = true;
    const auto join = [&](Position parent, Position child) {
      if (is_reached[child] || !is_routed(parent, child)) return;
      is_reached[child] = true;
      reached.push_back(child);
      tree[child] = parent;
      shift(parent, child, 1);
    };
    std::size_t spread = 0;
    const auto spread_locally = [&] {
      for (; spread < reached.size(); ++spread) {
        for (const Position other : neighbours_.local(reached[spread])) join(reached[spread], other);
      }
    };

    std::vector<Position> by_rail(chips.size());
    std::iota(by_rail.begin(), by_rail.end(), 0);
    std::ranges::stable_sort(by_rail, {}, [&](Position member) {
      return (chips[member] + domain_chips - chips[root] % domain_chips) % domain_chips;
    });
    spread_locally();
    while (reached.size() < chips.size()) {
      const std::size_t before = reached.size();
      for (const Position member : by_rail) {
        for (std::size_t index = 0; index < reached.size() && !is_reached[member]; ++index)
          join(reached[index], member);
        spread_locally();
      }
      if (reached.size() == before) connections_.router().report_no_route();
    }
    return tree;
  }

  /// Returns the member's depth, or nothing if it is at or below a member of the current search's chains.
  std::optional<int> depth_outside(const Parents& tree, Position member) const {
    int depth = 0;
    for (; visits_[member].search != search_; member = tree[member], ++depth) {
      if (tree[member] == member) return depth;
    }
    return std::nullopt;
  }

  /// Searches the cheapest chains first, and only those that would save something at every step.
  std::optional<ChainEnd> best_chain(const Parents& tree, Position start, double saved) {
    ++search_;
    const int old_depth = depth_outside(tree, tree[start]).value_or(0);
    visits_[start] = {search_, start, -saved};
    ChainEnd best{start, start};
    chains_ = {};
    chains_.emplace(-saved, start);
    // Most searches are short, and a few are long enough for any ring.
    for (std::uint32_t left = 4096 / (1 + draws_.below(1024)); left > 0 && !chains_.empty(); --left) {
      const Position member = chains_.top().second;
      chains_.pop();
      const double before = visits_[member].cost + (member == start ? 0 : shift(tree[member], member, -1));
      for (const Position parent : neighbours_.sample(member, draws_)) {
        if (parent == tree[member] || visits_[parent].search == search_) continue;
        const double cost = before + cost_to_add(parent, member);
        if (cost > best.cost + saved) continue;
        if (const std::optional<int> depth = depth_outside(tree, parent)) {
          const double depth_cost = saved * cost_of_deepening(*depth - old_depth);
          if (cost + depth_cost < best.cost) best = {member, parent, depth_cost, cost + depth_cost};
        } else {
          extend(tree, {search_, member, cost}, parent, best.cost);
        }
      }
      if (member != start) shift(tree[member], member, 1);
    }
    return best.parent == start ? std::nullopt : std::optional(best);
  }

  void extend(const Parents& tree, const Visit& visit, Position member, double best_cost) {
    const double hope = visit.cost - over_edge(tree[member], member, [&](Uses uses) { return resources_.slope(uses); });
    if (hope >= best_cost) return;
    visits_[member] = visit;
    chains_.emplace(hope, member);
  }

  /// Gives the member a new parent, if a chain that starts there lowers the objective.
  void move(Parents& tree, Position start) {
    const double saved = -shift(tree[start], start, -1);
    const std::optional<ChainEnd> end = best_chain(tree, start, saved);
    shift(tree[start], start, 1);
    if (!end) return;

    std::vector<std::pair<Position, Position>> changes{{end->member, end->parent}};  // a member and its other parent
    while (changes.back().first != start)
      changes.emplace_back(visits_[changes.back().first].child, changes.back().first);
    const auto swap_parents = [&] {
      double change = 0;
      for (auto& entry : changes) {
        change += shift(tree[entry.first], entry.first, -1);
        std::swap(tree[entry.first], entry.second);
        change += shift(tree[entry.first], entry.first, 1);
      }
      return change;
    };
    if (swap_parents() + end->depth_cost > 1e-9 * saved) swap_parents();
  }

  Connections connections_;
  Resources& resources_;
  Collective collective_;
  Neighbours neighbours_;
  Draws draws_;
  std::uint32_t pieces_ = 1;
  std::vector<Parents> trees_;

  std::uint64_t search_ = 0;   // counts the searches for a chain
  std::vector<Visit> visits_;  // by member

  /// The chains to extend: what each may cost at best, and its last member.
  std::priority_queue<std::pair<double, Position>, std::vector<std::pair<double, Position>>, std::greater<>> chains_;
};

}  // namespace

std::unique_ptr<Search> make_tree_search(Connections connections, Resources& resources, Collective collective,
                                         Position root) {
  return std::make_unique<TreeSearch>(std::move(connections), resources, collective, root);
}

}  // namespace podsim::synthesis
