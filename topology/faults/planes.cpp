#include "topology/faults/planes.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include <boost/container/small_vector.hpp>

#include "core/hash.h"
#include "topology/cut_off.h"
#include "topology/faults/detoured.h"
#include "topology/routing/chip_groups.h"

namespace podsim {
namespace {

// A route is its plane's own. Until the packet has left its chip, the plane times (chips + 1) is added to these bits.
constexpr Route plane_field_values = 1U << 22;

std::uint32_t plane_in(const Fabric& fabric, Route route) {
  return static_cast<std::uint32_t>(route % plane_field_values) / (fabric.chips() + 1);
}

Route without_plane(const Fabric& fabric, Route route) {
  return route - Route{plane_in(fabric, route)} * (fabric.chips() + 1);
}

class Planes final : public Network {
 public:
  explicit Planes(std::vector<ReroutedNetwork> planes) : planes_(std::move(planes)) {}

  const std::vector<ReroutedNetwork>& planes() const { return planes_; }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    return add_in_each(shares_between(fabric, from, to), load,
                       [&](const Network& plane) { return plane.add_pair(fabric, from, to, load); });
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    return add_weighted_exchange(fabric, with_unit_weights(team), load);
  }

  Path add_weighted_exchange(const Fabric& fabric, std::span<const WeightedChip> members, Load& load) const override {
    const auto key_of = [&](Chip chip) { return group_key(fabric, chip); };
    const std::vector<ChipGroup> all_receivers = group_chips(members, &WeightedChip::receives, key_of);
    Path longest;
    for (const ChipGroup& senders : group_chips(members, &WeightedChip::sends, key_of)) {
      load.poll();
      for (const ChipGroup& receivers : all_receivers)
        longest = longer_of(longest, add_between(fabric, senders, receivers, load));
    }
    return longest;
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    RouteRequest within = request;
    const std::uint32_t plane = pick(shares_between(fabric, request.from, request.to), within);
    return planes_[plane].network->route(fabric, within) + Route{plane} * (fabric.chips() + 1);
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    const std::uint32_t marked = plane_in(fabric, route);
    route = without_plane(fabric, route);
    return planes_[fabric.range_of(node).plane.value_or(marked)].network->forward(fabric, node, route);
  }

  /// A chip has no choice left, since the packet's route names its plane.
  Node equal_hops(const Fabric& fabric, Node node, Route route, std::vector<LinkId>& links) const override {
    const auto plane = fabric.range_of(node).plane;
    return plane ? planes_[*plane].network->equal_hops(fabric, node, without_plane(fabric, route), links) : node;
  }

  std::uint32_t stripes() const override { return static_cast<std::uint32_t>(planes_.size()); }
  std::uint32_t fixed_paths() const override { return planes_.front().network->fixed_paths(); }

  std::uint32_t virtual_channels() const override {
    std::uint32_t most = 1;
    for (const ReroutedNetwork& plane : planes_) most = std::max(most, plane.network->virtual_channels());
    return most;
  }

  bool takes_next_virtual_channel(Route route, std::uint16_t kind, std::uint16_t next_kind) const override {
    return std::ranges::any_of(planes_, [&](const ReroutedNetwork& plane) {
      return plane.network->takes_next_virtual_channel(route, kind, next_kind);
    });
  }

 private:
  /// The share of a connection that each plane carries.
  using Shares = boost::container::small_vector<double, 8>;

  static bool adapts(const Fabric& fabric) { return NetworkId{Tier::scale_out}.adapts(fabric); }

  /// Returns the capacity of a chip's port in a plane. A network that does not adapt knows only whether it is live.
  static double known_capacity(const Fabric& fabric, Chip chip, std::uint32_t plane) {
    const double capacity = fabric.capacity(fabric.nic_of(chip, plane));
    return adapts(fabric) || capacity == 0 ? capacity : 1;
  }

  Shares shares_between(const Fabric& fabric, Chip from, Chip to) const {
    Shares shares;
    for (std::uint32_t plane = 0; plane < planes_.size(); ++plane) {
      double& share =
          shares.emplace_back(std::min(known_capacity(fabric, from, plane), known_capacity(fabric, to, plane)));
      if (const auto& paths = planes_[plane].paths)
        share = paths->has_route(fabric, from, to) ? std::min(share, paths->share_left(fabric, from, to)) : 0;
    }
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    if (total == 0) throw CutOff("dead scale-out links cut chip{} off from chip{} in every plane", from, to);
    for (double& share : shares) share /= total;
    return shares;
  }

