#include "topology/imported/graph_network.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "core/error.h"
#include "core/hash.h"
#include "topology/cut_off.h"
#include "topology/imported/imported_graph.h"
#include "topology/imported/relays.h"
#include "topology/routing/capacity_split.h"
#include "topology/routing/even_split.h"
#include "topology/routing/leaf_exchange.h"

namespace podsim {
namespace {

// From the highest bit down, a route is a set bit, the packet's entropy and its destination.
constexpr Route under_way = 1ULL << 63;
constexpr int graph_chip_bits = 22;
constexpr std::uint64_t graph_entropy_values = 1ULL << 41;
constexpr Route is_relayed = 1ULL << (graph_chip_bits - 1);
constexpr std::uint32_t most_virtual_channels = 64;
constexpr Bandwidth unlimited{std::numeric_limits<double>::infinity()};

/// The route of a packet that other chips relay. It has the bit `is_relayed`, which no chip's number reaches.
struct RelayedRoute {
  static constexpr int entropy_shift = graph_chip_bits;
  static constexpr int destination_shift = 45;
  static constexpr Route in_scale_up = is_relayed >> 1;
  static constexpr std::uint64_t entropy_values = 1ULL << (destination_shift - entropy_shift);
  static_assert(most_graph_nodes <= in_scale_up && Route{most_graph_nodes} << destination_shift <= under_way);

  RouteLeg leg;  // the current one
  Chip destination;
  std::uint64_t entropy;

  static RelayedRoute of(Route route) {
    return {
        {(route & in_scale_up) != 0 ? Tier::scale_up : Tier::scale_out, static_cast<Chip>(route % most_graph_nodes)},
        static_cast<Chip>((route >> destination_shift) % most_graph_nodes),
        (route >> entropy_shift) % entropy_values};
  }

  Route packed() const {
    return under_way | Route{destination} << destination_shift | (entropy % entropy_values) << entropy_shift |
           is_relayed | (leg.tier == Tier::scale_up ? in_scale_up : 0) | leg.end;
  }
};

// Under ECMP, a relayed packet's entropy is in two parts. The high bits are its queue pair's hash, and the low bits
// vary from packet to packet, so that the legs within a domain are striped.
constexpr std::uint64_t stripe_values = 1U << 10;

std::uint64_t relayed_hash(std::uint64_t entropy) { return entropy % (RelayedRoute::entropy_values / stripe_values); }

std::vector<bool> usable_links(const Fabric& fabric, Tier tier, std::span<const LinkId> dead) {
  std::vector<bool> usable(fabric.links().size());
  for (LinkId link = 0; link < usable.size(); ++link) usable[link] = fabric.kind_of(link).tier == tier;
  for (const LinkId link : dead) usable[link] = false;
  return usable;
}

std::uint64_t ecmp_entropy(std::uint64_t queue_pair_hash, Chip from, Chip to) {
  return mix(queue_pair_hash ^ (Route{from} << graph_chip_bits | to)) % graph_entropy_values;
}

/// Returns which of a node's `choices` equal-cost cables a flow takes.
std::uint64_t ecmp_choice(std::uint64_t entropy, Node node, std::uint64_t choices) {
  return choices == 1 ? 0 : (mix(entropy + node * graph_entropy_values) >> 32) * choices >> 32;
}

/// Remembers the next hops from each node to one destination, for the many connections of a hashed exchange.
class NextHopCache {
 public:
  struct Hop {
    Node to;
    LinkId link;
    Time latency;
  };

  NextHopCache(const ShortestPaths& paths, const Fabric& fabric)
      : paths_(paths), fabric_(fabric), rows_(fabric.nodes()) {}

  void set_destination(Chip destination) {
    destination_ = destination;
    hops_.clear();
  }

  /// The result is valid until the next call.
  std::span<const Hop> from(Node node) {
    if (rows_[node].destination != destination_) fill_row(node);
    return std::span(hops_).subspan(rows_[node].first, rows_[node].count);
  }

 private:
  /// Where a node's next hops are in `hops_`, and the destination for which they were found.
  struct Row {
    Chip destination = ~Chip{0};
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  void fill_row(Node node) {
    const auto first = static_cast<std::uint32_t>(hops_.size());
    paths_.for_each_next_hop(node, destination_, [&](LinkId link) {
      hops_.push_back({fabric_.link(link).target, link, fabric_.kind_of(link).cable.latency});
    });
    rows_[node] = {destination_, first, static_cast<std::uint32_t>(hops_.size()) - first};
  }

