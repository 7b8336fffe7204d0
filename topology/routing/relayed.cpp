#include "topology/routing/relayed.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "core/error.h"
#include "topology/routing/chip_groups.h"
#include "topology/routing/relay_choice.h"

namespace podsim {
namespace {

// A relayed route has its three highest bits set, which no other route has outside a torus. The next two bits are the
// leg that the packet is on. The rest is a number in mixed radix, from which each hop finds the leg's route again: the
// sender, the receiver and the entropy. Under ECMP the seed takes most of the entropy's place.
constexpr Route relayed_mark = 7ULL << 61;
constexpr int leg_shift = 59;
constexpr Route request_values = 1ULL << leg_shift;
constexpr std::uint64_t hashed_entropy_values = 2048;
constexpr std::size_t legs = 3;

bool has_relayed_mark(Route route) { return (route & relayed_mark) == relayed_mark; }
std::size_t leg_of(Route route) { return (route >> leg_shift) % 4; }
constexpr Tier tier_of_leg(std::size_t leg) { return leg == 1 ? Tier::scale_out : Tier::scale_up; }

Path joined(const Path& one, const Path& other) {
  return {one.latency + other.latency, one.hops + other.hops, std::min(one.rate, other.rate)};
}

/// The longest leg of some connections in each domain that has one of their ends.
using LegsByDomain = std::map<std::uint32_t, Path>;

/// Returns the longest sum of a first leg and a last leg that are in different domains.
Path longest_pair_of(const LegsByDomain& first, const LegsByDomain& last) {
  Path longest;
  // Some longest pair has the longest of the first legs or the longest of the last legs.
  for (const auto& sides : {std::pair(&first, &last), std::pair(&last, &first)}) {
    const auto top = std::ranges::max_element(*sides.first, {}, [](const auto& leg) { return leg.second.latency; });
    for (const auto& other : *sides.second) {
      if (other.first != top->first) longest = longer_of(longest, joined(top->second, other.second));
    }
  }
  return longest;
}

/// The weights of a group of chips, in all and by domain.
class GroupWeights {
 public:
  GroupWeights(const ChipGroup& group, std::uint32_t WeightedChip::* weight, std::uint32_t domain_chips)
      : domain_chips_(domain_chips) {
    for (const WeightedChip& member : group) {
      all_ += member.*weight;
      in_domain_[member.chip / domain_chips] += member.*weight;
    }
  }

  double outside_domain_of(Chip chip) const {
    const auto near = in_domain_.find(chip / domain_chips_);
    return near == in_domain_.end() ? all_ : all_ - near->second;
  }

 private:
  std::uint32_t domain_chips_;
  double all_ = 0;
  std::map<std::uint32_t, double> in_domain_;
};

/// The routes between domains, leg by leg over the fabric's own networks.
class RelayedRoutes {
 public:
  explicit RelayedRoutes(const Fabric& state)
      : networks_(state.networks()),
        choice_(state),
        chips_(state.chips()),
        queue_pairs_(network(Tier::scale_out).fixed_paths()),
        entropy_values_(queue_pairs_ == 0 ? request_values / chips_ / chips_
                                          : hashed_entropy_values - hashed_entropy_values % queue_pairs_),
        seed_values_(request_values / chips_ / chips_ / entropy_values_) {}

  const Network& network(Tier tier) const { return *networks_[index_of(tier)]; }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const {
    const std::array<Chip, legs + 1> stops = stops_between(from, to);
    return with_short_seed(load, [&] {
      Path whole{.rate = {std::numeric_limits<double>::infinity()}};
      for (std::size_t leg = 0; leg < legs; ++leg) {
        if (stops.at(leg) != stops.at(leg + 1))
          whole = joined(whole, network(tier_of_leg(leg)).add_pair(fabric, stops.at(leg), stops.at(leg + 1), load));
      }
      return whole;
    });
  }

  Path add_exchange(const Fabric& fabric, std::span<const WeightedChip> members, Load& load) const {
    const std::vector<ChipGroup> all_senders =
        group_chips(members, &WeightedChip::sends, [&](Chip chip) { return choice_.sender_key(chip); });
    const std::vector<ChipGroup> all_receivers =
        group_chips(members, &WeightedChip::receives, [&](Chip chip) { return choice_.receiver_key(chip); });
    return with_short_seed(load, [&] {
      Path longest;
      for (const ChipGroup& senders : all_senders) {
        load.poll();
        for (const ChipGroup& receivers : all_receivers)
          longest = longer_of(longest, add_between(fabric, senders, receivers, load));
      }
      return longest;
    });
  }

