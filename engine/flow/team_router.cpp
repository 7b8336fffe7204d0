#include "engine/flow/team_router.h"

#include <algorithm>
#include <utility>

#include "engine/members.h"

namespace podsim {

void TeamRouter::add_team(std::uint32_t team, RoutedTeam& routed) {
  std::vector<Node> members = end_ring_ > 0 ? std::vector<Node>() : nodes_of(fabric_, stage_, team);
  if (team == end_ring_ && (team > 0 || are_rings_scattered(members))) add_rings_from(team);
  routed.clear();
  if (end_ring_ == 0) {
    add_members(std::move(members), routed);
    return;
  }
  const std::size_t first = std::size_t{team - first_ring_} * stage_.team_size;
  for (const std::uint32_t path : std::span(path_of_).subspan(first, stage_.team_size)) routed.push_back(paths_[path]);
}

/// Whether the stage is many rings that each leap from domain to domain of a large fabric. Routing them ring by ring
/// would miss the processor's cache at every link.
bool TeamRouter::are_rings_scattered(const std::vector<Node>& first_ring) const {
  constexpr std::uint32_t large_fabric = 1U << 14;
  constexpr std::uint32_t leap = 32;
  if (stage_.pattern != Pattern::ring || fabric_.chips() < large_fabric || stage_.teams < 8 || first_ring.size() < 2)
    return false;
  const auto ends = std::minmax(first_ring[0], first_ring[1]);
  return ends.second - ends.first >= leap && fabric_.tier_between(ends.first, ends.second) == Tier::scale_out;
}

/// Routes as many rings as have one connection for each chip, sorted roughly by their senders.
void TeamRouter::add_rings_from(std::uint32_t first_team) {
  constexpr std::uint32_t bucket_chips = 256;
  constexpr std::size_t most_compared = 8;
  struct Connection {
    Node from;
    Node to;
    std::uint32_t index;
  };
  first_ring_ = first_team;
  end_ring_ = std::min(stage_.teams, first_team + std::max(1U, fabric_.chips() / stage_.team_size));
  std::vector<std::vector<Connection>> buckets(fabric_.chips() / bucket_chips + 1);
  for (std::vector<Connection>& bucket : buckets) bucket.reserve(bucket_chips);
  std::uint32_t count = 0;
  for (std::uint32_t team = first_ring_; team < end_ring_; ++team) {
    const std::vector<Chip> members = stage_.members(team);
    for (std::size_t position = 0; position < members.size(); ++position) {
      const Chip next = members[position + 1 == members.size() ? 0 : position + 1];
      buckets[members[position] / bucket_chips].push_back({members[position], next, count++});
    }
  }
  paths_.clear();
  path_of_.resize(count);
  for (const std::vector<Connection>& bucket : buckets) {
    for (const Connection& connection : bucket) {
      const RoutedConnection routed = add_connection(connection.from, connection.to);
      const auto oldest = paths_.end() - static_cast<std::ptrdiff_t>(std::min(paths_.size(), most_compared));
      const auto index = static_cast<std::uint32_t>(std::find(oldest, paths_.end(), routed) - paths_.begin());
      if (index == paths_.size()) paths_.push_back(routed);
      path_of_[connection.index] = index;
    }
  }
}

void TeamRouter::add_members(std::vector<Node> members, RoutedTeam& routed) {
  if (stage_.pattern == Pattern::transfer) routed.push_back(add_connection(members[0], members[1]));
  if (stage_.pattern == Pattern::ring) {
    for (std::size_t position = 0; position < stage_.simulated_members(); ++position)
      routed.push_back(add_connection(members[position], members[position + 1 == members.size() ? 0 : position + 1]));
  }
  if (stage_.pattern == Pattern::pipeline) {
    for (const PipelineEdge& edge : *stage_.edges) {
      routed.push_back(add_connection(members[edge.from], members[edge.to]));
      if (edge.carries_sum) add_sends(fabric_.nodes() + members[edge.first_summand], 1, stage_.costs.sum_rate);
    }
  }
  if (stage_.pattern != Pattern::exchange && stage_.pattern != Pattern::uneven) return;
  const LongestPaths longest =
      stage_.pattern == Pattern::uneven ? add_uneven(members) : add_exchange(std::move(members));
  for (const Tier tier : {Tier::scale_up, Tier::scale_out}) routed.push_back({longest[index_of(tier)], tier});
}

/// Loads a node's send rate, if it has one. That load is in seconds for each byte of one connection.
void TeamRouter::add_sends(Node node, double connections, Bandwidth rate) {
  if (rate.bytes_per_second > 0)
    load_.add(static_cast<LinkId>(fabric_.links().size()) + node, connections / rate.bytes_per_second);
}

/// Loads the links of one connection. Returns its path, with the rate that the slowest link allows.
Path TeamRouter::add_pair(const Network& network, Node from, Node to) {
  if (fabric_.is_healthy() || stage_.pattern == Pattern::uneven) return network.add_pair(fabric_, from, to, load_);
  Path path = network.add_pair(fabric_, from, to, connection_load_);
  for (const PatternLoad& on : connection_load_.take_patterns()) {
    load_.add(*on.pattern, on.connections);
    path.rate = std::min(path.rate, on.pattern->rate * (1 / on.connections));
  }
  for (const LinkLoad& on : connection_load_.take()) {
    load_.add(on.link, on.connections);
    const double capacity = fabric_.bundle_capacity(on.link);
    if (capacity == 1 && !fabric_.is_unbundled(on.link)) continue;
    path.rate = std::min(path.rate, fabric_.kind_of(on.link).usable() * (capacity / on.connections));
  }
  return path;
}

RoutedConnection TeamRouter::add_connection(Node from, Node to) {
  const Tier tier = fabric_.tier_between(from, to);
  const RoutedConnection routed{add_pair(fabric_.network(tier), from, to), tier, from < fabric_.chips()};
  if (routed.from_chip) add_sends(from, 1, stage_.costs.send_rate);
  return routed;
}

TeamRouter::LongestPaths TeamRouter::add_exchange(std::vector<Chip> members) {
  for (const Chip chip : std::span(members).first(stage_.simulated_members()))
    add_sends(chip, stage_.team_size - 1, stage_.costs.send_rate);
  return fabric_.add_exchange(std::move(members), load_);
}

TeamRouter::LongestPaths TeamRouter::add_uneven(const std::vector<Chip>& members) {
  if (stage_.sized_by_receiver) {
    if (const auto longest = add_by_receiver(members)) return *longest;
  }
  LongestPaths longest;
  std::uint64_t pairs = 0;
  for_each_pair(stage_, members, [&](Chip from, Chip to, Bytes size) {
    if (++pairs % 100'000 == 0) progress_(static_cast<double>(pairs) / stage_.team_size / stage_.team_size);
    load_.set_weight(size.real() / stage_.message.real());
    const RoutedConnection routed = add_connection(from, to);
    longest[index_of(routed.tier)] = longer_of(longest[index_of(routed.tier)], routed.path);
  });
  load_.set_weight(1);
  return longest;
}

/// Adds an uneven exchange that is sized by receiver. Adds and returns nothing if a member receives no bytes.
std::optional<TeamRouter::LongestPaths> TeamRouter::add_by_receiver(std::vector<Chip> members) {
  std::ranges::sort(members);
  std::vector<Bytes> sizes;
  double total = 0;
  for (const Chip to : members) total += sizes.emplace_back(stage_.size_between(to, to)).real();
  if (std::ranges::min(sizes).count == 0) return std::nullopt;
  for (std::size_t member = 0; member < members.size(); ++member)
    add_sends(members[member], (total - sizes[member].real()) / stage_.message.real(), stage_.costs.send_rate);

  Path inside;
  for (std::size_t first = 0, end = 0; first < members.size(); first = end) {
    while (end < members.size() && fabric_.tier_between(members[first], members[end]) == Tier::scale_up) ++end;
    if (end - first == 1) continue;
    inside = longer_of(inside, add_tier_by_receiver(Tier::scale_up, std::span(members).subspan(first, end - first),
                                                    std::span(sizes).subspan(first, end - first)));
  }
  if (fabric_.tier_between(members.front(), members.back()) == Tier::scale_up) return LongestPaths{inside, Path{}};
  return LongestPaths{inside, add_tier_by_receiver(Tier::scale_out, members, sizes)};
}

/// Adds the pairs of sorted chips that one tier carries, each with the size of its receiver.
Path TeamRouter::add_tier_by_receiver(Tier tier, std::span<const Chip> chips, std::span<const Bytes> sizes) {
  if (const auto longest = add_without_pairs(tier, chips, sizes)) return *longest;
  Path longest;
  for (std::size_t from = 0; from < chips.size(); ++from) {
    if (chips.size() > 256 && (tier == Tier::scale_out || chips.size() == stage_.team_size))
      progress_(static_cast<double>(from) / stage_.team_size);
    for (std::size_t to = 0; to < chips.size(); ++to) {
      if (from == to || fabric_.tier_between(chips[from], chips[to]) != tier) continue;
      load_.set_weight(sizes[to].real() / stage_.message.real());
      longest = longer_of(longest, fabric_.network(tier).add_pair(fabric_, chips[from], chips[to], load_));
    }
  }
  load_.set_weight(1);
  return longest;
}

/// The same, if the tier's network can add a whole exchange at once. A member's weight has 32 bits, so the sizes are
/// added digit by digit. The digits run from 1 to the base, which keeps every member in the first exchange.
std::optional<Path> TeamRouter::add_without_pairs(Tier tier, std::span<const Chip> chips,
                                                  std::span<const Bytes> sizes) {
  constexpr std::uint64_t base = 1U << 31;
  std::vector<WeightedChip> low;
  std::vector<WeightedChip> high;
  for (std::size_t member = 0; member < chips.size(); ++member) {
    low.push_back({chips[member], 1, static_cast<std::uint32_t>((sizes[member].count - 1) % base + 1)});
    high.push_back({chips[member], 1, static_cast<std::uint32_t>((sizes[member].count - 1) / base)});
  }
  const auto add = [&](const std::vector<WeightedChip>& members, double bytes) {
    return load_.scaled(bytes / stage_.message.real(),
                        [&] { return fabric_.network(tier).add_uneven_exchange(fabric_, members, load_); });
  };
  const std::optional<Path> longest = add(low, 1);
  if (longest && std::ranges::max(sizes).count > base) add(high, base);
  return longest;
}

}  // namespace podsim