  const ShortestPaths& paths_;
  const Fabric& fabric_;
  Chip destination_ = 0;
  std::vector<Row> rows_;  // indexed by node
  std::vector<Hop> hops_;
};

class GraphNetwork final : public Network {
 public:
  /// `healthy` has the paths without dead links, or is null if these are they.
  GraphNetwork(const Fabric& fabric, Tier tier, std::uint32_t queue_pairs, std::span<const LinkId> dead,
               std::shared_ptr<const ShortestPaths> healthy)
      : graph_(fabric.blueprint().hardware.graph),
        paths_(std::make_shared<const ShortestPaths>(fabric.links(), fabric.first_links(),
                                                     usable_links(fabric, tier, dead), graph_->forwards,
                                                     ShortestPaths::Order::by_neighbour)),
        healthy_(healthy ? std::move(healthy) : paths_),
        tier_(tier),
        queue_pairs_(queue_pairs),
        has_unequal_rates_(std::ranges::any_of(fabric.kinds(), [&](const LinkKind& kind) {
          return kind.tier == tier && kind.cable.bandwidth != fabric.cable(tier).bandwidth;
        })) {
    for (Chip chip = 0; chip < fabric.chips(); ++chip) {
      std::uint32_t cables = 0;
      for (const LinkId link : paths_->links_from(chip)) cables += fabric.kind_of(link).width;
      stripes_ = std::max(stripes_, queue_pairs == 0 ? cables : std::min(cables, queue_pairs));
    }
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    const bool is_direct = require_route(fabric, from, to);
    if (!is_direct) return add_relayed_pair(fabric, from, to, load);
    return queue_pairs_ > 0 ? add_hashed_pair(fabric, from, to, load) : add_split(fabric, {&from, 1}, to, load);
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    std::optional<NextHopCache> cache;
    if (queue_pairs_ > 0) cache.emplace(*paths_, fabric);
    std::vector<Chip> destinations(team.begin(), team.end());
    Path longest;
    if (tier_ == Tier::scale_out && queue_pairs_ == 0 && fabric.is_healthy())
      longest = add_exchange_by_leaves(*paths_, fabric, team, has_unequal_rates_, destinations, load);
    std::vector<Chip> sources;
    for (const Chip to : destinations) {
      if (team.size() > 256) load.poll();
      sources.clear();
      for (const Chip from : team) {
        if (from == to || fabric.tier_between(from, to) != tier_) continue;
        if (require_route(fabric, from, to)) {
          sources.push_back(from);
        } else {
          longest = longer_of(longest, add_relayed_pair(fabric, from, to, load));
        }
      }
      longest =
          longer_of(longest, cache ? add_hashed(*cache, sources, to, load) : add_split(fabric, sources, to, load));
    }
    return longest;
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    const bool is_direct = require_route(fabric, request.from, request.to);
    const std::uint64_t entropy =
        queue_pairs_ == 0 ? (request.entropy + request.from) % graph_entropy_values
                          : ecmp_entropy(hash(request.seed, request.sequence % queue_pairs_), request.from, request.to);
    if (!is_direct) {
      const std::uint64_t stripe = (request.entropy + request.from) % stripe_values;
      return RelayedRoute{leg_from(request.from, request.to), request.to,
                          queue_pairs_ == 0 ? entropy : relayed_hash(entropy) * stripe_values + stripe}
          .packed();
    }
    return under_way | entropy << graph_chip_bits | request.to;
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    if ((route & is_relayed) != 0) return forward_relayed(fabric, node, route);
    const auto to = static_cast<Chip>(route % (1U << graph_chip_bits));
    std::uint64_t entropy = (route >> graph_chip_bits) % graph_entropy_values;
    const LinkId link = next_hop(fabric, node, to, entropy);
    route = fabric.link(link).target == to ? 0 : under_way | (entropy % graph_entropy_values) << graph_chip_bits | to;
    return link;
  }

