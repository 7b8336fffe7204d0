// A torus of 1 to 4 axes. Chips forward. A route takes the axes in order, and a connection is split evenly among all
// equally short displacements. While no link is dead, a route depends only on the displacement and never on where it
// starts, which lets a torus fold.
#include <bit>
#include <limits>

#include "core/error.h"
#include "core/hash.h"
#include "topology/fabric.h"
#include "topology/generators.h"
#include "topology/generators/torus_exchange.h"

namespace podsim {
namespace {

constexpr int direction_bits = 3;
constexpr std::uint32_t most_legs = 8;

class Torus final : public Network {
 public:
  Torus(const Blueprint& blueprint, const ScaleUp& domain, Wiring& wiring)
      : grid_(blueprint.torus.value(), blueprint.dead_links),
        lattice_(grid_.lattice()),
        detours_(grid_),
        latency_(domain.cable.latency) {
    for (const int axis : lattice_.linked_axes()) {
      leg_bits_[axis] = direction_bits + static_cast<int>(std::bit_width(lattice_.side(axis) * (damaged() ? 2 : 1)));
      wire_axis(axis, blueprint.chips, domain, wiring);
    }
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    const Chip first = from - from % lattice_.chips();
    const Displacements ways = shortest(from, to);
    Path path{.rate = {std::numeric_limits<double>::infinity()}};
    for (const Offset& way : ways) {
      const Walks walks = detours_.walks(from - first, way);
      const double share = 1 / static_cast<double>(ways.size() * walks.size());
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
    const bool whole = team.size() == lattice_.chips();
    std::uint32_t hops = 0;
    if (whole && !damaged()) {
      hops = add_whole_exchange(grid_, std::min(lattice_.chips(), fabric.chips()), add);
    } else if (whole && lattice_.uniform()) {
      hops = add_damaged_exchange(grid_, detours_, add);
    } else if (!damaged() && !lattice_.twisted()) {
      std::vector<Chip> local(team.begin(), team.end());
      for (Chip& chip : local) chip -= first;
      hops = add_partial_exchange(lattice_, local, add);
    } else if (lattice_.uniform() && team.size() * team.size() > lattice_.chips()) {
      std::vector<Chip> local(team.begin(), team.end());
      for (Chip& chip : local) chip -= first;
      hops = add_listed_exchange(grid_, detours_, local, add, [&] { load.poll(); });
    } else {
      return Network::add_exchange(fabric, team, load);
    }
    return {latency_ * hops, hops, {}};
  }

  Route route(const Departure& departure) const override {
    const Displacements ways = shortest(departure.from, departure.to);
    // Connections start at different ties, so that one-packet messages are spread too.
    const std::uint64_t turn =
        departure.sequence + (ways.size() == 1 ? 0 : mix(encode(walk_of(ways.front()))) % ways.size());
    const Offset& way = ways[turn % ways.size()];
    if (!damaged()) return encode(walk_of(way));
    const Walks walks = detours_.walks(departure.from, way);
    return encode(walks[(turn / ways.size() + hash(departure.from, departure.to) % walks.size()) % walks.size()]);
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    const Direction direction = route % directions;
    const int bits = leg_bits_[axis_of(direction)];
    route -= directions;
    if ((route & ((1ULL << bits) - 1)) == direction) route >>= bits;
    return fabric.link_at(node, grid_.port(node % lattice_.chips(), direction));
  }

  std::uint32_t lanes() const override { return damaged() ? most_legs : 1; }

 private:
  bool damaged() const { return !grid_.dead_ends().empty(); }

  void wire_axis(int axis, std::uint32_t chips, const ScaleUp& domain, Wiring& wiring) {
    LinkKind kind{fmt::format("torus-{}", "xyzw"[axis]), Tier::scale_up, domain.cable, domain.links};
    if (axis < std::ssize(domain.axis_rates)) kind.cable.bandwidth = kind.cable.bandwidth * domain.axis_rates[axis];
    kind.in_ring = lattice_.wraps(axis);
    rates_[axis] = kind.usable();
    const std::uint16_t kind_id = wiring.add_kind(kind);

    const Direction up = direction_of(axis, false);
    for (Chip chip = 0; chip < chips; ++chip) {
      const Chip local = chip % lattice_.chips();
      const Chip next = grid_.neighbour(local, up);
      if (next == no_chip) continue;
      wiring.connect({chip, grid_.port(local, up)}, {chip - local + next, grid_.port(next, opposite(up))}, kind_id);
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

  TorusGrid grid_;  // of one domain
  const Lattice& lattice_;
  Detours detours_;
  Time latency_;
  std::array<Bandwidth, max_axes> rates_{};
  std::array<int, max_axes> leg_bits_{};
};

std::uint64_t count_links(const Blueprint& blueprint) { return std::uint64_t{blueprint.chips} * max_axes; }

std::shared_ptr<const Network> wire(const Blueprint& blueprint, const ScaleUp& domain, Wiring& wiring) {
  return std::make_shared<Torus>(blueprint, domain, wiring);
}

}  // namespace

DomainGenerator torus_generator() { return {"torus", count_links, wire}; }

}  // namespace podsim
