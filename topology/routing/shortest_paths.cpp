#include "topology/routing/shortest_paths.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/hash.h"

namespace podsim {
namespace {

constexpr std::uint8_t unreached = 0xff;

/// Breadth first. `enter(link)` says whether a link leads somewhere new, and notes that it has.
template <typename Enter>
std::vector<Node> search(const Fabric& fabric, Node start, const Enter& enter) {
  std::vector<Node> reached{start};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const LinkId link : fabric.links_from(reached[next])) {
      if (enter(link)) reached.push_back(fabric.link(link).target);
    }
  }
  return reached;
}

/// By node, the lowest that live links of the tier join it to.
template <typename IsLive>
std::vector<Node> find_islands(const Fabric& fabric, Tier tier, const IsLive& is_live) {
  std::vector<Node> islands(fabric.nodes(), fabric.nodes());
  for (Node start = 0; start < fabric.nodes(); ++start) {
    if (islands[start] < start) continue;
    islands[start] = start;
    search(fabric, start, [&](LinkId link) {
      return fabric.kind_of(link).tier == tier && is_live(link) &&
             std::exchange(islands[fabric.link(link).target], start) != start;
    });
  }
  return islands;
}

LinkId nic(const Fabric& fabric, Chip chip) { return fabric.links_from(chip).back(); }

}  // namespace

void report_cut(const Fabric& fabric, Tier tier, Chip chip) {
  const std::vector<Node> islands = find_islands(fabric, tier, [&](LinkId link) { return fabric.capacity(link) > 0; });
  const std::uint32_t span = tier == Tier::scale_up ? fabric.blueprint().domain_chips : fabric.chips();
  const auto members = std::views::iota(chip - chip % span, std::min(chip - chip % span + span, fabric.chips()));
  std::vector<std::uint32_t> sizes(fabric.chips());
  for (const Chip member : members) ++sizes[islands[member]];
  const auto largest = static_cast<Node>(std::ranges::max_element(sizes) - sizes.begin());
  std::vector<Chip> few;
  std::vector<Chip> many;
  for (const Chip member : members) (islands[member] == largest ? many : few).push_back(member);
  // Its own domain it still reaches.
  const auto is_near = [&](Chip other) { return fabric.tier_between(few.front(), other) != tier; };
  if (!std::ranges::all_of(many, is_near)) std::erase_if(many, is_near);
  const auto describe = [](const std::vector<Chip>& chips, std::size_t most) {
    std::string text;
    for (std::size_t index = 0; index < std::min(chips.size(), most); ++index) {
      text += fmt::format("{}chip{}", index == 0 ? "" : index + 1 == chips.size() ? " and " : ", ", chips[index]);
    }
    return chips.size() <= most ? text : fmt::format("{} and {} more", text, format_count(chips.size() - most));
  };
  throw RunError("dead {} links cut {} off from {}", tier == Tier::scale_up ? "scale-up" : "scale-out",
                 describe(few, 4), describe(many, 1));
}

ShortestPaths::ShortestPaths(const Fabric& healthy, Tier tier, std::span<const LinkId> dead)
    : tier_(tier),
      first_forwarding_(tier == Tier::scale_up ? 0 : healthy.chips()),
      places_(healthy.nodes()),
      sizes_(healthy.nodes()),
      twins_(healthy.nodes()),
      goals_(healthy.nodes() - first_forwarding_) {
  const auto is_live = [&](LinkId link) { return !std::ranges::binary_search(dead, link); };
  islands_ = find_islands(healthy, tier, is_live);
  place_nodes(healthy);
  for (Node node = first_forwarding_; node < healthy.nodes(); ++node) {
    for (const LinkId link : healthy.links_from(node)) {
      if (!carries(healthy, link) || !is_live(link)) continue;
      twins_[node] =
          hash(twins_[node], std::uint64_t{link - healthy.link_at(node, 0)} << 32 | healthy.link(link).target);
    }
  }
}

