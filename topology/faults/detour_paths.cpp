#include "topology/faults/detour_paths.h"

#include <algorithm>
#include <numeric>

#include "core/hash.h"
#include "topology/cut_off.h"
#include "topology/routing/even_split.h"

namespace podsim {

DetourPaths::DetourPaths(const Fabric& healthy, Tier tier, const std::vector<bool>& usable)
    : tier_(tier),
      first_forwarding_(uses_nics() ? healthy.chips() : 0),
      paths_(healthy.links(), healthy.first_links(), usable, std::vector(healthy.nodes(), true),
             ShortestPaths::Order::by_port) {
  classes_.reserve(healthy.nodes() - first_forwarding_);
  for (Node node = first_forwarding_; node < healthy.nodes(); ++node) {
    std::uint64_t& key = classes_.emplace_back();
    for (const LinkId link : healthy.links_from(node)) {
      if (usable[link])
        key = hash(key, std::uint64_t{link - healthy.link_at(node, 0)} << 32 | healthy.link(link).target);
    }
  }
}

Node DetourPaths::access_node(const Fabric& fabric, Chip chip) const {
  return uses_nics() ? fabric.link(fabric.nic_of(chip)).target : chip;
}

void DetourPaths::require_route(const Fabric& fabric, Chip from, Chip to) const {
  const auto is_attached = [&](Chip chip) { return !uses_nics() || fabric.capacity(fabric.nic_of(chip)) > 0; };
  const auto island_of = [&](Chip chip) { return paths_.island_of(access_node(fabric, chip)); };
  if (from == to || (is_attached(from) && is_attached(to) && island_of(from) == island_of(to))) return;
  report_cut_off(fabric, tier_, from);
}

LinkId DetourPaths::next_link(const Fabric& fabric, Node node, Chip to, std::uint64_t& entropy) const {
  if (node < first_forwarding_) return fabric.nic_of(node);
  const Node destination = access_node(fabric, to);
  if (node == destination) return fabric.link(fabric.nic_of(to)).reverse;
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
      loads.between.push_back({link, share});
    }
  };
  loads.hops = split_evenly(paths_, fabric, {&source, 1}, destination, record).hops;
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
  for (const LinkLoad& on : one.between) load.add(on.link, on.connections * connections);
  for (const End& end : destinations) {
    for (const LinkLoad& on : one.destination_ports)
      load.add(fabric.link(fabric.link_at(end.node, on.link)).reverse, on.connections * end.connections);
  }
  return connections > 0 ? one.hops : 0;
}

std::uint32_t DetourPaths::add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const {
  require_route(fabric, from, to);
  if (uses_nics()) {
    load.add(fabric.nic_of(from), 1);
    load.add(fabric.link(fabric.nic_of(to)).reverse, 1);
  }
  const End source{access_node(fabric, from), 1};
  const End destination{access_node(fabric, to), 1};
  return add_between_classes(fabric, {&source, 1}, {&destination, 1}, load) + (uses_nics() ? 2 : 0);
}

std::uint32_t DetourPaths::add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const {
  using Members = std::map<Node, std::vector<Chip>>;  // the team's chips at each access node of one class
  std::map<std::uint64_t, Members> classes;
  for (const Chip chip : team) {
    require_route(fabric, chip, team.front());
    classes[class_of(access_node(fabric, chip))][access_node(fabric, chip)].push_back(chip);
  }
  // This network carries nothing within a unit, which is a domain for scale-out and a single chip for scale-up.
  const std::uint32_t unit_chips = uses_nics() ? fabric.blueprint().domain_chips : 1;
  const auto unit_of = [&](Chip chip) { return chip / unit_chips - team.front() / unit_chips; };
  // `count` returns the connections from some chips to the peers, which `add_peers` adds (+1) and removes (-1).
  std::vector<double> peers_in_unit(unit_of(team.back()) + 1);
  double peers = 0;
  const auto add_peers = [&](std::span<const Chip> chips, double sign) {
    for (const Chip chip : chips) peers_in_unit[unit_of(chip)] += sign;
    peers += sign * static_cast<double>(chips.size());
  };
  const auto count = [&](std::span<const Chip> chips) {
    return std::transform_reduce(chips.begin(), chips.end(), 0.0, std::plus(),
                                 [&](Chip chip) { return peers - peers_in_unit[unit_of(chip)]; });
  };
  const auto ends_of = [&](const Members& ones, const Members& others) {
    std::vector<End> ends;
    const double same_class = &ones == &others ? 1 : 0;  // traffic within one access node is left out
    for (const auto& other : others) add_peers(other.second, 1);
    for (const auto& one : ones) {
      add_peers(one.second, -same_class);
      ends.push_back({one.first, count(one.second)});
      add_peers(one.second, same_class);
    }
    for (const auto& other : others) add_peers(other.second, -1);
    return ends;
  };

  if (uses_nics()) {
    add_peers(team, 1);
    for (const Chip& chip : team) {
      load.add(fabric.nic_of(chip), count({&chip, 1}));
      load.add(fabric.link(fabric.nic_of(chip)).reverse, count({&chip, 1}));
    }
    add_peers(team, -1);
  }
  std::uint32_t hops = 0;
  for (const auto& from : classes) {
    load.poll();
    for (const auto& to : classes) {
      hops = std::max(
          hops, add_between_classes(fabric, ends_of(from.second, to.second), ends_of(to.second, from.second), load));
    }
  }
  return hops + (uses_nics() ? 2 : 0);
}

}  // namespace podsim
