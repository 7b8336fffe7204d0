#include "topology/faults/damage.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "topology/faults/detoured.h"
#include "topology/faults/planes.h"
#include "topology/routing/relayed.h"

namespace podsim {
namespace {

std::string describe_range(const Fabric& fabric, Node first, Node last) {
  if (first == last) return fabric.node_name(first);
  return fmt::format("{} {} {}", fabric.node_name(first), last == first + 1 ? "and" : "to", fabric.node_name(last));
}

/// Returns whether the range's nodes are in the plane. A generated network of one plane is plane 0.
bool is_in_plane(const Fabric& fabric, const NodeRange& range, std::uint32_t plane) {
  if (range.plane) return range.plane == plane;
  return plane == 0 && range.first != 0 && fabric.blueprint().scale_out && fabric.ports(range.first) > 0 &&
         fabric.kind_of(fabric.link_at(range.first, 0)).tier == Tier::scale_out;
}

/// Returns the node of that name, or one for each plane if they are built apart and the name has none.
std::vector<Node> nodes_named(const Fabric& fabric, std::string_view text) {
  const NodeName name = parse_node_name(text);
  std::vector<Node> nodes;
  std::string all;
  for (const NodeRange& range : fabric.node_ranges()) {
    if (range.role == name.role && name.number - range.numbered_from < range.count &&
        (!name.plane || is_in_plane(fabric, range, *name.plane)))
      nodes.push_back(range.first + name.number - range.numbered_from);
    if (range.plane.value_or(0) == 0)
      all += (all.empty() ? "" : "; ") + describe_range(fabric, range.first, range.first + range.count - 1);
  }
  if (!nodes.empty()) return nodes;
  const std::uint32_t planes = fabric.blueprint().built_planes();
  if (planes > 1) all += fmt::format("; and the same scale-out switches up to plane {}", planes - 1);
  if (planes == 1 && name.plane) all += "; see scale_out.planes";
  throw InputError("there is no {}; at this size the fabric has {}", text, all);
}

std::string describe_neighbours(const Fabric& fabric, Node node) {
  std::set<Node> neighbours;
  for (const LinkId link : fabric.links_from(node)) neighbours.insert(fabric.link(link).target);
  std::vector<std::string> runs;
  for (auto first = neighbours.begin(), last = first; first != neighbours.end(); first = ++last) {
    while (neighbours.contains(*last + 1) && &fabric.range_of(*last + 1) == &fabric.range_of(*first)) ++last;
    if (*last == *first + 1) last = first;
    runs.push_back(describe_range(fabric, *first, *last));
  }
  return runs.empty() ? "nothing" : list_choices(runs);
}

/// Returns the share of its rate that each link has at that time.
std::vector<double> capacities_at(const Fabric& fabric, Time now) {
  std::map<std::pair<Node, LinkId>, const Fault*> in_force;  // keyed by the fault's switch (or 0) and the link
  for (const Fault& fault : fabric.blueprint().faults) {
    if (fault.time > now) continue;
    for (const LinkId link : links_hit(fabric, fault)) {
      const Node owner = fault.target == Fault::Target::link ? 0 : fabric.source(link);
      const Fault*& held = in_force[{owner, std::min(link, fabric.link(link).reverse)}];
      if (held == nullptr || std::pair(fault.time, held->capacity) > std::pair(held->time, fault.capacity))
        held = &fault;
    }
  }
  std::vector<double> capacities(fabric.links().size(), 1);
  for (const auto& entry : in_force) {
    for (const LinkId link : {entry.first.second, fabric.link(entry.first.second).reverse}) {
      capacities[link] = std::min(capacities[link], entry.second->capacity);
    }
  }
  return capacities;
}

/// Returns a tier's network with the routes that `health` calls for.
std::shared_ptr<const Network> rerouted(const Fabric& healthy, Tier tier, Health& health) {
  const std::shared_ptr<const Network>& network = healthy.networks()[index_of(tier)];
  if (!network) return nullptr;
  if (tier == Tier::scale_out && healthy.blueprint().has_planes_apart()) return detour_planes(healthy, health);
  if (auto own = network->for_capacities(healthy, health.capacity)) return own;
  std::vector<LinkId> dead;
  for (LinkId link = 0; link < health.capacity.size(); ++link) {
    if (health.capacity[link] == 0 && healthy.kind_of(link).tier == tier) dead.push_back(link);
  }
  // An imported graph's network reads the capacities of slow links by itself.
  if (dead.empty() && healthy.blueprint().hardware.graph) return network;
  if (auto own = dead.empty() ? nullptr : network->round_dead_links(healthy, dead)) return own;
  return detour(healthy, {tier}, network, health).network;
}

Fabric state_at(const Fabric& healthy, Time now) {
  Health health{capacities_at(healthy, now)};
  if (std::ranges::all_of(health.capacity, [](double capacity) { return capacity == 1; })) return healthy;

  health.unbundled.resize(health.capacity.size());
  Fabric::Networks networks{rerouted(healthy, Tier::scale_up, health), rerouted(healthy, Tier::scale_out, health)};
  for (LinkId link = 0; link < health.capacity.size(); ++link) {
    const LinkId leader = health.unbundled[link] ? link : healthy.link(link).leader;
    if (health.capacity[link] >= health.capacity[leader]) continue;
    if (health.bundle_capacity.empty()) health.bundle_capacity = health.capacity;
    health.bundle_capacity[leader] = std::min(health.bundle_capacity[leader], health.capacity[link]);
  }
  return healthy.in_state(std::move(health), std::move(networks));
}

/// Returns the links between two nodes that a link fault covers.
std::vector<LinkId> links_named(const Fabric& fabric, const Fault& fault, Node one, Node other) {
  std::vector<LinkId> links = fabric.links_between(one, other);
  if (!fault.parallel || links.empty()) return links;
  if (*fault.parallel >= links.size()) {
    if (awaits_circuits(fabric, one, other)) return {};
    throw InputError("{} and {} have {} between them, numbered from 0", fault.one, fault.other,
                     links.size() == 1 ? "one link" : fmt::format("{} links", links.size()));
  }
  return {links[*fault.parallel]};
}

}  // namespace

bool awaits_circuits(const Fabric& fabric, Node one, Node other) {
  const Blueprint& blueprint = fabric.blueprint();
  if (!blueprint.is_direct_connect()) return false;
  const DirectConnect& design = blueprint.hardware.scale_out.value().direct_connect;
  const auto is_block = [&](Node node) { return fabric.range_of(node).role == fabric.node_ranges().back().role; };
  return design.engineered && !design.plan && one != other && is_block(one) && is_block(other);
}

std::vector<LinkId> links_hit(const Fabric& fabric, const Fault& fault) {
  const std::vector<Node> ones = nodes_named(fabric, fault.one);
  std::vector<LinkId> links;
  if (fault.target == Fault::Target::whole_switch) {
    if (fabric.range_of(ones.front()).role == fabric.range_of(0).role)
      throw InputError("{} is not a switch; name its links one by one", fault.one);
    for (const Node one : ones) std::ranges::copy(fabric.links_from(one), std::back_inserter(links));
    return links;
  }
  for (const Node other : nodes_named(fabric, fault.other)) {
    for (const Node one : ones) std::ranges::copy(links_named(fabric, fault, one, other), std::back_inserter(links));
  }
  if (links.empty() && !awaits_circuits(fabric, ones.front(), nodes_named(fabric, fault.other).front())) {
    throw InputError("{} has no link to {}, only to {}", fault.one, fault.other,
                     describe_neighbours(fabric, ones.front()));
  }
  return links;
}

Fabric with_faults(const Fabric& healthy) {
  std::set<Time> times;
  for (const Fault& fault : healthy.blueprint().faults) times.insert(fault.time);
  times.erase(Time{});
  if (times.size() > limits::fault_times) {
    throw InputError("faults begin at {} different times, past the limit of {}", times.size(), limits::fault_times);
  }
  Fabric fabric = with_relays(state_at(healthy, {}));
  for (const Time time : times) fabric.add_change(time, with_relays(state_at(healthy, time)));
  return fabric;
}

}  // namespace podsim