  Node equal_hops(const Fabric& /*fabric*/, Node node, Route route, std::vector<LinkId>& links) const override {
    const RouteLeg leg = (route & is_relayed) != 0
                             ? RelayedRoute::of(route).leg
                             : RouteLeg{tier_, static_cast<Chip>(route % (1U << graph_chip_bits))};
    if (leg.tier == tier_ && node != leg.end && paths_->links_between(node, leg.end).empty())
      paths_->for_each_next_hop(node, leg.end, [&](LinkId link) { links.push_back(link); });
    return leg.end;
  }

  std::uint32_t stripes() const override { return stripes_; }
  std::uint32_t fixed_paths() const override { return queue_pairs_; }
  std::uint32_t virtual_channels() const override {
    return std::min(paths_->most_hops() + graph_->relay_hops, most_virtual_channels);
  }
  bool takes_next_virtual_channel(Route, std::uint16_t, std::uint16_t) const override { return true; }

  std::shared_ptr<const Network> round_dead_links(const Fabric& fabric, std::span<const LinkId> dead) const override {
    return std::make_shared<GraphNetwork>(fabric, tier_, queue_pairs_, dead, healthy_);
  }

 private:
  static const GraphNetwork& of_tier(const Fabric& fabric, Tier tier) {
    return dynamic_cast<const GraphNetwork&>(fabric.network(tier));
  }

  /// Only the scale-out network knows the legs of a relayed route.
  RouteLeg leg_from(Chip from, Chip to) const { return first_leg(*graph_, *healthy_, from, to); }

  /// Returns whether this network joins the two chips by itself, rather than by way of other chips of their domains.
  /// Throws a CutOff error if there is no route.
  bool require_route(const Fabric& fabric, Chip from, Chip to) const {
    if (paths_->has_route(from, to)) return true;
    bool is_whole = !healthy_->has_route(from, to);
    for (Chip chip = from; is_whole && chip != to;) {
      const RouteLeg leg = leg_from(chip, to);
      is_whole = of_tier(fabric, leg.tier).paths_->has_route(std::exchange(chip, leg.end), leg.end);
    }
    if (!is_whole) throw CutOff("dead links cut chip{} off from chip{}", from, to);
    return false;
  }

  /// Picks a packet's next link, and updates its entropy for the hop after that.
  LinkId next_hop(const Fabric& fabric, Node node, Chip to, std::uint64_t& entropy) const {
    const NextHops next = paths_->next_hops(fabric, node, to);
    ensure(next.cables > 0, "a packet has left its route");
    if (queue_pairs_ > 0) return next.link_of_cable(fabric, ecmp_choice(entropy, node, next.cables));
    return has_unequal_rates_ ? next.pick_by_rate(fabric, node, entropy) : next.pick(fabric, node, entropy);
  }

  static LinkId forward_relayed(const Fabric& fabric, Node node, Route& route) {
    RelayedRoute relayed = RelayedRoute::of(route);
    const GraphNetwork& scale_out = of_tier(fabric, Tier::scale_out);
    if (node == relayed.leg.end) relayed.leg = scale_out.leg_from(node, relayed.destination);
    const bool keeps_hash = scale_out.queue_pairs_ > 0;
    std::uint64_t entropy = relayed.entropy;
    if (keeps_hash) entropy = relayed.leg.tier == Tier::scale_out ? entropy / stripe_values : entropy % stripe_values;
    const LinkId link = of_tier(fabric, relayed.leg.tier).next_hop(fabric, node, relayed.leg.end, entropy);
    if (!keeps_hash) {
      relayed.entropy = entropy;
    } else if (relayed.leg.tier == Tier::scale_up) {
      relayed.entropy += entropy % stripe_values - relayed.entropy % stripe_values;
    }
    route = fabric.link(link).target == relayed.destination ? 0 : relayed.packed();
    return link;
  }

  /// Adds the loads of each leg. The path is their sum, at the rate of the slowest.
  Path add_relayed_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const {
    Path whole{.rate = unlimited};
    for (Chip chip = from; chip != to;) {
      const RouteLeg leg = leg_from(chip, to);
      const Path path = leg.tier == Tier::scale_out && queue_pairs_ > 0
                            ? add_hashed_leg(fabric, chip, leg.end, load,
                                             [&](std::uint32_t pair) {
                                               return relayed_hash(ecmp_entropy(hash(load.seed(), pair), from, to));
                                             })
                            : of_tier(fabric, leg.tier).add_split(fabric, {&chip, 1}, leg.end, load);
      whole = {whole.latency + path.latency, whole.hops + path.hops, std::min(whole.rate, path.rate)};
      chip = leg.end;
    }
    return whole;
  }

