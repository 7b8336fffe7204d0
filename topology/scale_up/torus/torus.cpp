// A torus of 1 to 4 axes. Chips forward. A route takes the axes in order, and a connection is split evenly among all
// equally short displacements. While no link is dead, a route depends only on the displacement and never on where it
// starts, which lets a torus fold.
#include <bit>
#include <limits>
#include <map>

#include "core/error.h"
#include "core/hash.h"
#include "core/limits.h"
#include "topology/cut_off.h"
#include "topology/fabric.h"
#include "topology/scale_up/registry.h"
#include "topology/scale_up/torus/torus_exchange.h"

namespace podsim {
namespace {

constexpr int direction_bits = 3;
constexpr std::uint32_t most_legs = 8;

class Torus final : public Network {
 public:
  using DeadLinks = std::map<Chip, std::vector<ChipLink>>;  // keyed by a domain's first chip; numbered within it

  Torus(const Lattice& torus, std::optional<Lattice> cube, Time latency, const AxisRates& rates, const DeadLinks& dead)
      : healthy_(torus, {}, {}, rates),
        grid_(healthy_.grid()),
        lattice_(grid_.lattice()),
        cube_(std::move(cube)),
        latency_(latency),
        rates_(rates) {
    for (const auto& domain : dead) damaged_.try_emplace(domain.first, torus, domain.second, cube_, rates);
    for (const int axis : lattice_.linked_axes()) {
      leg_bits_[axis] = direction_bits + static_cast<int>(std::bit_width(lattice_.side(axis) * (dead.empty() ? 1 : 2)));
    }
  }

  void wire_axis(int axis, std::uint32_t chips, std::uint16_t kind, Wiring& wiring) const {
    const Direction up = direction_of(axis, false);
    for (Chip chip = 0; chip < chips; ++chip) {
      const Chip local = chip % lattice_.chips();
      const Chip next = grid_.neighbour(local, up);
      if (next == no_chip) continue;
      wiring.connect({chip, grid_.port(local, up)}, {chip - local + next, grid_.port(next, opposite(up))}, kind);
    }
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    const Chip first = from - from % lattice_.chips();
    // Nearly every connection of a ring is one step on a healthy torus.
    for (Direction direction = 0; direction < directions && damaged_.empty(); ++direction) {
      if (grid_.neighbour(from - first, direction) != to - first) continue;
      load.add(link_of(fabric, first, from - first, direction), 1);
      return {latency_, 1, rates_[axis_of(direction)]};
    }
    const Displacements ties = shortest(from, to);
    Path path{.rate = {std::numeric_limits<double>::infinity()}};
    for (const Offset& displacement : ties) {
      const Walks walks = walks_of(fabric, routes_of(first), from, displacement);
      const double share = 1 / static_cast<double>(ties.size() * walks.size());
      for (const Walk& walk : walks) {
        path.hops = std::max(path.hops, length_of(walk));
        grid_.follow(from - first, walk, [&](Chip chip, Direction direction) {
          path.rate = std::min(path.rate, rates_[axis_of(direction)]);
          load.add(link_of(fabric, first, chip, direction), share);
        });
      }
    }
    path.latency = latency_ * path.hops;
    return path;
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    const Chip first = team.front() - team.front() % lattice_.chips();
    const AddLoad add = [&](Chip chip, Direction direction, double connections) {
      load.add(link_of(fabric, first, chip, direction), connections);
    };
    const TorusRoutes& routes = routes_of(first);
    const bool whole = team.size() == lattice_.chips();
    std::vector<Chip> local(whole && !routes.damaged() ? team.end() : team.begin(), team.end());
    for (Chip& chip : local) chip -= first;
    std::uint32_t hops = 0;
    try {
      if (whole && !routes.damaged()) {
        hops = add_whole_exchange(grid_, std::min(lattice_.chips(), fabric.chips()), add);
      } else if (whole && lattice_.uniform()) {
        hops = add_damaged_exchange(routes, add);
      } else if (!routes.damaged() && !lattice_.twisted()) {
        hops = add_partial_exchange(lattice_, with_unit_weights(local), add);
      } else if (lattice_.uniform() && team.size() * team.size() > lattice_.chips()) {
        hops = add_listed_exchange(routes, local, add, [&] { load.poll(); });
      } else {
        return add_exchange_by_pairs(*this, fabric, team, load);
      }
    } catch (const NoRoute&) {
      report_cut_off(fabric, Tier::scale_up, first);
    }
    return {latency_ * hops, hops, {}};
  }

  std::optional<Path> add_uneven_exchange(const Fabric& fabric, std::span<const WeightedChip> team,
                                          Load& load) const override {
    const Chip first = team.front().chip - team.front().chip % lattice_.chips();
    if (routes_of(first).damaged() || lattice_.twisted()) return std::nullopt;
    std::vector<WeightedChip> local(team.begin(), team.end());
    for (WeightedChip& member : local) member.chip -= first;
    const std::uint32_t hops =
        add_partial_exchange(lattice_, local, [&](Chip chip, Direction direction, double connections) {
          load.add(link_of(fabric, first, chip, direction), connections);
        });
    return Path{latency_ * hops, hops, {}};
  }

