// Two switched halves, with a link from each chip to its twin in the other half. A chip has three links: to the switch
// of its own server, to the switch of its half, and to its twin. Traffic for the other half crosses first and is
// forwarded by the twin. In a domain with chips missing it is switched in the first half instead, since mixing the two
// orders could deadlock.
#include <array>

#include <boost/container/static_vector.hpp>

#include "topology/fabric.h"
#include "topology/scale_up/registry.h"

namespace podsim {
namespace {

/// A chip's three ports, in order.
enum ChipPort : std::uint8_t { to_server, to_half, to_twin };

class TwinSwitched final : public Network {
 public:
  TwinSwitched(const Blueprint& blueprint, const ScaleUp& domain, Wiring& wiring)
      : chips_(blueprint.chips),
        domain_chips_(blueprint.domain_chips),
        half_(blueprint.half_chips()),
        server_(domain.server_chips),
        latency_(domain.cable.latency) {
    std::array<std::uint16_t, 3> kinds{};
    for (const ChipPort port : {to_server, to_half, to_twin}) {
      LinkKind kind{std::array{"server-switch", "half-switch", "twin"}.at(port), Tier::scale_up, domain.cable,
                    domain.links};
      if (port < domain.axis_rates.size()) kind.cable.bandwidth = kind.cable.bandwidth * domain.axis_rates[port];
      rates_.at(port) = kind.usable();
      kinds.at(port) = wiring.add_kind(kind);
    }
    // A switch begins at the first chip of each server or half.
    std::uint32_t switches = 0;
    for (Chip chip = 0; chip < chips_; ++chip) {
      switches += (slot(chip, to_server) == 0 ? 1 : 0) + (slot(chip, to_half) == 0 ? 1 : 0);
    }
    Node current = wiring.add_switches("switch", switches, 1) - 1;
    for (const ChipPort port : {to_server, to_half}) {
      for (Chip chip = 0; chip < chips_; ++chip) {
        if (slot(chip, port) == 0) ++current;
        wiring.connect({chip, port}, {current, slot(chip, port)}, kinds.at(port));
      }
    }
    for (Chip chip = 0; chip < chips_; ++chip) {
      if (in_second_half(chip)) wiring.connect({chip, to_twin}, {chip - half_, to_twin}, kinds[to_twin]);
    }
  }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    Path path{.rate = std::ranges::max(rates_)};
    path.hops = follow_route(*this, fabric, {from, to}, [&](LinkId link) {
      load.add(link, 1);
      path.rate = std::min(path.rate, fabric.kind_of(link).usable());
    });
    path.latency = latency_ * path.hops;
    return path;
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    return add_exchange_by_pairs(*this, fabric, team, load);
  }

  // A route is a stack of up to three ports, each plus one, the next in the lowest bits.
  Route route(const Fabric& /*fabric*/, const RouteRequest& request) const override {
    boost::container::static_vector<std::uint32_t, 3> ports;
    const auto through_switch = [&](Chip from, Chip to) {
      if (from == to) return;
      const ChipPort port = from - slot(from, to_server) == to - slot(to, to_server) ? to_server : to_half;
      ports.insert(ports.end(), {port, slot(to, port)});
    };
    const Chip from = request.from;
    const Chip to = request.to;
    const bool complete = std::min(domain_chips_, chips_ - (from - from % domain_chips_)) == 2 * half_;
    if (in_second_half(from) == in_second_half(to)) {
      through_switch(from, to);
    } else if (in_second_half(from) || complete) {
      ports.push_back(to_twin);
      through_switch(in_second_half(from) ? from - half_ : from + half_, to);
    } else {
      through_switch(from, to - half_);
      ports.push_back(to_twin);
    }
    Route route = 0;
    for (auto port = ports.rbegin(); port != ports.rend(); ++port) route = route << port_bits | (*port + 1);
    return route;
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    const auto port = static_cast<std::uint32_t>(route % (1U << port_bits)) - 1;
    route >>= port_bits;
    return fabric.link_at(node, port);
  }

 private:
  static constexpr int port_bits = 21;

  bool in_second_half(Chip chip) const { return chip % domain_chips_ >= half_; }
  /// Returns the chip's port on the switch that its own `port` leads to.
  std::uint32_t slot(Chip chip, ChipPort port) const {
    return chip % domain_chips_ % half_ % (port == to_server ? server_ : half_);
  }

  std::uint32_t chips_;
  std::uint32_t domain_chips_;
  std::uint32_t half_;
  std::uint32_t server_;
  Time latency_;
  std::array<Bandwidth, 3> rates_{};
};

std::uint64_t count_twin_switched_links(const Blueprint& blueprint) { return 3 * std::uint64_t{blueprint.chips}; }

std::shared_ptr<const Network> wire_twin_switched(const Blueprint& blueprint, const ScaleUp& domain, Wiring& wiring) {
  return std::make_shared<TwinSwitched>(blueprint, domain, wiring);
}

}  // namespace

DomainGenerator twin_switched_generator() { return {"twin-switched", count_twin_switched_links, wire_twin_switched}; }

}  // namespace podsim
