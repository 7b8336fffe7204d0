#include "engine/packet/link/adaptive_routing.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/hash.h"

namespace podsim {
namespace {

/// Paths with less than this share of the best ones' health get no traffic, since one packet would linger on them.
constexpr double least_useful_health = 0.05;

std::uint64_t routing_key(const Packet& packet, Node node, Node toward) {
  return std::uint64_t{packet.fabric_state} << 56 | std::uint64_t{node} << 28 | toward;
}

/// The rate of the node's dead links that would be among `live`: those to the same neighbour or, if the live links go
/// to several, to any of the same role.
double rate_lost(const Fabric& state, Node node, std::span<const LinkId> live) {
  const Node first = state.link(live.front()).target;
  const bool fans_out = std::ranges::any_of(live, [&](LinkId link) { return state.link(link).target != first; });
  double rate = 0;
  for (const LinkId link : state.links_from(node)) {
    const Node target = state.link(link).target;
    if (state.capacity(link) == 0 && (fans_out ? &state.range_of(target) == &state.range_of(first) : target == first))
      rate += state.kind_of(link).usable().bytes_per_second;
  }
  return rate;
}

}  // namespace

/// The share of their designed rate that the paths from `node` can carry.
double AdaptiveRouter::health_from(Node node, Node toward, const Packet& packet) {
  if (node == toward) return 1;
  const std::uint64_t key = routing_key(packet, node, toward);
  if (const auto known = health_.find(key); known != health_.end()) return known->second;
  const Fabric& state = timeline_.state_of(packet);
  std::vector<LinkId> links;
  timeline_.network_of(packet).equal_hops(state, node, packet.route, links);
  double designed = links.empty() ? 0 : rate_lost(state, node, links);
  if (links.empty()) links = state.links_between(node, toward);
  double left = 0;
  for (const LinkId link : links) {
    const double rate = state.kind_of(link).usable().bytes_per_second;
    designed += rate;
    left += rate * std::min(state.capacity(link), health_from(state.link(link).target, toward, packet));
  }
  return health_[key] = links.empty() ? 1 : left / designed;
}

AdaptiveRouter::Weights AdaptiveRouter::weigh(Node node, Node toward, const Packet& packet) {
  const Fabric& state = timeline_.state_of(packet);
  Weights weights{.turn = mix(routing_key(packet, node, toward))};
  for (const LinkId link : choices_) weights.group.push_back(health_from(state.link(link).target, toward, packet));
  const double best = std::ranges::max(weights.group);
  double total = 0;
  for (std::size_t index = 0; index < choices_.size(); ++index) {
    const double own = state.capacity(choices_[index]);
    const double behind = weights.group[index] / best;
    const bool is_hidden = behind < own * (1 - 1e-9);
    weights.group[index] = is_hidden ? behind : 1;
    if (!is_hidden || behind >= least_useful_health)
      total += state.kind_of(choices_[index]).usable().bytes_per_second * std::min(own, behind);
    weights.cumulative.push_back(total);
  }
  return std::ranges::min(weights.group) == 1 ? Weights{} : weights;
}

/// Leaves in `choices_` only the group whose turn it is.
void AdaptiveRouter::keep_next_group(Node node, Node toward, const Packet& packet) {
  const auto entry = weights_.try_emplace(routing_key(packet, node, toward));
  Weights& weights = entry.first->second;
  if (entry.second) weights = weigh(node, toward, packet);
  if (weights.group.empty()) return;
  // Steps of the golden ratio cover [0, 1) evenly, so a weak path gets no bursts.
  weights.turn += 0x9e3779b97f4a7c15;
  const double point = static_cast<double>(weights.turn >> 12) * 0x1p-52 * weights.cumulative.back();
  const double group = weights.group[std::ranges::upper_bound(weights.cumulative, point) - weights.cumulative.begin()];
  std::size_t kept = 0;
  for (std::size_t index = 0; index < choices_.size(); ++index) {
    if (weights.group[index] == group) choices_[kept++] = choices_[index];
  }
  choices_.resize(kept);
}

/// The picoseconds until the link would have sent a full packet, or else the grade of that wait, from 0 to 4.
inline double AdaptiveRouter::grade(LinkId link, const Fabric& state, std::uint32_t bytes, Picoseconds now) const {
  const EgressPort& port = ports_[link];
  const LinkParameters& parameters = links_[link];
  double per_byte = parameters.picoseconds_per_byte;
  if (!state.is_healthy()) per_byte /= std::max(state.capacity(link), 1e-12);
  double wait = static_cast<double>(port.queued_bytes + bytes) * per_byte +
                static_cast<double>(std::max<Picoseconds>(port.free_at - now, 0));
  // A link that flow control has stopped needs about a round trip to start again.
  if (port.xoff_received || port.first_vc.credits == 0) wait += 2 * static_cast<double>(parameters.latency);
  if (queue_time_ == 0) return wait;
  if (bytes * per_byte >= 0.2 * queue_time_) return 4;  // so slow that even its empty queue has the worst grade
  return static_cast<double>(
      std::ranges::count_if(std::array{0.05, 0.1, 0.2}, [&](double share) { return wait >= share * queue_time_; }));
}

/// Picks one of the links, each with a chance in proportion to its rate.
LinkId AdaptiveRouter::pick_by_rate(std::span<const LinkId> links, const Fabric& state, double draw) const {
  const auto rate_of = [&](LinkId link) { return state.capacity(link) / links_[link].picoseconds_per_byte; };
  double left = 0;
  for (const LinkId link : links) left += draw * rate_of(link);
  for (const LinkId link : links) {
    left -= rate_of(link);
    if (left < 0) return link;
  }
  return links.back();
}

LinkId AdaptiveRouter::forward(Node node, Packet& packet, Picoseconds now, double draw) {
  const Fabric& routed_in = timeline_.state_of(packet);
  // Replies keep their source's path unless it may be a slow one. A trimmed packet has left that path already.
  if (packet.kind != PacketKind::data && packet.kind != PacketKind::trimmed && routed_in.is_healthy())
    return timeline_.forward(node, packet);
  choices_.clear();
  const Node toward = timeline_.network_of(packet).equal_hops(routed_in, node, packet.route, choices_);
  if (choices_.empty()) return timeline_.forward(node, packet);
  if (choices_.size() == 1) return choices_.front();
  if (!routed_in.is_healthy()) keep_next_group(node, toward, packet);

  const Fabric& state = timeline_.at(now);
  double best = std::numeric_limits<double>::infinity();
  std::size_t ties = 0;
  const auto bytes = static_cast<std::uint32_t>(state.cable(Tier::scale_out).packet.count);
  for (const LinkId link : choices_) {
    const double own = grade(link, state, bytes, now);
    if (own > best) continue;
    if (own < best) ties = 0;
    best = own;
    choices_[ties++] = link;
  }
  return pick_by_rate(std::span(choices_).first(ties), state, draw);
}

}  // namespace podsim
