#include "topology/faults/detoured.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <boost/container/small_vector.hpp>

#include "core/error.h"
#include "core/hash.h"
#include "core/limits.h"
#include "topology/cut_off.h"

namespace podsim {
namespace {

// A route is the healthy network's, unless its top bit is set. It then holds either a single link, or the packet's
// entropy above its destination.
constexpr Route is_detour = 1ULL << 63;
constexpr Route is_one_link = 1ULL << 62;
constexpr int detour_chip_bits = 22;
constexpr std::uint64_t detour_entropy_values = 1ULL << 40;

/// Which regions of a network have links to avoid. Each domain is a region, and so is the whole scale-out network.
class DamagedRegions {
 public:
  DamagedRegions(const Fabric& fabric, Tier tier, std::span<const LinkId> avoided)
      : last_chip_(fabric.chips() - 1),
        region_chips_(tier == Tier::scale_up ? fabric.blueprint().domain_chips : limits::ranks),
        damaged_(fabric.blueprint().domains()) {
    for (const LinkId link : avoided) damaged_[region_of(fabric.source(link), fabric.link(link).target)] = true;
  }

  /// Returns whether the link or connection between the two nodes is in a damaged region.
  bool contain(Node one, Node other) const { return damaged_[region_of(one, other)]; }

 private:
  std::uint32_t region_of(Node one, Node other) const { return std::min({one, other, last_chip_}) / region_chips_; }

  Chip last_chip_;
  std::uint32_t region_chips_;
  std::vector<bool> damaged_;
};

class Detoured final : public Network {
 public:
  Detoured(std::shared_ptr<const Network> healthy, Tier tier, DamagedRegions damaged,
           std::shared_ptr<const DetourPaths> paths, bool has_dead_links)
      : healthy_(std::move(healthy)),
        paths_(std::move(paths)),
        tier_(tier),
        damaged_(std::move(damaged)),
        hashes_(tier == Tier::scale_out && healthy_->fixed_paths() > 0),
        has_dead_links_(has_dead_links) {}

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    if (!damaged_.contain(from, to)) return healthy_->add_pair(fabric, from, to, load);
    if (std::max(from, to) >= fabric.chips()) {
      const Links cables = cables_between(fabric, from, to);
      for (const LinkId link : cables) load.add(link, 1 / static_cast<double>(cables.size()));
      return path_of(fabric, 1);
    }
    const std::uint32_t paths = healthy_->fixed_paths();
    if (paths == 0 || (!hashes_ && !is_intact(fabric, from, healthy_->route(fabric, {from, to})))) {
      return path_of(fabric, paths_->add_pair(fabric, from, to, load));
    }
    std::uint32_t most_hops = 0;
    for (std::uint32_t path = 0; path < paths; ++path) {
      const auto add = [&](LinkId link) { load.add(link, 1.0 / paths); };
      most_hops = std::max(most_hops, follow_route(*this, fabric, {from, to, path, path, load.seed()}, add));
    }
    return path_of(fabric, most_hops);
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    if (!damaged_.contain(team.front(), team.back())) return healthy_->add_exchange(fabric, team, load);
    if (!hashes_ && healthy_->fixed_paths() > 0) return add_exchange_by_pairs(*this, fabric, team, load);
    return add_weighted_exchange(fabric, with_unit_weights(team), load);
  }

  Path add_weighted_exchange(const Fabric& fabric, std::span<const WeightedChip> team, Load& load) const override {
    if (!hashes_) return path_of(fabric, paths_->add_exchange(fabric, team, load));
    if (can_hash_each(team.size(), healthy_->fixed_paths())) return Network::add_weighted_exchange(fabric, team, load);

    // There are too many queue pairs to hash, so the load on each link between switches is drawn round its mean.
    Load means(fabric.links().size(), load.seed(), 1);
    means.set_poll([&] { load.poll(); });
    const std::uint32_t hops = paths_->add_exchange(fabric, team, means);
    for (const LinkLoad& mean : means.take()) {
      const bool is_hashed = std::min(fabric.source(mean.link), fabric.link(mean.link).target) >= fabric.chips();
      const double deviation = is_hashed ? std::sqrt(mean.connections / healthy_->fixed_paths()) : 0;
      load.add(mean.link, std::max(0.0, mean.connections + deviation * standard_normal(hash(load.seed(), mean.link))));
    }
    load.mark_approximate();
    return path_of(fabric, hops);
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    const Chip from = request.from;
    const Chip to = request.to;
    if (!has_dead_links_ || !damaged_.contain(from, to)) return healthy_->route(fabric, request);
    if (std::max(from, to) >= fabric.chips()) {
      const Links cables = cables_between(fabric, from, to);
      return is_detour | is_one_link | cables[request.entropy % cables.size()];
    }
    if (healthy_->fixed_paths() > 0) {
      const Route usual = healthy_->route(fabric, request);
      if (is_intact(fabric, from, usual)) return usual;
    }
    paths_->require_route(fabric, from, to);
    const std::uint64_t entropy = hashes_ ? hash(hash(request.seed, request.sequence % healthy_->fixed_paths()),
                                                 Route{from} << detour_chip_bits | to)
                                          : request.entropy + from;
    return is_detour | (entropy % detour_entropy_values) << detour_chip_bits | to;
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    if ((route & is_detour) == 0) return healthy_->forward(fabric, node, route);
    if ((route & is_one_link) != 0) return static_cast<LinkId>(std::exchange(route, 0));
    const auto to = static_cast<Chip>(route % (1U << detour_chip_bits));
    std::uint64_t entropy = (route >> detour_chip_bits) % detour_entropy_values;
    const LinkId link = paths_->next_link(fabric, node, to, entropy);
    route = fabric.link(link).target == to
                ? 0
                : is_detour | ((hashes_ ? mix(entropy) : entropy) % detour_entropy_values) << detour_chip_bits | to;
    return link;
  }