  Path add_split(const Fabric& fabric, std::span<const Chip> sources, Chip to, Load& load) const {
    const auto add = [&](LinkId link, double share) { load.add(link, share); };
    if (tier_ == Tier::scale_up || fabric.is_healthy() || !fabric.blueprint().hardware.scale_out.value().adapts())
      return split_evenly(*paths_, fabric, sources, to, add, has_unequal_rates_);

    // Only the sources whose usual paths are all dead take longer ones.
    const CapacitySplit usual(*healthy_, fabric, sources, to);
    std::vector<Node> detoured;
    for (std::size_t source = 0; source < sources.size(); ++source) {
      if (usual.share_left(source) == 0) detoured.push_back(sources[source]);
    }
    const Path path = usual.send(add);
    return detoured.empty() ? path : longer_of(path, CapacitySplit(*paths_, fabric, detoured, to).send(add));
  }

  Path add_hashed_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const {
    return add_hashed_leg(fabric, from, to, load,
                          [&](std::uint32_t pair) { return ecmp_entropy(hash(load.seed(), pair), from, to); });
  }

  /// Adds the path of each queue pair, whose entropy `entropy_of(pair)` gives.
  template <typename EntropyOf>
  Path add_hashed_leg(const Fabric& fabric, Chip from, Chip to, Load& load, const EntropyOf& entropy_of) const {
    Path longest;
    boost::container::small_vector<LinkId, 16> taken;
    for (std::uint32_t pair = 0; pair < queue_pairs_; ++pair) {
      Path path;
      std::uint64_t entropy = entropy_of(pair);
      for (Node node = from; node != to; ++path.hops) {
        const LinkId link = next_hop(fabric, node, to, entropy);
        taken.push_back(link);
        load.add(link, 1.0 / queue_pairs_);
        path.latency = path.latency + fabric.kind_of(link).cable.latency;
        node = fabric.link(link).target;
      }
      longest = longer_of(longest, path);
    }
    longest.rate = unlimited;
    std::ranges::sort(taken);
    for (const LinkId link : taken) {
      const auto sharing = static_cast<double>(std::ranges::equal_range(taken, link).size());
      longest.rate = std::min(longest.rate, fabric.kind_of(link).usable() * (queue_pairs_ / sharing));
    }
    return longest;
  }

  /// Adds the same loads as add_hashed_pair would for each source. Links that are hashed over have one cable each.
  Path add_hashed(NextHopCache& cache, std::span<const Chip> sources, Chip to, Load& load) const {
    cache.set_destination(to);
    Path longest{.rate = unlimited};
    for (std::uint32_t pair = 0; pair < queue_pairs_; ++pair) {
      const std::uint64_t queue_pair_hash = hash(load.seed(), pair);
      const double share = 1.0 / queue_pairs_;
      for (const Chip from : sources) {
        const std::uint64_t entropy = ecmp_entropy(queue_pair_hash, from, to);
        Path path;
        for (Node node = from; node != to; ++path.hops) {
          const auto hops = cache.from(node);
          const NextHopCache::Hop& hop = hops[ecmp_choice(entropy, node, hops.size())];
          load.add(hop.link, share);
          path.latency = path.latency + hop.latency;
          node = hop.to;
        }
        longest = longer_of(path, longest);
      }
    }
    return longest;
  }

  std::shared_ptr<const ImportedGraph> graph_;
  std::shared_ptr<const ShortestPaths> paths_;
  std::shared_ptr<const ShortestPaths> healthy_;
  Tier tier_;
  std::uint32_t queue_pairs_;
  bool has_unequal_rates_;
  std::uint32_t stripes_ = 1;
};

}  // namespace

std::shared_ptr<const Network> route_graph(const Fabric& fabric, Tier tier, std::uint32_t queue_pairs) {
  return std::make_shared<GraphNetwork>(fabric, tier, queue_pairs, std::span<const LinkId>(), nullptr);
}

}  // namespace podsim