  Route route(const Fabric& fabric, const RouteRequest& request) const override {
    const Displacements ties = shortest(request.from, request.to);
    // Connections start at different ties, so that one-packet messages are spread too.
    const std::uint64_t rotation =
        request.sequence + (ties.size() == 1 ? 0 : mix(encode(walk_of(ties.front()))) % ties.size());
    const Offset& displacement = ties[rotation % ties.size()];
    if (damaged_.empty()) return encode(walk_of(displacement));
    const Walks walks =
        walks_of(fabric, routes_of(request.from - request.from % lattice_.chips()), request.from, displacement);
    return encode(walks[(rotation / ties.size() + hash(request.from, request.to) % walks.size()) % walks.size()]);
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    const Direction direction = route % directions;
    const int bits = leg_bits_[axis_of(direction)];
    route -= directions;
    if ((route & ((1ULL << bits) - 1)) == direction) route >>= bits;
    return fabric.link_at(node, grid_.port(node % lattice_.chips(), direction));
  }

  std::uint32_t virtual_channels() const override { return damaged_.empty() ? 1 : most_legs; }

  /// Each axis is a kind of link, and a detour changes virtual channel wherever it turns to an earlier axis.
  bool takes_next_virtual_channel(Route, std::uint16_t kind, std::uint16_t next_kind) const override {
    return next_kind < kind;
  }

  std::shared_ptr<const Network> round_dead_links(const Fabric& fabric, std::span<const LinkId> dead) const override {
    if (lattice_.chips() > limits::damaged_torus_chips) {
      throw InputError("dead links are modelled only in a torus of up to {} chips",
                       format_count(limits::damaged_torus_chips));
    }
    DeadLinks by_domain;
    for (const LinkId link : dead) {
      const Chip first = fabric.source(link) - fabric.source(link) % lattice_.chips();
      by_domain[first].push_back({fabric.source(link) - first, fabric.link(link).target - first});
    }
    return std::make_shared<Torus>(lattice_, cube_, latency_, rates_, by_domain);
  }

 private:
  const TorusRoutes& routes_of(Chip first) const {
    const auto found = damaged_.find(first);
    return found == damaged_.end() ? healthy_ : found->second;
  }

  Walks walks_of(const Fabric& fabric, const TorusRoutes& routes, Chip from, const Offset& displacement) const {
    try {
      return routes.walks(from % lattice_.chips(), displacement);
    } catch (const NoRoute&) {
      report_cut_off(fabric, Tier::scale_up, from);
    }
  }

  /// In a folded fabric, the one chip's link stands for every chip's.
  LinkId link_of(const Fabric& fabric, Chip first, Chip local, Direction direction) const {
    return fabric.link_at(fabric.chips() == 1 ? 0 : first + local, grid_.port(local, direction));
  }

  Displacements shortest(Chip from, Chip to) const {
    from %= lattice_.chips();
    to %= lattice_.chips();
    for (Direction direction = 0; direction < directions; ++direction) {
      if (grid_.neighbour(from, direction) != to) continue;
      Offset step{};
      step[axis_of(direction)] = direction % 2 == 0 ? 1 : -1;
      return {step};
    }
    return lattice_.shortest(from, to);
  }

  /// A route is a stack of legs, the next in the lowest bits: a direction, and above it the steps left that way.
  Route encode(const Walk& walk) const {
    Route route = 0;
    int bits = 0;
    for (const Leg& leg : walk) {
      const int width = leg_bits_[axis_of(leg.direction)];
      if (bits + width > std::numeric_limits<Route>::digits || walk.size() > most_legs) {
        throw RunError("a way round the dead links has too many turns for the packet engine; use --engine flow");
      }
      route |= (Route{leg.steps} << direction_bits | leg.direction) << bits;
      bits += width;
    }
    return route;
  }

  TorusRoutes healthy_;  // of any domain without dead links
  const TorusGrid& grid_;
  const Lattice& lattice_;
  std::optional<Lattice> cube_;          // present if optical switches join the cubes
  std::map<Chip, TorusRoutes> damaged_;  // keyed by a domain's first chip
  Time latency_;
  AxisRates rates_;
  std::array<int, max_axes> leg_bits_{};  // the bits of a route that a leg along each axis takes
};

std::uint64_t count_links(const Blueprint& blueprint) { return std::uint64_t{blueprint.chips} * max_axes; }

std::shared_ptr<const Network> wire(const Blueprint& blueprint, const ScaleUp& domain, Wiring& wiring) {
  const Lattice& lattice = blueprint.torus.value();
  AxisRates rates{};
  std::array<std::uint16_t, max_axes> kinds{};
  for (const int axis : lattice.linked_axes()) {
    LinkKind kind{fmt::format("torus-{}", "xyzw"[axis]), Tier::scale_up, domain.cable, domain.links};
    if (axis < std::ssize(domain.axis_rates)) kind.cable.bandwidth = kind.cable.bandwidth * domain.axis_rates[axis];
    kind.in_ring = lattice.wraps(axis);
    rates[axis] = kind.usable();
    kinds[axis] = wiring.add_kind(kind);
  }
  auto torus =
      std::make_shared<Torus>(lattice, optical_cube(lattice, domain), domain.cable.latency, rates, Torus::DeadLinks{});
  for (const int axis : lattice.linked_axes()) torus->wire_axis(axis, blueprint.chips, kinds[axis], wiring);
  return torus;
}

}  // namespace

DomainGenerator torus_generator() { return {"torus", count_links, wire}; }

}  // namespace podsim