  Node equal_hops(const Fabric& fabric, Node node, Route route, std::vector<LinkId>& links) const override {
    if (!has_dead_links_) return healthy_->equal_hops(fabric, node, route, links);
    if ((route & is_detour) == 0 || (route & is_one_link) != 0) return node;
    return paths_->equal_hops(fabric, node, static_cast<Chip>(route % (1U << detour_chip_bits)), links);
  }

  std::uint32_t stripes() const override { return healthy_->stripes(); }
  std::uint32_t fixed_paths() const override { return healthy_->fixed_paths(); }
  std::uint32_t virtual_channels() const override { return has_dead_links_ ? 8 : healthy_->virtual_channels(); }
  bool takes_next_virtual_channel(Route route, std::uint16_t, std::uint16_t) const override {
    return (route & is_detour) != 0;
  }

 private:
  using Links = boost::container::small_vector<LinkId, 18>;

  /// Returns whether a route of the healthy network meets no dead link.
  bool is_intact(const Fabric& fabric, Node node, Route route) const {
    while (route != 0) {
      const LinkId link = healthy_->forward(fabric, node, route);
      if (fabric.capacity(link) == 0) return false;
      node = fabric.link(link).target;
    }
    return true;
  }

  /// Returns the live links between a chip and its domain's switches, each repeated once for each of its cables.
  Links cables_between(const Fabric& fabric, Node from, Node to) const {
    Links cables;
    for (const LinkId link : fabric.links_from(std::min(from, to))) {
      if (fabric.kind_of(link).tier != tier_ || fabric.capacity(link) == 0) continue;
      cables.insert(cables.end(), fabric.kind_of(link).width, from < to ? link : fabric.link(link).reverse);
    }
    if (cables.empty()) throw CutOff("dead scale-up links cut chip{} off from its switches", std::min(from, to));
    return cables;
  }

  /// The path has no rate of its own, since the loads on its links already limit a connection.
  Path path_of(const Fabric& fabric, std::uint32_t hops) const {
    return {fabric.cable(tier_).latency * hops, hops, {std::numeric_limits<double>::infinity()}};
  }

  std::shared_ptr<const Network> healthy_;
  std::shared_ptr<const DetourPaths> paths_;
  Tier tier_;
  DamagedRegions damaged_;
  bool hashes_;          // whether the network uses ECMP
  bool has_dead_links_;  // if not, packets keep their healthy routes, and only the flow engine's loads change
};

}  // namespace

ReroutedNetwork detour(const Fabric& healthy, NetworkId id, std::shared_ptr<const Network> network, Health& health) {
  const bool adapts = id.adapts(healthy);
  std::vector<LinkId> avoided;
  bool has_dead_links = false;
  for (LinkId link = 0; link < health.capacity.size(); ++link) {
    if (health.capacity[link] == 1 || !id.has_link(healthy, link)) continue;
    has_dead_links |= health.capacity[link] == 0;
    if (health.capacity[link] == 0 || (adapts && id.has_transit_link(healthy, link))) avoided.push_back(link);
  }
  if (avoided.empty()) return {std::move(network), nullptr};

  DamagedRegions damaged(healthy, id.tier, avoided);
  std::vector<bool> transit(healthy.links().size());
  for (Node node = 0; node < healthy.nodes(); ++node) {
    for (const LinkId link : healthy.links_from(node)) {
      if (!damaged.contain(node, healthy.link(link).target) || !id.has_link(healthy, link)) continue;
      health.unbundled[link] = true;
      transit[link] = id.has_transit_link(healthy, link);
    }
  }
  auto paths = std::make_shared<const DetourPaths>(healthy, id, transit, health.capacity);
  return {std::make_shared<Detoured>(std::move(network), id.tier, std::move(damaged), paths, has_dead_links), paths};
}

}  // namespace podsim
