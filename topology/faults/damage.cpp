#include "topology/faults/damage.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"
#include "topology/faults/detoured.h"

namespace podsim {
namespace {

std::string describe_range(const Fabric& fabric, Node first, Node last) {
  if (first == last) return fabric.node_name(first);
  return fmt::format("{} {} {}", fabric.node_name(first), last == first + 1 ? "and" : "to", fabric.node_name(last));
}

Node node_named(const Fabric& fabric, std::string_view name) {
  const std::size_t digits = name.find_first_of("0123456789");
  const auto number = std::stoul(std::string(name.substr(digits)));
  std::string all;
  for (const NodeRange& range : fabric.node_ranges()) {
    if (range.role == name.substr(0, digits) && number - range.numbered_from < range.count)
      return range.first + static_cast<Node>(number - range.numbered_from);
    all += (all.empty() ? "" : "; ") + describe_range(fabric, range.first, range.first + range.count - 1);
  }
  throw InputError("there is no {}; at this size the fabric has {}", name, all);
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

Fabric state_at(const Fabric& healthy, Time now) {
  Health health{capacities_at(healthy, now)};
  if (std::ranges::all_of(health.capacity, [](double capacity) { return capacity == 1; })) return healthy;

  std::array<std::vector<LinkId>, tiers> dead;
  for (LinkId link = 0; link < health.capacity.size(); ++link) {
    if (health.capacity[link] == 0) dead.at(index_of(healthy.kind_of(link).tier)).push_back(link);
  }
  Fabric::Networks networks = healthy.networks();
  health.unbundled.resize(health.capacity.size());
  for (const Tier tier : {Tier::scale_up, Tier::scale_out}) {
    const std::vector<LinkId>& links = dead.at(index_of(tier));
    if (links.empty()) continue;
    auto& network = networks.at(index_of(tier));
    auto own = network->round_dead_links(healthy, links);
    network = own ? std::move(own) : detour(healthy, tier, links, health.unbundled);
  }
  for (LinkId link = 0; link < health.capacity.size(); ++link) {
    const LinkId leader = health.unbundled[link] ? link : healthy.link(link).leader;
    if (health.capacity[link] >= health.capacity[leader]) continue;
    if (health.bundle_capacity.empty()) health.bundle_capacity = health.capacity;
    health.bundle_capacity[leader] = std::min(health.bundle_capacity[leader], health.capacity[link]);
  }
  return healthy.in_state(std::move(health), std::move(networks));
}

}  // namespace

std::vector<LinkId> links_hit(const Fabric& fabric, const Fault& fault) {
  const Node one = node_named(fabric, fault.one);
  if (fault.target == Fault::Target::whole_switch) {
    if (fabric.range_of(one).role == fabric.range_of(0).role)
      throw InputError("{} is not a switch; name its links one by one", fault.one);
    return {fabric.links_from(one).begin(), fabric.links_from(one).end()};
  }
  std::vector<LinkId> links = fabric.links_between(one, node_named(fabric, fault.other));
  if (links.empty()) {
    throw InputError("{} has no link to {}, only to {}", fault.one, fault.other, describe_neighbours(fabric, one));
  }
  if (!fault.parallel) return links;
  if (*fault.parallel >= links.size()) {
    throw InputError("{} and {} have {} between them, numbered from 0", fault.one, fault.other,
                     links.size() == 1 ? "one link" : fmt::format("{} links", links.size()));
  }
  return {links[*fault.parallel]};
}

Fabric with_faults(const Fabric& healthy) {
  std::set<Time> times;
  for (const Fault& fault : healthy.blueprint().faults) times.insert(fault.time);
  times.erase(Time{});
  if (times.size() > limits::fault_times) {
    throw InputError("faults begin at {} different times, past the limit of {}", times.size(), limits::fault_times);
  }
  Fabric fabric = state_at(healthy, {});
  for (const Time time : times) fabric.add_change(time, state_at(healthy, time));
  return fabric;
}

}  // namespace podsim
