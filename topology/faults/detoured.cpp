#include "topology/faults/detoured.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <boost/container/small_vector.hpp>

#include "core/error.h"
#include "core/hash.h"
#include "core/limits.h"
#include "topology/routing/shortest_paths.h"

namespace podsim {
namespace {

// A route is the healthy network's, unless its top bit is set. It is then a single link, or a turn above a destination.
constexpr Route is_detour = 1ULL << 63;
constexpr Route is_one_link = 1ULL << 62;
constexpr int chip_bits = 22;
constexpr std::uint64_t turns = 1ULL << 40;

class Detoured final : public Network {
 public:
  Detoured(const Fabric& healthy, Tier tier, std::span<const LinkId> dead, std::vector<bool>& apart)
      : healthy_(healthy.networks()[index_of(tier)]),
        paths_(healthy, tier, dead),
        tier_(tier),
        part_chips_(tier == Tier::scale_up ? healthy.blueprint().domain_chips : limits::ranks),
        damaged_(healthy.blueprint().domains()),
        hashes_(tier == Tier::scale_out && healthy_->fixed_paths() > 0) {
    for (const LinkId link : dead) damaged_[part_of(healthy, healthy.source(link), healthy.link(link).target)] = true;
    for (LinkId link = 0; link < apart.size(); ++link) {
      if (healthy.kind_of(link).tier == tier)
        apart[link] = is_damaged(healthy, healthy.source(link), healthy.link(link).target);
    }
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    if (!is_damaged(fabric, from, to)) return healthy_->add_pair(fabric, from, to, load);
    if (std::max(from, to) >= fabric.chips()) {
      const Links cables = cables_between(fabric, from, to);
      for (const LinkId link : cables) load.add(link, 1 / static_cast<double>(cables.size()));
      return path_of(fabric, 1);
    }
    const std::uint32_t paths = healthy_->fixed_paths();
    if (paths == 0 || (!hashes_ && !is_intact(fabric, from, healthy_->route(fabric, {from, to})))) {
      return path_of(fabric, paths_.spread_pair(fabric, from, to, load));
    }
    std::uint32_t most_hops = 0;
    for (std::uint32_t path = 0; path < paths; ++path) {
      std::uint32_t hops = 0;
      Node node = from;
      for (Route left = route(fabric, {from, to, path, path, load.seed()}); left != 0; ++hops) {
        const LinkId link = forward(fabric, node, left);
        load.add(link, 1.0 / paths);
        node = fabric.link(link).target;
      }
      most_hops = std::max(most_hops, hops);
    }
    return path_of(fabric, most_hops);
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    if (!is_damaged(fabric, team.front(), team.back())) return healthy_->add_exchange(fabric, team, load);
    if (healthy_->fixed_paths() == 0) return path_of(fabric, paths_.spread_exchange(fabric, team, load));
    if (!hashes_ || can_hash_each(team.size(), healthy_->fixed_paths()))
      return Network::add_exchange(fabric, team, load);

    Load means(fabric.links().size(), load.seed(), 1);
    means.set_poll([&] { load.poll(); });
    const std::uint32_t hops = paths_.spread_exchange(fabric, team, means);
    for (const LinkLoad& mean : means.take()) {
      const bool is_chosen = std::min(fabric.source(mean.link), fabric.link(mean.link).target) >= fabric.chips();
      const double deviation = is_chosen ? std::sqrt(mean.connections / healthy_->fixed_paths()) : 0;
      load.add(mean.link, std::max(0.0, mean.connections + deviation * standard_normal(hash(load.seed(), mean.link))));
    }
    load.mark_approximate();
    return path_of(fabric, hops);
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    const Chip from = request.from;
    const Chip to = request.to;
    if (!is_damaged(fabric, from, to)) return healthy_->route(fabric, request);
    if (std::max(from, to) >= fabric.chips()) {
      const Links cables = cables_between(fabric, from, to);
      return is_detour | is_one_link | cables[request.entropy % cables.size()];
    }
    if (healthy_->fixed_paths() > 0) {
      const Route usual = healthy_->route(fabric, request);
      if (is_intact(fabric, from, usual)) return usual;
    }
    paths_.require_path(fabric, from, to);
    const std::uint64_t turn =
        hashes_ ? hash(hash(request.seed, request.sequence % healthy_->fixed_paths()), Route{from} << chip_bits | to)
                : request.entropy + from;
    return is_detour | (turn % turns) << chip_bits | to;
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    if ((route & is_detour) == 0) return healthy_->forward(fabric, node, route);
    if ((route & is_one_link) != 0) return static_cast<LinkId>(std::exchange(route, 0));
    const auto to = static_cast<Chip>(route % (1U << chip_bits));
    std::uint64_t turn = (route >> chip_bits) % turns;
    const LinkId link = paths_.next_link(fabric, node, to, turn);
    route = fabric.link(link).target == to ? 0 : is_detour | ((hashes_ ? mix(turn) : turn) % turns) << chip_bits | to;
    return link;
  }

  std::uint32_t stripes() const override { return healthy_->stripes(); }
  std::uint32_t fixed_paths() const override { return healthy_->fixed_paths(); }
  std::uint32_t lanes() const override { return 8; }
  bool takes_next_lane(Route route, std::uint16_t, std::uint16_t) const override { return (route & is_detour) != 0; }

 private:
  using Links = boost::container::small_vector<LinkId, 18>;

  /// The domain, or 0 for all of a Clos.
  std::uint32_t part_of(const Fabric& fabric, Node one, Node other) const {
    return std::min({one, other, fabric.chips() - 1}) / part_chips_;
  }
  bool is_damaged(const Fabric& fabric, Node one, Node other) const { return damaged_[part_of(fabric, one, other)]; }

  bool is_intact(const Fabric& fabric, Node node, Route route) const {
    while (route != 0) {
      const LinkId link = healthy_->forward(fabric, node, route);
      if (fabric.capacity(link) == 0) return false;
      node = fabric.link(link).target;
    }
    return true;
  }

  /// Between a chip and its domain's switches: each live link, as often as it is wide.
  Links cables_between(const Fabric& fabric, Node from, Node to) const {
    Links cables;
    for (const LinkId link : fabric.links_from(std::min(from, to))) {
      if (fabric.kind_of(link).tier != tier_ || fabric.capacity(link) == 0) continue;
      cables.insert(cables.end(), fabric.kind_of(link).width, from < to ? link : fabric.link(link).reverse);
    }
    if (cables.empty()) throw RunError("dead scale-up links cut chip{} off from its switches", std::min(from, to));
    return cables;
  }

  /// Its rate follows from its loads.
  Path path_of(const Fabric& fabric, std::uint32_t hops) const {
    return {fabric.cable(tier_).latency * hops, hops, {std::numeric_limits<double>::infinity()}};
  }

  std::shared_ptr<const Network> healthy_;
  ShortestPaths paths_;
  Tier tier_;
  std::uint32_t part_chips_;
  std::vector<bool> damaged_;  // by part
  bool hashes_;
};

}  // namespace

std::shared_ptr<const Network> detour(const Fabric& healthy, Tier tier, std::span<const LinkId> dead,
                                      std::vector<bool>& apart) {
  return std::make_shared<Detoured>(healthy, tier, dead, apart);
}

}  // namespace podsim
