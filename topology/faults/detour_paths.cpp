#include "topology/faults/detour_paths.h"

#include <algorithm>
#include <bit>

#include "core/hash.h"
#include "topology/cut_off.h"
#include "topology/routing/capacity_split.h"
#include "topology/routing/even_split.h"

namespace podsim {
namespace {

ShortestPaths paths_over(const Fabric& fabric, const std::vector<bool>& usable) {
  return {fabric.links(), fabric.first_links(), usable, std::vector(fabric.nodes(), true),
          ShortestPaths::Order::by_port};
}

std::vector<bool> live_among(std::vector<bool> links, const std::vector<double>& capacity) {
  for (LinkId link = 0; link < links.size(); ++link) {
    if (capacity[link] == 0) links[link] = false;
  }
  return links;
}

/// A set of the senders, or of the receivers, of an exchange. It counts their connections with other members, leaving
/// out those within a unit, which is a run of consecutive chips.
class Peers {
 public:
  using Weight = std::uint32_t WeightedChip::*;

  /// The set starts empty. `own` is a peer's weight, and `other` that of a chip at the other end of a connection.
  Peers(std::span<const WeightedChip> team, std::uint32_t unit_chips, Weight own, Weight other)
      : unit_chips_(unit_chips),
        first_unit_(team.front().chip / unit_chips),
        own_(own),
        other_(other),
        in_unit_(unit_of(team.back()) + 1) {}

  /// Adds members to the set if `sign` is 1, and removes them if it is -1.
  void add(std::span<const WeightedChip> members, double sign) {
    for (const WeightedChip& member : members) {
      in_unit_[unit_of(member)] += sign * (member.*own_);
      all_ += sign * (member.*own_);
    }
  }

  double connections_with(std::span<const WeightedChip> members) const {
    double connections = 0;
    for (const WeightedChip& member : members) connections += (member.*other_) * (all_ - in_unit_[unit_of(member)]);
    return connections;
  }

 private:
  std::uint32_t unit_of(const WeightedChip& member) const { return member.chip / unit_chips_ - first_unit_; }

