#include "topology/fabric.h"

#include <algorithm>
#include <numeric>

#include <boost/iterator/transform_iterator.hpp>

#include "core/error.h"
#include "topology/graph.h"

namespace podsim {
namespace {

/// Returns both directions of each connection, indexed by link id.
std::vector<Link> place_links(const Wiring& wiring, const std::vector<LinkId>& first_link) {
  const auto link_at = [&](Port port) {
    ensure(port.number < wiring.ports[port.node], "a generator left a gap in a node's ports");
    return first_link[port.node] + port.number;
  };
  std::vector<Link> links(first_link.back());
  for (const Wiring::Connection& connection : wiring.connections) {
    const Wiring::Connection& leader = wiring.connections[connection.leader];
    const LinkId out = link_at(connection.one);
    const LinkId back = link_at(connection.other);
    links[out] = {connection.other.node, back, link_at(leader.one), connection.kind};
    links[back] = {connection.one.node, out, link_at(leader.other), connection.kind};
  }
  return links;
}

std::shared_ptr<const GraphStore> make_graph(const std::vector<Link>& links, Node nodes) {
  const auto ends = [&links](const Link& link) { return std::pair(links[link.reverse].target, link.target); };
  return std::make_shared<const GraphStore>(GraphStore{Graph(
      boost::edges_are_sorted, boost::make_transform_iterator(links.begin(), ends),
      boost::make_transform_iterator(links.end(), ends), links.begin(), nodes, static_cast<LinkId>(links.size()))});
}

}  // namespace

Fabric::Fabric(Blueprint blueprint, Wiring wiring, Networks networks)
    : blueprint_(std::move(blueprint)),
      built_planes_(blueprint_.built_planes()),
      ranges_(std::move(wiring.ranges)),
      kinds_(std::move(wiring.kinds)),
      networks_(std::move(networks)),
      first_link_(wiring.ports.size() + 1) {
  for (const LinkKind& kind : kinds_) cables_.at(index_of(kind.tier)) = kind.cable;
  std::partial_sum(wiring.ports.begin(), wiring.ports.end(), first_link_.begin() + 1);
  const std::vector<Link> links = place_links(wiring, first_link_);
  wiring.connections = std::vector<Wiring::Connection>();
  store_ = make_graph(links, nodes());
  if (!links.empty()) links_ = {&store_->graph[*boost::edges(store_->graph).first], links.size()};
}

const NodeRange& Fabric::range_of(Node node) const {
  return *(std::ranges::upper_bound(ranges_, node, {}, &NodeRange::first) - 1);
}

std::string Fabric::node_name(Node node) const {
  const NodeRange& range = range_of(node);
  return NodeName{std::string(range.role), node - range.first + range.numbered_from, range.plane}.text();
}

std::vector<LinkId> Fabric::links_between(Node from, Node to) const {
  std::vector<LinkId> found;
  for (const LinkId link : links_from(std::min(from, to))) {
    if (links_[link].target == std::max(from, to)) found.push_back(from <= to ? link : links_[link].reverse);
  }
  return found;
}

std::string Fabric::link_name(LinkId link) const {
  const std::vector<LinkId> parallel = links_between(source(link), links_[link].target);
  const std::string ends = fmt::format("{}-{}", node_name(source(link)), node_name(links_[link].target));
  return parallel.size() == 1 ? ends : fmt::format("{}.{}", ends, std::ranges::find(parallel, link) - parallel.begin());
}

double Fabric::best_capacity(LinkId link) const {
  double best = capacity(link);
  for (const FabricChange& change : changes_) best = std::max(best, change.state.capacity(link));
  return best;
}

Fabric Fabric::in_state(Health health, Networks networks) const {
  Fabric state = *this;
  state.health_ = std::make_shared<const Health>(std::move(health));
  state.networks_ = std::move(networks);
  return state;
}

void Fabric::add_change(Time at, Fabric state) { changes_.push_back({at, std::move(state)}); }

Time Fabric::least_latency() const {
  if (kinds_.empty()) return {};
  return std::ranges::min_element(kinds_, {}, [](const LinkKind& kind) { return kind.cable.latency; })->cable.latency;
}

std::array<Path, tiers> Fabric::add_exchange(std::vector<Chip> team, Load& load) const {
  std::ranges::sort(team);
  Path inside;
  for (auto first = team.begin(); first != team.end();) {
    const auto last =
        std::find_if(first, team.end(), [&](Chip chip) { return tier_between(*first, chip) == Tier::scale_out; });
    if (last - first > 1) inside = longer_of(inside, network(Tier::scale_up).add_exchange(*this, {first, last}, load));
    first = last;
  }
  if (team.empty() || tier_between(team.front(), team.back()) == Tier::scale_up) return {inside, Path{}};
  return {inside, network(Tier::scale_out).add_exchange(*this, team, load)};
}

Path Network::add_weighted_exchange(const Fabric& fabric, std::span<const WeightedChip> members, Load& load) const {
  Path longest;
  for (const WeightedChip& from : members) {
    if (from.sends == 0) continue;
    if (members.size() > 256) load.poll();
    for (const WeightedChip& to : members) {
      if (to.receives == 0 || fabric.tier_between(from.chip, to.chip) != Tier::scale_out) continue;
      longest = longer_of(longest, load.scaled(static_cast<double>(from.sends) * to.receives,
                                               [&] { return add_pair(fabric, from.chip, to.chip, load); }));
    }
  }
  return longest;
}

Path add_exchange_by_pairs(const Network& network, const Fabric& fabric, std::span<const Chip> team, Load& load) {
  if (team.empty()) return {};
  // A network that the fabric does not know is part of one that it does, and is given only teams of its own tier.
  Tier tier = fabric.tier_between(team.front(), team.back());
  for (const Tier known : {Tier::scale_up, Tier::scale_out}) {
    if (fabric.networks()[index_of(known)].get() == &network) tier = known;
  }
  Path longest;
  for (const Chip from : team) {
    if (team.size() > 256) load.poll();
    for (const Chip to : team) {
      if (from == to || fabric.tier_between(from, to) != tier) continue;
      longest = longer_of(longest, network.add_pair(fabric, from, to, load));
    }
  }
  return longest;
}

}  // namespace podsim
