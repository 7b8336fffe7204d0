// A fabric is a directed graph of chips and switches, with the routes over it. It does not change once it is built.
//
// Chips of one domain talk over the scale-up network, and all others over the scale-out network. A node's links have
// consecutive ids, in port order. Memory is linear in the links. Faults leave the graph as it is: they give the links
// capacities and the networks other routes. A fault that begins during a run gives the fabric a later state.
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

/// What faults have done to the links in one state of a fabric. Each vector is indexed by link.
struct Health {
  std::vector<double> capacity;         // the share of the link's rate that is left; 0 if it is dead
  std::vector<double> bundle_capacity;  // for a leader, the least in its bundle; empty if that is always its own
  std::vector<bool> unbundled;          // whether detours have taken the link out of its bundle
};

struct FabricChange;

/// One state of the nodes, links and routes of a cluster. Copies share the links.
class Fabric {
 public:
  /// The routes of each tier. A tier without links may have none.
  using Networks = std::array<std::shared_ptr<const Network>, tiers>;

  Fabric(Blueprint blueprint, Wiring wiring, Networks networks);

  const Blueprint& blueprint() const { return blueprint_; }
  /// Returns the graph in Boost.Graph's form, which graph.h defines.
  const GraphStore& store() const { return *store_; }

  /// Returns the number of chips in the graph, which is less than the blueprint's if the fabric is folded.
  std::uint32_t chips() const { return ranges_.front().count; }
  std::uint32_t nodes() const { return static_cast<std::uint32_t>(first_link_.size() - 1); }
  /// Returns the nodes role by role, the chips first.
  const std::vector<NodeRange>& node_ranges() const { return ranges_; }
  const NodeRange& range_of(Node node) const;
  /// Returns the name that faults and results use, such as "spine3", or "spine3p1" if the planes are built apart.
  std::string node_name(Node node) const;

  std::span<const Link> links() const { return links_; }
  const Link& link(LinkId link) const { return links_[link]; }
  Node source(LinkId link) const { return links_[links_[link].reverse].target; }
  /// Returns the link that leaves a node by one of its ports.
  LinkId link_at(Node node, std::uint32_t port) const { return first_link_[node] + port; }
  std::uint32_t ports(Node node) const { return first_link_[node + 1] - first_link_[node]; }
  auto links_from(Node node) const { return std::views::iota(first_link_[node], first_link_[node + 1]); }
  /// Returns the id of each node's first link, followed by the number of links.
  std::span<const LinkId> first_links() const { return first_link_; }
  /// Returns the link from a chip to its leaf in one of the planes that are built apart. The blueprint must have a
  /// generated scale-out network.
  LinkId nic_of(Chip chip, std::uint32_t plane = 0) const { return first_link_[chip + 1] - built_planes_ + plane; }
  /// Returns the parallel links from one node to another. Their reverses come in the same order from the other end.
  std::vector<LinkId> links_between(Node from, Node to) const;
  /// Returns the name that a fault uses: "chip0-switch0", or "leaf0-spine1.3" for one of several parallel links.
  std::string link_name(LinkId link) const;
  const std::vector<LinkKind>& kinds() const { return kinds_; }
  const LinkKind& kind_of(LinkId link) const { return kinds_[links_[link].kind]; }

  /// Returns the tier that carries traffic between two chips, or between a chip and the first switch of its domain.
  Tier tier_between(Node from, Node to) const {
    if (std::max(from, to) >= blueprint_.chips) return Tier::scale_up;
    return from / blueprint_.domain_chips == to / blueprint_.domain_chips ? Tier::scale_up : Tier::scale_out;
  }
  const Network& network(Tier tier) const { return *networks_[index_of(tier)]; }
  const Networks& networks() const { return networks_; }

  /// Returns a cable of a tier that has links. A tier's cables differ at most in rate and latency.
  const Cable& cable(Tier tier) const { return cables_[index_of(tier)]; }

  /// Returns whether the fabric stays as it was designed for the whole run: it has no faults and no later states.
  bool is_static() const { return blueprint_.faults.empty() && changes_.empty(); }

  /// Returns whether no link is slow or dead in this state.
  bool is_healthy() const { return !health_; }
  /// These three read the members of Health.
  double capacity(LinkId link) const { return health_ ? health_->capacity[link] : 1; }
  double bundle_capacity(LinkId leader) const {
    return health_ && !health_->bundle_capacity.empty() ? health_->bundle_capacity[leader] : capacity(leader);
  }
  bool is_unbundled(LinkId link) const { return health_ && health_->unbundled[link]; }
  /// Returns the link on which the load of this link's bundle is counted.
  LinkId leader(LinkId link) const { return is_unbundled(link) ? link : links_[link].leader; }
  /// Returns the load of a whole bundle divided by the load of its leader.
  double bundle_factor(LinkId leader) const { return is_unbundled(leader) ? 1 : kind_of(leader).bundle_factor; }

  /// Returns the later states, in order of time.
  const std::vector<FabricChange>& changes() const { return changes_; }

  /// Returns the most capacity that a link has in any state.
  double best_capacity(LinkId link) const;

  /// Returns a copy of the fabric with these capacities and routes.
  Fabric in_state(Health health, Networks networks) const;
  /// These two are for the code that builds a fabric. Changes must be added in order of time.
  void set_networks(Networks networks) { networks_ = std::move(networks); }
  void add_change(Time at, Fabric state);

  /// Returns the least latency of any link.
  Time least_latency() const;

  /// Adds to `load` a connection for each ordered pair of `team`, and returns the longest path in each tier.
  std::array<Path, tiers> add_exchange(std::vector<Chip> team, Load& load) const;

 private:
  Blueprint blueprint_;
  std::uint32_t built_planes_;
  std::vector<NodeRange> ranges_;
  std::vector<LinkKind> kinds_;
  Networks networks_;
  std::array<Cable, tiers> cables_;
  std::vector<LinkId> first_link_;
  std::shared_ptr<const GraphStore> store_;
  std::span<const Link> links_;           // the edge properties of the graph in `store_`
  std::shared_ptr<const Health> health_;  // null if this state is healthy
  std::vector<FabricChange> changes_;
};

/// The state that a fabric takes at some time during a run.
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