  Route route(const Fabric& fabric, RouteRequest request) const {
    request.seed %= seed_values_;
    const std::array<Chip, legs + 1> stops = stops_between(request.from, request.to);
    if (stops[0] == stops[1] && stops[2] == stops[3]) return network(Tier::scale_out).route(fabric, request);
    // A cut in any leg must show now, and not when the packet gets there.
    for (std::size_t leg = 0; leg < legs && !fabric.is_healthy(); ++leg) {
      if (stops.at(leg) != stops.at(leg + 1)) route_of_leg(fabric, stops, leg, request);
    }
    std::uint64_t entropy = request.entropy;
    if (queue_pairs_ > 0) entropy = entropy - entropy % queue_pairs_ + request.sequence % queue_pairs_;
    const Route number = request.seed * entropy_values_ + entropy % entropy_values_;
    return relayed_mark | Route{stops[0] == stops[1] ? 1U : 0U} << leg_shift |
           ((number * chips_ + request.from) * chips_ + request.to);
  }

  /// The route must have the relayed mark.
  LinkId forward(const Fabric& fabric, Node node, Route& route) const {
    const std::size_t leg = leg_of(route);
    const RouteRequest request = request_of(route);
    const std::array<Chip, legs + 1> stops = stops_between(request.from, request.to);
    const Network& leg_network = network(tier_of_leg(leg));
    Route leg_route = route_of_leg(fabric, stops, leg, request);
    // A domain's route and a detour change from hop to hop, so they are followed up to this node. A scale-out route
    // also holds at a node that is not on it, to which adaptive routing may have sent the packet.
    if (tier_of_leg(leg) == Tier::scale_up || !fabric.is_healthy()) {
      Route followed = leg_route;
      for (Node at = stops.at(leg); at != node && followed != 0;)
        at = fabric.link(leg_network.forward(fabric, at, followed)).target;
      ensure(followed != 0 || tier_of_leg(leg) == Tier::scale_out, "a relayed packet has left its route");
      if (followed != 0) leg_route = followed;
    }
    const LinkId link = leg_network.forward(fabric, node, leg_route);
    if (fabric.link(link).target == stops.at(leg + 1))
      route = stops.at(leg + 1) == request.to ? 0 : route + request_values;
    return link;
  }

  /// The route must have the relayed mark. A packet has a choice only at the switches of its scale-out leg.
  Node equal_hops(const Fabric& fabric, Node node, Route route, std::vector<LinkId>& links) const {
    if (tier_of_leg(leg_of(route)) != Tier::scale_out || node < chips_) return node;
    const RouteRequest request = request_of(route);
    const Route leg_route = route_of_leg(fabric, stops_between(request.from, request.to), leg_of(route), request);
    return network(Tier::scale_out).equal_hops(fabric, node, leg_route, links);
  }

 private:
  RouteRequest request_of(Route route) const {
    const Route pair = route % request_values % (chips_ * chips_);
    const Route number = route % request_values / (chips_ * chips_);
    return {static_cast<Chip>(pair / chips_), static_cast<Chip>(pair % chips_), number % entropy_values_,
            number % entropy_values_, number / entropy_values_};
  }

  std::array<Chip, legs + 1> stops_between(Chip from, Chip to) const {
    const NicPair nics = choice_.between(from, to);
    return {from, nics.exit, nics.entry, to};
  }

  Route route_of_leg(const Fabric& fabric, const std::array<Chip, legs + 1>& stops, std::size_t leg,
                     RouteRequest request) const {
    // The senders that share a NIC start on different paths.
    request.entropy += request.from - stops[1] + chips_;
    request.from = stops.at(leg);
    request.to = stops.at(leg + 1);
    return network(tier_of_leg(leg)).route(fabric, request);
  }

  /// Calls `add` with as much of the seed as a relayed route can hold, so that both engines hash alike.
  template <typename Add>
  Path with_short_seed(Load& load, const Add& add) const {
    const std::uint64_t seed = load.seed();
    load.set_seed(seed % seed_values_);
    const Path path = add();
    load.set_seed(seed);
    return path;
  }

