// An immutable directed graph of chips and switches, with the routes over it.
//
// Chips of one domain talk over the scale-up network, and all others over the scale-out network. A node's links have
// consecutive ids, in port order. Memory is linear in the links. Faults leave the graph as it is: they give the links
// capacities, the networks other routes, and the fabric later states.
#pragma once

#include <array>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "topology/blueprint.h"
#include "topology/link.h"
#include "topology/network.h"
#include "topology/wiring.h"

namespace podsim {

struct GraphStore;

/// Each is by link.
struct Health {
  std::vector<double> capacity;         // the share that is left
  std::vector<double> bundle_capacity;  // of a leader: the least in its bundle
  std::vector<bool> apart;              // whether it has left its bundle
};

struct FabricChange;

class Fabric {
 public:
  using Networks = std::array<std::shared_ptr<const Network>, tiers>;

  Fabric(Blueprint blueprint, Wiring wiring, Networks networks);

  const Blueprint& blueprint() const { return blueprint_; }
  const GraphStore& store() const { return *store_; }

  /// The chips in the graph: fewer than the blueprint's if it is folded.
  std::uint32_t chips() const { return ranges_.front().count; }
  std::uint32_t nodes() const { return static_cast<std::uint32_t>(first_link_.size() - 1); }
  const std::vector<NodeRange>& node_ranges() const { return ranges_; }
  const NodeRange& range_of(Node node) const;
  std::string node_name(Node node) const;

  std::span<const Link> links() const { return links_; }
  const Link& link(LinkId link) const { return links_[link]; }
  Node source(LinkId link) const { return links_[links_[link].reverse].target; }
  LinkId link_at(Node node, std::uint32_t port) const { return first_link_[node] + port; }
  std::uint32_t ports(Node node) const { return first_link_[node + 1] - first_link_[node]; }
  auto links_from(Node node) const { return std::views::iota(first_link_[node], first_link_[node + 1]); }
  std::span<const LinkId> first_links() const { return first_link_; }
  /// Returns the link from a chip to its leaf. The blueprint must have a generated scale-out network.
  LinkId nic_of(Chip chip) const { return first_link_[chip + 1] - 1; }
  /// In the same order from either end.
  std::vector<LinkId> links_between(Node from, Node to) const;
  /// As a fault names it: "chip0-switch0", or "leaf0-spine1.3" for one of several.
  std::string link_name(LinkId link) const;
  const std::vector<LinkKind>& kinds() const { return kinds_; }
  const LinkKind& kind_of(LinkId link) const { return kinds_[links_[link].kind]; }

  /// Either end may also be the first switch of the other's domain.
  Tier tier_between(Node from, Node to) const {
    if (std::max(from, to) >= blueprint_.chips) return Tier::scale_up;
    return from / blueprint_.domain_chips == to / blueprint_.domain_chips ? Tier::scale_up : Tier::scale_out;
  }
  const Network& network(Tier tier) const { return *networks_[index_of(tier)]; }
  const Networks& networks() const { return networks_; }

  /// The cable of a tier that has links.
  const Cable& cable(Tier tier) const { return cables_[index_of(tier)]; }

  /// Returns whether the fabric stays as it was designed for the whole run: it has no faults and no later states.
  bool is_static() const { return blueprint_.faults.empty() && changes_.empty(); }

  /// Whether no link is slow or dead in this state.
  bool is_healthy() const { return !health_; }
  double capacity(LinkId link) const { return health_ ? health_->capacity[link] : 1; }
  double bundle_capacity(LinkId leader) const { return health_ ? health_->bundle_capacity[leader] : 1; }
  bool is_apart(LinkId link) const { return health_ && health_->apart[link]; }
  LinkId leader(LinkId link) const { return is_apart(link) ? link : links_[link].leader; }
  double stands_for(LinkId leader) const { return is_apart(leader) ? 1 : kind_of(leader).stands_for; }

  /// The later states, in order of time.
  const std::vector<FabricChange>& changes() const { return changes_; }

  /// The most capacity that a link has in any state.
  double best_capacity(LinkId link) const;

  Fabric in_state(Health health, Networks networks) const;
  void set_networks(Networks networks) { networks_ = std::move(networks); }
  void add_change(Time at, Fabric state);

  /// Of any link.
  Time least_latency() const;

  /// Adds a connection for each ordered pair of `team`, and returns the longest path in each tier.
  std::array<Path, tiers> add_exchange(std::vector<Chip> team, Load& load) const;

 private:
  Blueprint blueprint_;
  std::vector<NodeRange> ranges_;
  std::vector<LinkKind> kinds_;
  Networks networks_;
  std::array<Cable, tiers> cables_;
  std::vector<LinkId> first_link_;
  std::shared_ptr<const GraphStore> store_;
  std::span<const Link> links_;  // the graph's edge properties
  std::shared_ptr<const Health> health_;
  std::vector<FabricChange> changes_;
};

struct FabricChange {
  Time at;
  Fabric state;
};

/// Adds an exchange one pair at a time. It is the reference implementation of Network::add_exchange, and serves as
/// that function for networks that have no faster way.
Path add_exchange_by_pairs(const Network& network, const Fabric& fabric, std::span<const Chip> team, Load& load);

/// Calls `visit(link)` for each link on the route of one packet, and returns the number of hops. The network's type is
/// a parameter so that a final class makes no virtual calls.
template <typename SomeNetwork, typename Visit>
std::uint32_t follow_route(const SomeNetwork& network, const Fabric& fabric, const RouteRequest& request,
                           const Visit& visit) {
  std::uint32_t hops = 0;
  Node node = request.from;
  for (Route left = network.route(fabric, request); left != 0; ++hops) {
    const LinkId link = network.forward(fabric, node, left);
    visit(link);
    node = fabric.link(link).target;
  }
  return hops;
}

}  // namespace podsim
