// An immutable directed graph of chips and switches, with the routes over it.
//
// Chips of one domain talk over the scale-up network, and all others over the scale-out network. A node's links have
// consecutive ids, in port order. Memory is linear in the links.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "topology/blueprint.h"
#include "topology/link.h"
#include "topology/network.h"
#include "topology/wiring.h"

namespace podsim {

struct GraphStore;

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
};

Fabric build_fabric(const Blueprint& blueprint);

}  // namespace podsim