  /// Adds the connections from one group to another: each chip's leg in its domain once, with the weight of all its
  /// connections, and then one weighted exchange between the NICs.
  Path add_between(const Fabric& fabric, const ChipGroup& senders, const ChipGroup& receivers, Load& load) const {
    const std::pair<Chip, Chip> sample = distant_pair(fabric, senders, receivers);
    if (sample.first == sample.second) return {};
    const auto add_leg = [&](Chip from, Chip to, double connections, LegsByDomain& by_domain) {
      Path& longest = by_domain[from / fabric.blueprint().domain_chips];
      if (from == to) return;
      longest = longer_of(
          longest, load.scaled(connections, [&] { return network(Tier::scale_up).add_pair(fabric, from, to, load); }));
    };
    const GroupWeights sent(senders, &WeightedChip::sends, fabric.blueprint().domain_chips);
    const GroupWeights received(receivers, &WeightedChip::receives, fabric.blueprint().domain_chips);
    ChipGroup nics;
    LegsByDomain first_legs;
    for (const WeightedChip& sender : senders) {
      const double peers = received.outside_domain_of(sender.chip);
      if (peers == 0) continue;
      nics.push_back({choice_.between(sender.chip, sample.second).exit, sender.sends, 0});
      add_leg(sender.chip, nics.back().chip, sender.sends * peers, first_legs);
    }
    LegsByDomain last_legs;
    for (const WeightedChip& receiver : receivers) {
      const double peers = sent.outside_domain_of(receiver.chip);
      if (peers == 0) continue;
      nics.push_back({choice_.between(sample.first, receiver.chip).entry, 0, receiver.receives});
      add_leg(nics.back().chip, receiver.chip, receiver.receives * peers, last_legs);
    }
    const Path between = network(Tier::scale_out).add_weighted_exchange(fabric, merged_by_chip(std::move(nics)), load);
    const Path whole = joined(longest_pair_of(first_legs, last_legs), between);
    return {whole.latency, whole.hops, between.rate};
  }

  Fabric::Networks networks_;
  RelayChoice choice_;
  std::uint64_t chips_;
  std::uint32_t queue_pairs_;  // 0 unless the scale-out network hashes
  std::uint64_t entropy_values_;
  std::uint64_t seed_values_;
};

/// One tier of a fabric with relays. The packet engine asks the tier of the link that a packet arrives by, so both
/// tiers must know relayed routes.
class RelayedTier final : public Network {
 public:
  RelayedTier(const Fabric& state, Tier tier, std::shared_ptr<const RelayedRoutes> routes)
      : routes_(std::move(routes)),
        own_(routes_->network(tier)),
        is_scale_out_(tier == Tier::scale_out),
        has_detours_(
            std::ranges::any_of(state.networks(), [](const auto& one) { return one->virtual_channels() > 1; })) {
    for (const LinkKind& kind : state.kinds()) tier_of_kind_.push_back(kind.tier);
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    return is_scale_out_ ? routes_->add_pair(fabric, from, to, load) : own_.add_pair(fabric, from, to, load);
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    return is_scale_out_ ? routes_->add_exchange(fabric, with_unit_weights(team), load)
                         : own_.add_exchange(fabric, team, load);
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    return is_scale_out_ ? routes_->route(fabric, request) : own_.route(fabric, request);
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    return has_relayed_mark(route) ? routes_->forward(fabric, node, route) : own_.forward(fabric, node, route);
  }

  Node equal_hops(const Fabric& fabric, Node node, Route route, std::vector<LinkId>& links) const override {
    return has_relayed_mark(route) ? routes_->equal_hops(fabric, node, route, links)
                                   : own_.equal_hops(fabric, node, route, links);
  }

  /// A relayed connection leaves by the links of its domain.
  std::uint32_t stripes() const override {
    return std::max(own_.stripes(), routes_->network(Tier::scale_up).stripes());
  }
  std::uint32_t fixed_paths() const override { return own_.fixed_paths(); }

  /// A relayed packet takes a virtual channel for each leg, or for each hop if a leg may need several.
  std::uint32_t virtual_channels() const override { return has_detours_ ? 16 : legs; }
  bool takes_next_virtual_channel(Route route, std::uint16_t kind, std::uint16_t next_kind) const override {
    if (!has_relayed_mark(route)) return own_.takes_next_virtual_channel(route, kind, next_kind);
    return has_detours_ || tier_of_kind_[kind] != tier_of_kind_[next_kind];
  }

 private:
  std::shared_ptr<const RelayedRoutes> routes_;
  const Network& own_;  // the tier's network without relays, which `routes_` owns
  bool is_scale_out_;
  bool has_detours_;
  std::vector<Tier> tier_of_kind_;
};

}  // namespace

Fabric with_relays(Fabric state) {
  if (!state.blueprint().has_relays()) return state;
  const auto routes = std::make_shared<const RelayedRoutes>(state);
  state.set_networks({std::make_shared<RelayedTier>(state, Tier::scale_up, routes),
                      std::make_shared<RelayedTier>(state, Tier::scale_out, routes)});
  return state;
}

}  // namespace podsim