void ShortestPaths::place_nodes(const Fabric& fabric) {
  for (Node start = first_forwarding_; start < fabric.nodes(); ++start) {
    if (std::exchange(sizes_[start], std::max(sizes_[start], 1U)) != 0) continue;
    const std::vector<Node> joined = search(fabric, start, [&](LinkId link) {
      const Node node = fabric.link(link).target;
      return fabric.kind_of(link).tier == tier_ && !hangs(node) && std::exchange(sizes_[node], 1) == 0;
    });
    for (std::uint32_t place = 0; place < joined.size(); ++place) {
      places_[joined[place]] = place;
      sizes_[joined[place]] = static_cast<std::uint32_t>(joined.size());
    }
  }
}

bool ShortestPaths::carries(const Fabric& fabric, LinkId link) const {
  return !hangs(fabric.link(link).target) && fabric.kind_of(link).tier == tier_ && fabric.capacity(link) > 0;
}

Node ShortestPaths::goal_of(const Fabric& fabric, Chip chip) const {
  return hangs(chip) ? fabric.link(nic(fabric, chip)).target : chip;
}

const ShortestPaths::Distances& ShortestPaths::towards(const Fabric& fabric, Node goal) const {
  Goal& found = goals_[goal - first_forwarding_];
  std::call_once(found.searched, [&] {
    Distances distances(sizes_[goal], unreached);
    distances[places_[goal]] = 0;
    search(fabric, goal, [&](LinkId link) {
      if (!carries(fabric, link)) return false;
      std::uint8_t& distance = distances[places_[fabric.link(link).target]];
      if (distance != unreached) return false;
      distance = static_cast<std::uint8_t>(distances[places_[fabric.source(link)]] + 1);
      return distance != unreached;
    });
    found.distances = std::move(distances);
  });
  return found.distances;
}

/// Calls `visit(link, width)` for each link that leads one hop nearer.
template <typename Visit>
void ShortestPaths::for_each_way(const Fabric& fabric, Node node, const Distances& distances,
                                 const Visit& visit) const {
  for (const LinkId link : fabric.links_from(node)) {
    if (carries(fabric, link) && distances[places_[fabric.link(link).target]] + 1 == distances[places_[node]]) {
      visit(link, fabric.kind_of(link).width);
    }
  }
}

void ShortestPaths::require_path(const Fabric& fabric, Chip from, Chip to) const {
  if (islands_[from] != islands_[to]) report_cut(fabric, tier_, from);
}

LinkId ShortestPaths::next_link(const Fabric& fabric, Node node, Chip to, std::uint64_t& turn) const {
  if (hangs(node)) return nic(fabric, node);
  const Node goal = goal_of(fabric, to);
  if (node == goal) return fabric.link(nic(fabric, to)).reverse;
  const Distances& distances = towards(fabric, goal);
  std::uint64_t cables = 0;
  for_each_way(fabric, node, distances, [&](LinkId, std::uint32_t width) { cables += width; });
  const std::uint64_t pick = (turn + node) % cables;
  turn = (turn + node) / cables + pick;

  LinkId picked = 0;
  std::uint64_t passed = 0;
  for_each_way(fabric, node, distances, [&](LinkId link, std::uint32_t width) {
    if (passed <= pick) picked = link;
    passed += width;
  });
  return picked;
}

/// Lets one connection run down to the goal, a hop at a time.
ShortestPaths::Spread ShortestPaths::pour(const Fabric& fabric, Node start, Node goal) const {
  const Distances& distances = towards(fabric, goal);
  Spread spread{.hops = distances[places_[start]]};
  if (spread.hops == unreached) throw RunError("the way round the dead links is too long");
  std::map<Node, double> front{{start, 1}};
  for (std::uint32_t hop = 0; hop < spread.hops; ++hop) {
    for (const auto& held : std::exchange(front, {})) {
      double cables = 0;
      for_each_way(fabric, held.first, distances, [&](LinkId, double width) { cables += width; });
      for_each_way(fabric, held.first, distances, [&](LinkId link, double width) {
        const double share = held.second * width / cables;
        front[fabric.link(link).target] += share;
        if (hop == 0) {
          spread.first_ports.push_back({link - fabric.link_at(start, 0), share});
        } else if (hop + 1 == spread.hops) {
          spread.last_ports.push_back({fabric.link(link).reverse - fabric.link_at(goal, 0), share});
        } else {
          spread.between.push_back({link, share});
        }
      });
    }
  }
  return spread;
}

