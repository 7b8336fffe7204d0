#include "topology/imported/graph_network.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "core/error.h"
#include "core/hash.h"
#include "topology/imported/imported_graph.h"
#include "topology/routing/even_split.h"

namespace podsim {
namespace {

// From the highest bit down, a route is a set bit, the packet's entropy and its destination.
constexpr Route under_way = 1ULL << 63;
constexpr int graph_chip_bits = 22;
constexpr std::uint64_t graph_entropy_values = 1ULL << 41;
constexpr std::uint32_t most_virtual_channels = 64;
constexpr Bandwidth unlimited{std::numeric_limits<double>::infinity()};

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
  GraphNetwork(const Fabric& fabric, Tier tier, std::uint32_t queue_pairs, const std::vector<bool>& usable)
      : paths_(fabric.links(), fabric.first_links(), usable, fabric.blueprint().hardware.graph->forwards,
               ShortestPaths::Order::by_neighbour),
        tier_(tier),
        queue_pairs_(queue_pairs) {
    for (Chip chip = 0; chip < fabric.chips(); ++chip) {
      std::uint32_t cables = 0;
      for (const LinkId link : paths_.links_from(chip)) cables += fabric.kind_of(link).width;
      stripes_ = std::max(stripes_, queue_pairs == 0 ? cables : std::min(cables, queue_pairs));
    }
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    require_route(fabric, from, to);
    return queue_pairs_ > 0 ? add_hashed_pair(fabric, from, to, load) : add_split(fabric, {&from, 1}, to, load);
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    std::optional<NextHopCache> cache;
    if (queue_pairs_ > 0) cache.emplace(paths_, fabric);
    Path longest;
    std::vector<Chip> sources;
    for (const Chip to : team) {
      if (team.size() > 256) load.poll();
      sources.clear();
      for (const Chip from : team) {
        if (from == to || fabric.tier_between(from, to) != tier_) continue;
        require_route(fabric, from, to);
        sources.push_back(from);
      }
      longest =
          longer_of(longest, cache ? add_hashed(*cache, sources, to, load) : add_split(fabric, sources, to, load));
    }
    return longest;
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    require_route(fabric, request.from, request.to);
    const std::uint64_t entropy =
        queue_pairs_ == 0 ? (request.entropy + request.from) % graph_entropy_values
                          : ecmp_entropy(hash(request.seed, request.sequence % queue_pairs_), request.from, request.to);
    return under_way | entropy << graph_chip_bits | request.to;
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    const auto to = static_cast<Chip>(route % (1U << graph_chip_bits));
    std::uint64_t entropy = (route >> graph_chip_bits) % graph_entropy_values;
    const NextHops next = paths_.next_hops(fabric, node, to);
    ensure(next.cables > 0, "a packet has left its route");
    const LinkId link = queue_pairs_ > 0 ? next.link_of_cable(fabric, ecmp_choice(entropy, node, next.cables))
                                         : next.pick(fabric, node, entropy);
    route = fabric.link(link).target == to ? 0 : under_way | (entropy % graph_entropy_values) << graph_chip_bits | to;
    return link;
  }

  std::uint32_t stripes() const override { return stripes_; }
  std::uint32_t fixed_paths() const override { return queue_pairs_; }
  std::uint32_t virtual_channels() const override { return std::min(paths_.most_hops(), most_virtual_channels); }
  bool takes_next_virtual_channel(Route, std::uint16_t, std::uint16_t) const override { return true; }

  std::shared_ptr<const Network> round_dead_links(const Fabric& fabric, std::span<const LinkId> dead) const override {
    return route_graph(fabric, tier_, queue_pairs_, dead);
  }

 private:
  void require_route(const Fabric& fabric, Chip from, Chip to) const {
    if (fabric.is_healthy() || paths_.has_route(from, to)) return;
    throw RunError("dead links cut chip{} off from chip{}", from, to);
  }

  Path add_split(const Fabric& fabric, std::span<const Chip> sources, Chip to, Load& load) const {
    return split_evenly(paths_, fabric, sources, to, [&](LinkId link, double share) { load.add(link, share); });
  }

  Path add_hashed_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const {
    Path longest;
    boost::container::small_vector<LinkId, 16> taken;
    for (std::uint32_t pair = 0; pair < queue_pairs_; ++pair) {
      Path path;
      path.hops = follow_route(*this, fabric, {from, to, pair, pair, load.seed()}, [&](LinkId link) {
        taken.push_back(link);
        load.add(link, 1.0 / queue_pairs_);
        path.latency = path.latency + fabric.kind_of(link).cable.latency;
      });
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

  ShortestPaths paths_;
  Tier tier_;
  std::uint32_t queue_pairs_;
  std::uint32_t stripes_ = 1;
};

}  // namespace

std::shared_ptr<const Network> route_graph(const Fabric& fabric, Tier tier, std::uint32_t queue_pairs,
                                           std::span<const LinkId> dead) {
  std::vector<bool> usable(fabric.links().size());
  for (LinkId link = 0; link < usable.size(); ++link) usable[link] = fabric.kind_of(link).tier == tier;
  for (const LinkId link : dead) usable[link] = false;
  return std::make_shared<GraphNetwork>(fabric, tier, queue_pairs, usable);
}

}  // namespace podsim
