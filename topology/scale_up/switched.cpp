// A switched domain: every chip reaches each of the domain's parallel switches, and stripes its traffic over all its
// cables. Cables are dealt to the switches in turn, so 18 over 4 gives 5, 5, 4 and 4.
// Where the switches reduce or multicast, a connection to or from the first of them is striped over all of them.
#include "topology/fabric.h"
#include "topology/scale_up/registry.h"

namespace podsim {
namespace {

class Switched final : public Network {
 public:
  Switched(const ScaleUp& domain, const Blueprint& blueprint)
      : chips_(blueprint.chips),
        domain_chips_(blueprint.domain_chips),
        switches_(domain.switches),
        cables_(domain.links),
        leader_share_(static_cast<double>(ceil_div(cables_, switches_)) / cables_),
        path_{domain.cable.latency * 2, 2, domain.cable.bandwidth * (cables_ * domain.cable.efficiency)} {}

  /// Returns the share of a chip's traffic that takes the leader of its bundle, the link to the first switch.
  double leader_share() const { return leader_share_; }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    if (from < chips_) load.add(fabric.link_at(from, 0), leader_share_);
    if (to < chips_) load.add(fabric.link(fabric.link_at(to, 0)).reverse, leader_share_);
    return std::max(from, to) < chips_ ? path_ : Path{{path_.latency.picoseconds / 2}, 1, path_.rate};
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    const double each_way = static_cast<double>(team.size() - 1) * leader_share_;
    for (const Chip chip : team) {
      load.add(fabric.link_at(chip, 0), each_way);
      load.add(fabric.link(fabric.link_at(chip, 0)).reverse, each_way);
    }
    return path_;
  }

  // The high half of a route is the plane to take, and the low half is one more than the switch's port.
  Route route(const Fabric& /*fabric*/, const RouteRequest& request) const override {
    return (request.entropy % cables_ % switches_) << 32 |
           (request.to < chips_ ? request.to % domain_chips_ + 1 : ends_at_switch);
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    const auto plane = static_cast<std::uint32_t>(route >> 32);
    const auto rest = static_cast<std::uint32_t>(route);
    route = node < chips_ && rest != ends_at_switch ? rest : 0;
    return node < chips_ ? fabric.link_at(node, plane) : fabric.link_at(node + plane, rest - 1);
  }

  std::uint32_t stripes() const override { return cables_; }
  std::uint32_t fixed_paths() const override { return 0; }

 private:
  static constexpr Route ends_at_switch = 1ULL << 31;

  std::uint32_t chips_;
  std::uint32_t domain_chips_;
  std::uint32_t switches_;
  std::uint32_t cables_;
  double leader_share_;
  Path path_;
};

std::uint64_t count_switched_links(const Blueprint& blueprint) {
  const auto& domain = blueprint.hardware.scale_up;
  return domain ? std::uint64_t{blueprint.chips} * domain->switches : 0;
}

std::shared_ptr<const Network> wire_switched(const Blueprint& blueprint, const ScaleUp& domain, Wiring& wiring) {
  auto network = std::make_shared<Switched>(domain, blueprint);
  const auto add_kind = [&](std::uint32_t width) {
    return wiring.add_kind({"scale-up", Tier::scale_up, domain.cable, width, 1 / network->leader_share()});
  };
  const std::uint32_t wide_planes = domain.links % domain.switches;
  const std::uint16_t narrow = add_kind(domain.links / domain.switches);
  const std::uint16_t wide = wide_planes == 0 ? narrow : add_kind(domain.links / domain.switches + 1);

  const Node first = wiring.add_switches("switch", blueprint.domains() * domain.switches, domain.switches);
  for (Chip chip = 0; chip < blueprint.chips; ++chip) {
    const Node first_plane = first + chip / blueprint.domain_chips * domain.switches;
    for (std::uint32_t plane = 0; plane < domain.switches; ++plane) {
      wiring.connect({chip, plane}, {first_plane + plane, chip % blueprint.domain_chips},
                     plane < wide_planes ? wide : narrow, plane > 0);
    }
  }
  return network;
}

}  // namespace

DomainGenerator switched_generator() { return {"switched", count_switched_links, wire_switched}; }

}  // namespace podsim