/// From one set of twins to another, or within one. Returns the hops.
std::uint32_t ShortestPaths::spread(const Fabric& fabric, std::span<const End> starts, std::span<const End> goals,
                                    Load& load) const {
  const Node start = starts.front().goal;
  const Node goal = goals.back().goal;
  if (start == goal) return 0;
  std::unique_lock lock(mutex_);
  auto found = spreads_.find({twins_[start], twins_[goal]});
  if (found == spreads_.end())
    found = spreads_.emplace(std::pair(twins_[start], twins_[goal]), pour(fabric, start, goal)).first;
  lock.unlock();

  const Spread& shares = found->second;
  double connections = 0;
  for (const End& end : starts) {
    connections += end.connections;
    for (const LinkLoad& on : shares.first_ports)
      load.add(fabric.link_at(end.goal, on.link), on.connections * end.connections);
  }
  for (const LinkLoad& on : shares.between) load.add(on.link, on.connections * connections);
  for (const End& end : goals) {
    for (const LinkLoad& on : shares.last_ports)
      load.add(fabric.link(fabric.link_at(end.goal, on.link)).reverse, on.connections * end.connections);
  }
  return connections > 0 ? shares.hops : 0;
}

std::uint32_t ShortestPaths::spread_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const {
  require_path(fabric, from, to);
  if (hangs(from)) {
    load.add(nic(fabric, from), 1);
    load.add(fabric.link(nic(fabric, to)).reverse, 1);
  }
  const End start{goal_of(fabric, from), 1};
  const End goal{goal_of(fabric, to), 1};
  return spread(fabric, {&start, 1}, {&goal, 1}, load) + (hangs(from) ? 2 : 0);
}

std::uint32_t ShortestPaths::spread_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const {
  // This network carries nothing within a party.
  const std::uint32_t party_chips = hangs(0) ? fabric.blueprint().domain_chips : 1;
  const auto party_of = [&](Chip chip) { return chip / party_chips - team.front() / party_chips; };
  std::vector<double> in_party(party_of(team.back()) + 1);
  using ByGoal = std::map<Node, std::vector<Chip>>;
  std::map<std::uint64_t, ByGoal> by_twins;
  for (const Chip chip : team) {
    require_path(fabric, chip, team.front());
    by_twins[twins_[goal_of(fabric, chip)]][goal_of(fabric, chip)].push_back(chip);
  }
  // Counts the connections from chips to those that have been tallied.
  double tallied = 0;
  const auto tally = [&](std::span<const Chip> chips, double sign) {
    for (const Chip chip : chips) in_party[party_of(chip)] += sign;
    tallied += sign * static_cast<double>(chips.size());
  };
  const auto count = [&](std::span<const Chip> chips) {
    return std::transform_reduce(chips.begin(), chips.end(), 0.0, std::plus(),
                                 [&](Chip chip) { return tallied - in_party[party_of(chip)]; });
  };
  const auto ends_of = [&](const ByGoal& ones, const ByGoal& others) {
    std::vector<End> ends;
    const double own = &ones == &others ? 1 : 0;  // what stays under one goal is left out
    for (const auto& other : others) tally(other.second, 1);
    for (const auto& one : ones) {
      tally(one.second, -own);
      ends.push_back({one.first, count(one.second)});
      tally(one.second, own);
    }
    for (const auto& other : others) tally(other.second, -1);
    return ends;
  };

  tally(team, 1);
  for (const Chip& chip : team.first(hangs(0) ? team.size() : 0)) {
    load.add(nic(fabric, chip), count({&chip, 1}));
    load.add(fabric.link(nic(fabric, chip)).reverse, count({&chip, 1}));
  }
  tally(team, -1);
  std::uint32_t hops = 0;
  for (const auto& starts : by_twins) {
    load.poll();
    for (const auto& goals : by_twins) {
      hops = std::max(hops,
                      spread(fabric, ends_of(starts.second, goals.second), ends_of(goals.second, starts.second), load));
    }
  }
  return hops + (hangs(0) ? 2 : 0);
}

}  // namespace podsim