  /// Returns a number that is the same for chips whose connections are shared among the planes alike.
  std::uint64_t group_key(const Fabric& fabric, Chip chip) const {
    std::uint64_t key = 0;
    for (std::uint32_t plane = 0; plane < planes_.size(); ++plane) {
      key = hash(key, std::bit_cast<std::uint64_t>(known_capacity(fabric, chip, plane)));
      if (const auto& paths = planes_[plane].paths)
        key = hash(key, adapts(fabric) ? paths->class_of_chip(fabric, chip) : paths->island_of_chip(fabric, chip));
    }
    return key;
  }

  /// Adds the connections from one group to another. Those that stay under one leaf are shared among the planes like
  /// the rest, although they meet no slow uplink.
  Path add_between(const Fabric& fabric, const ChipGroup& senders, const ChipGroup& receivers, Load& load) const {
    std::pair<Chip, Chip> pair = distant_pair(fabric, senders, receivers);
    if (pair.first == pair.second) return {};
    const ScaleOutLayout& layout = fabric.blueprint().scale_out.value();
    const auto is_under_one_leaf = [&] { return layout.leaf_of(pair.first) == layout.leaf_of(pair.second); };
    ChipGroup members;
    for (const WeightedChip& sender : senders) {
      members.push_back({sender.chip, sender.sends, 0});
      if (is_under_one_leaf() && sender.chip != pair.second) pair.first = sender.chip;
    }
    for (const WeightedChip& receiver : receivers) {
      members.push_back({receiver.chip, 0, receiver.receives});
      if (is_under_one_leaf() && receiver.chip != pair.first) pair.second = receiver.chip;
    }
    members = merged_by_chip(std::move(members));
    return add_in_each(shares_between(fabric, pair.first, pair.second), load,
                       [&](const Network& plane) { return plane.add_weighted_exchange(fabric, members, load); });
  }

  /// Calls `add(plane)` for each plane that has a share, with the load scaled to that share.
  template <typename Add>
  Path add_in_each(const Shares& shares, Load& load, const Add& add) const {
    Path longest{.rate = {std::numeric_limits<double>::infinity()}};
    for (std::size_t plane = 0; plane < shares.size(); ++plane) {
      if (shares[plane] == 0) continue;
      Path path = load.scaled(shares[plane], [&] { return add(*planes_[plane].network); });
      path.rate = std::min(longest.rate, path.rate * (1 / shares[plane]));
      longest = longer_of(longest, path);
    }
    return longest;
  }

  /// Returns a packet's plane, and renumbers the packet so that those of one plane still go round all its paths.
  static std::uint32_t pick(const Shares& shares, RouteRequest& request) {
    boost::container::small_vector<std::uint32_t, 8> live;
    // A connection sends in order, so waiting at a very slow port would cost it more than that port carries.
    const double least_share = std::ranges::max(shares) / 12;
    double total = 0;
    for (std::uint32_t plane = 0; plane < shares.size(); ++plane) {
      if (shares[plane] < least_share) continue;
      live.push_back(plane);
      total += shares[plane];
    }
    const std::uint64_t turn = (request.plane_turn == 0 ? request.entropy : request.plane_turn) + request.from;
    if (std::ranges::all_of(live, [&](std::uint32_t plane) { return shares[plane] == shares[live.front()]; })) {
      request.sequence /= live.size();
      request.entropy /= live.size();
      return live[turn % live.size()];
    }
    // The fractional parts of multiples of the golden ratio cover [0, 1) evenly, however few of them are taken.
    double left = static_cast<double>(turn * 0x9e3779b97f4a7c15) * 0x1p-64 * total;
    for (const std::uint32_t plane : live) {
      left -= shares[plane];
      if (left < 0) return plane;
    }
    return live.back();
  }

  std::vector<ReroutedNetwork> planes_;
};

}  // namespace

std::shared_ptr<const Network> stripe_over_planes(const std::vector<std::shared_ptr<const Network>>& planes) {
  std::vector<ReroutedNetwork> healthy;
  healthy.reserve(planes.size());
  for (const auto& plane : planes) healthy.push_back({plane, nullptr});
  return std::make_shared<Planes>(std::move(healthy));
}

std::shared_ptr<const Network> detour_planes(const Fabric& healthy, Health& health) {
  std::vector<ReroutedNetwork> planes = dynamic_cast<const Planes&>(healthy.network(Tier::scale_out)).planes();
  for (std::uint32_t plane = 0; plane < planes.size(); ++plane)
    planes[plane] = detour(healthy, {Tier::scale_out, plane}, planes[plane].network, health);
  return std::make_shared<Planes>(std::move(planes));
}

}  // namespace podsim
