// A torus of 1 to 4 axes. Chips forward. A route takes the axes in order, and a connection is split evenly among all
// equally short displacements. Routes depend only on the displacement, never on where it starts, which lets a torus
// fold.
#include <bit>
#include <cstdlib>
#include <limits>

#include "core/hash.h"
#include "topology/fabric.h"
#include "topology/generators.h"

namespace podsim {
namespace {

constexpr Direction directions = 2 * max_axes;
constexpr Chip no_chip = std::numeric_limits<Chip>::max();
constexpr int direction_bits = 3;

class Torus final : public Network {
 public:
  Torus(Lattice lattice, const ScaleUp& domain) : lattice_(std::move(lattice)), latency_(domain.cable.latency) {
    sockets_.resize(lattice_.chips());
    for (Chip chip = 0; chip < lattice_.chips(); ++chip) {
      std::uint8_t port = 0;
      for (Direction direction = 0; direction < directions; ++direction) {
        const bool linked = lattice_.has_link(chip, direction);
        sockets_[chip].neighbour[direction] = linked ? lattice_.step(chip, direction) : no_chip;
        sockets_[chip].port[direction] = linked ? port++ : 0;
      }
    }
    for (int axis = 0; axis < lattice_.axes(); ++axis) {
      leg_bits_[axis] = direction_bits + static_cast<int>(std::bit_width(lattice_.side(axis)));
    }
  }

  void wire(std::uint32_t chips, const ScaleUp& domain, Wiring& wiring) {
    for (const int axis : lattice_.linked_axes()) {
      LinkKind kind{std::string("torus-") + "xyzw"[axis], Tier::scale_up, domain.cable, domain.links};
      if (axis < std::ssize(domain.axis_rates)) kind.cable.bandwidth = kind.cable.bandwidth * domain.axis_rates[axis];
      kind.in_ring = lattice_.wraps(axis);
      rates_[axis] = kind.usable();
      const std::uint16_t kind_id = wiring.add_kind(kind);

      const Direction up = direction_of(axis, false);
      for (Chip chip = 0; chip < chips; ++chip) {
        const Chip local = chip % lattice_.chips();
        const Chip next = sockets_[local].neighbour[up];
        if (next == no_chip) continue;
        wiring.connect({chip, sockets_[local].port[up]}, {chip - local + next, sockets_[next].port[opposite(up)]},
                       kind_id);
      }
    }
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    const Displacements ways = shortest(from, to);
    const std::uint32_t hops = length_of(ways.front());
    Path path{latency_ * hops, hops, {std::numeric_limits<double>::infinity()}};
    for (const Offset& way : ways) {
      Node node = from;
      for (Route route = encode(way); route != 0;) {
        path.rate = std::min(path.rate, rates_[axis_of(route % directions)]);
        const LinkId link = forward(fabric, node, route);
        load.add(link, 1 / static_cast<double>(ways.size()));
        node = fabric.link(link).target;
      }
    }
    return path;
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    if (team.size() != lattice_.chips()) return Network::add_exchange(fabric, team, load);

    // Round a ring, each link carries as many connections as one chip's routes take steps that way.
    std::array<double, directions> steps{};
    std::uint32_t diameter = 0;
    for (Chip chip = 1; chip < lattice_.chips(); ++chip) {
      const Displacements ways = lattice_.shortest(0, chip);
      diameter = std::max(diameter, length_of(ways.front()));
      for (const Offset& way : ways) {
        for (int axis = 0; axis < lattice_.axes(); ++axis) {
          steps[direction_of(axis, way[axis] < 0)] += std::abs(way[axis]) / static_cast<double>(ways.size());
        }
      }
    }
    for (const Chip chip : team.first(std::min<std::size_t>(team.size(), fabric.chips()))) {
      const Chip local = chip % lattice_.chips();
      for (Direction direction = 0; direction < directions; ++direction) {
        if (sockets_[local].neighbour[direction] == no_chip) continue;
        load.add(fabric.link_at(chip, sockets_[local].port[direction]),
                 lattice_.wraps(axis_of(direction)) ? steps[direction] : across_line(local, direction));
      }
    }
    return {latency_ * diameter, diameter, {}};
  }

  Route route(const Departure& departure) const override {
    const Displacements ways = shortest(departure.from, departure.to);
    if (ways.size() == 1) return encode(ways.front());
    // Connections start at different ties, so that one-packet messages are spread too.
    return encode(ways[(mix(encode(ways.front())) % ways.size() + departure.sequence) % ways.size()]);
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    const Direction direction = route % directions;
    const int bits = leg_bits_[axis_of(direction)];
    route -= directions;
    if ((route & ((1ULL << bits) - 1)) == direction) route >>= bits;
    return fabric.link_at(node, sockets_[node % lattice_.chips()].port[direction]);
  }

 private:
  struct Sockets {
    std::array<Chip, directions> neighbour;
    std::array<std::uint8_t, directions> port;
  };

  Displacements shortest(Chip from, Chip to) const {
    from %= lattice_.chips();
    to %= lattice_.chips();
    for (Direction direction = 0; direction < directions; ++direction) {
      if (sockets_[from].neighbour[direction] != to) continue;
      Offset step{};
      step[axis_of(direction)] = direction % 2 == 0 ? 1 : -1;
      return {step};
    }
    return lattice_.shortest(from, to);
  }

  /// A route is a stack of legs, the next in the lowest bits: a direction, and above it the steps left that way.
  Route encode(const Offset& way) const {
    Route route = 0;
    for (int axis = lattice_.axes() - 1; axis >= 0; --axis) {
      if (way[axis] == 0) continue;
      route = route << leg_bits_[axis] | Route(std::abs(way[axis])) << direction_bits;
      route |= direction_of(axis, way[axis] < 0);
    }
    return route;
  }

  /// The connections of an exchange over a link of an open axis: from those behind it on its line, to all beyond it.
  double across_line(Chip local, Direction direction) const {
    const double side = lattice_.side(axis_of(direction));
    const double before = lattice_.position(local)[axis_of(direction)] + (direction % 2 == 0 ? 1 : 0);
    return before * (side - before) * lattice_.chips() / side;
  }

  Lattice lattice_;
  Time latency_;
  std::vector<Sockets> sockets_;  // by chip of one domain
  std::array<Bandwidth, max_axes> rates_{};
  std::array<int, max_axes> leg_bits_{};
};

std::uint64_t count_links(const Blueprint& blueprint) { return std::uint64_t{blueprint.chips} * max_axes; }

std::shared_ptr<const Network> wire(const Blueprint& blueprint, const ScaleUp& domain, Wiring& wiring) {
  auto network = std::make_shared<Torus>(blueprint.torus.value(), domain);
  network->wire(blueprint.chips, domain, wiring);
  return network;
}

}  // namespace

DomainGenerator torus_generator() { return {"torus", count_links, wire}; }

}  // namespace podsim