  std::uint32_t unit_chips_;
  std::uint32_t first_unit_;
  Weight own_;
  Weight other_;
  std::vector<double> in_unit_;
  double all_ = 0;
};

}  // namespace

bool NetworkId::has_link(const Fabric& fabric, LinkId link) const {
  return fabric.kind_of(link).tier == tier &&
         fabric.range_of(std::max(fabric.source(link), fabric.link(link).target)).plane.value_or(0) == plane;
}

bool NetworkId::has_transit_link(const Fabric& fabric, LinkId link) const {
  return has_link(fabric, link) &&
         (tier == Tier::scale_up || std::min(fabric.source(link), fabric.link(link).target) >= fabric.chips());
}

bool NetworkId::adapts(const Fabric& fabric) const {
  return tier == Tier::scale_out && fabric.blueprint().hardware.scale_out.value().adapts();
}

DetourPaths::DetourPaths(const Fabric& healthy, NetworkId network, const std::vector<bool>& transit,
                         const std::vector<double>& capacity)
    : tier_(network.tier),
      plane_(network.plane),
      first_forwarding_(uses_nics() ? healthy.chips() : 0),
      paths_(paths_over(healthy, live_among(transit, capacity))) {
  if (network.adapts(healthy)) healthy_paths_.emplace(paths_over(healthy, transit));
  classes_.reserve(healthy.nodes() - first_forwarding_);
  for (Node node = first_forwarding_; node < healthy.nodes(); ++node) {
    // A node without live links reaches no other, and so is a class by itself.
    std::uint64_t& key = classes_.emplace_back(paths_.links_from(node).empty() ? mix(node + 1) : 0);
    for (const LinkId link : healthy.links_from(node)) {
      if (!transit[link] || capacity[link] == 0) continue;
      key = hash(key, std::uint64_t{link - healthy.link_at(node, 0)} << 32 | healthy.link(link).target);
      if (healthy_paths_) key = hash(key, std::bit_cast<std::uint64_t>(capacity[link]));
    }
  }
}

Node DetourPaths::access_node(const Fabric& fabric, Chip chip) const {
  return uses_nics() ? fabric.link(fabric.nic_of(chip, plane_)).target : chip;
}

bool DetourPaths::has_route(const Fabric& fabric, Chip from, Chip to) const {
  const auto is_attached = [&](Chip chip) { return !uses_nics() || fabric.capacity(fabric.nic_of(chip, plane_)) > 0; };
  return from == to ||
         (is_attached(from) && is_attached(to) && island_of_chip(fabric, from) == island_of_chip(fabric, to));
}

void DetourPaths::require_route(const Fabric& fabric, Chip from, Chip to) const {
  if (!has_route(fabric, from, to)) report_cut_off(fabric, tier_, from);
}

double DetourPaths::share_left(const Fabric& fabric, Chip from, Chip to) const {
  const Node source = access_node(fabric, from);
  const Node destination = access_node(fabric, to);
  return !healthy_paths_ || source == destination ? 1 : loads_between(fabric, source, destination).share_left;
}

LinkId DetourPaths::next_link(const Fabric& fabric, Node node, Chip to, std::uint64_t& entropy) const {
  if (node < first_forwarding_) return fabric.nic_of(node, plane_);
  const Node destination = access_node(fabric, to);
  if (node == destination) return fabric.link(fabric.nic_of(to, plane_)).reverse;
  return paths_.next_hops(fabric, node, destination).pick(fabric, node, entropy);
}

Node DetourPaths::equal_hops(const Fabric& fabric, Node node, Chip to, std::vector<LinkId>& links) const {
  const Node destination = access_node(fabric, to);
  if (node >= fabric.chips() && node != destination)
    paths_.for_each_next_hop(node, destination, [&](LinkId link) { links.push_back(link); });
  return destination;
}

const DetourPaths::ClassLoads& DetourPaths::loads_between(const Fabric& fabric, Node source, Node destination) const {
  const std::pair classes(class_of(source), class_of(destination));
  const std::scoped_lock lock(mutex_);
  if (const auto known = known_loads_.find(classes); known != known_loads_.end()) return known->second;
  ClassLoads loads;
  const auto record = [&](LinkId link, double share) {
    if (const LinkId port = link - fabric.link_at(source, 0); port < fabric.ports(source)) {
      loads.source_ports.push_back({port, share});
    } else if (fabric.link(link).target == destination) {
      loads.destination_ports.push_back({fabric.link(link).reverse - fabric.link_at(destination, 0), share});
    } else {
      loads.between.links.push_back({link, share});
      loads.between.rate =
          std::min(loads.between.rate, fabric.kind_of(link).usable() * (fabric.capacity(link) / share));
    }
  };
  if (healthy_paths_) {
    // The longer paths round dead links serve only if all the usual ones are dead.
    for (const ShortestPaths* paths : {&*healthy_paths_, &paths_}) {
      const CapacitySplit split(*paths, fabric, {&source, 1}, destination);
      loads.share_left = split.share_left(0);
      loads.hops = split.send(record).hops;
      if (loads.share_left > 0) break;
    }
  } else {
    loads.hops = split_evenly(paths_, fabric, {&source, 1}, destination, record).hops;
  }
  return known_loads_.emplace(classes, std::move(loads)).first->second;
}

/// Adds the connections from the members of one class to those of another, or of the same. Returns their hops.
std::uint32_t DetourPaths::add_between_classes(const Fabric& fabric, std::span<const End> sources,
                                               std::span<const End> destinations, Load& load) const {
  if (sources.front().node == destinations.back().node) return 0;
  const ClassLoads& one = loads_between(fabric, sources.front().node, destinations.back().node);
  double connections = 0;
  for (const End& end : sources) {
    connections += end.connections;
    for (const LinkLoad& on : one.source_ports)
      load.add(fabric.link_at(end.node, on.link), on.connections * end.connections);
  }
  if (!one.between.links.empty()) load.add(one.between, connections);
  for (const End& end : destinations) {
    for (const LinkLoad& on : one.destination_ports)
      load.add(fabric.link(fabric.link_at(end.node, on.link)).reverse, on.connections * end.connections);
  }
  return connections > 0 ? one.hops : 0;
}

std::uint32_t DetourPaths::add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const {
  require_route(fabric, from, to);
  if (uses_nics()) {
    load.add(fabric.nic_of(from, plane_), 1);
    load.add(fabric.link(fabric.nic_of(to, plane_)).reverse, 1);
  }
  const End source{access_node(fabric, from), 1};
  const End destination{access_node(fabric, to), 1};
  return add_between_classes(fabric, {&source, 1}, {&destination, 1}, load) + (uses_nics() ? 2 : 0);
}

std::uint32_t DetourPaths::add_exchange(const Fabric& fabric, std::span<const WeightedChip> team, Load& load) const {
  using Members = std::map<Node, std::vector<WeightedChip>>;  // the team's chips at each access node of one class
  std::map<std::uint64_t, Members> classes;
  for (const WeightedChip& member : team) {
    require_route(fabric, member.chip, team.front().chip);
    classes[class_of_chip(fabric, member.chip)][access_node(fabric, member.chip)].push_back(member);
  }
  // This network carries nothing within a unit, which is a domain for scale-out and a single chip for scale-up.
  const std::uint32_t unit_chips = uses_nics() ? fabric.blueprint().domain_chips : 1;
  Peers receivers(team, unit_chips, &WeightedChip::receives, &WeightedChip::sends);
  Peers senders(team, unit_chips, &WeightedChip::sends, &WeightedChip::receives);
  const auto ends_of = [&](const Members& ones, const Members& others, Peers& peers) {
    std::vector<End> ends;
    const double same_class = &ones == &others ? 1 : 0;  // traffic within one access node is left out
    for (const auto& other : others) peers.add(other.second, 1);
    for (const auto& one : ones) {
      peers.add(one.second, -same_class);
      ends.push_back({one.first, peers.connections_with(one.second)});
      peers.add(one.second, same_class);
    }
    for (const auto& other : others) peers.add(other.second, -1);
    return ends;
  };

  if (uses_nics()) {
    for (Peers* peers : {&receivers, &senders}) peers->add(team, 1);
    for (const WeightedChip& member : team) {
      load.add(fabric.nic_of(member.chip, plane_), receivers.connections_with({&member, 1}));
      load.add(fabric.link(fabric.nic_of(member.chip, plane_)).reverse, senders.connections_with({&member, 1}));
    }
    for (Peers* peers : {&receivers, &senders}) peers->add(team, -1);
  }
  std::uint32_t hops = 0;
  for (const auto& from : classes) {
    load.poll();
    for (const auto& to : classes) {
      hops = std::max(hops, add_between_classes(fabric, ends_of(from.second, to.second, receivers),
                                                ends_of(to.second, from.second, senders), load));
    }
  }
  return hops + (uses_nics() ? 2 : 0);
}

}  // namespace podsim
