// A full mesh: one link between each pair of a domain's chips, and no forwarding.
#include "topology/fabric.h"
#include "topology/scale_up/registry.h"

namespace podsim {
namespace {

class FullMesh final : public Network {
 public:
  FullMesh(const LinkKind& kind, std::uint32_t domain_chips)
      : domain_chips_(domain_chips), path_{kind.cable.latency, 1, kind.usable()} {}

  std::uint32_t port(Chip from, Chip to) const { return to % domain_chips_ - (to > from ? 1 : 0); }

  Path add_pair(const Fabric& fabric, Chip from, Chip to, Load& load) const override {
    load.add(fabric.link_at(from, port(from, to)), 1);
    return path_;
  }

  Path add_exchange(const Fabric& fabric, std::span<const Chip> team, Load& load) const override {
    return add_exchange_by_pairs(*this, fabric, team, load);
  }

  Route route(const Fabric& /*fabric*/, const RouteRequest& request) const override {
    return port(request.from, request.to) + 1;
  }

  LinkId forward(const Fabric& fabric, Node node, Route& route) const override {
    return fabric.link_at(node, static_cast<std::uint32_t>(std::exchange(route, 0)) - 1);
  }

 private:
  std::uint32_t domain_chips_;
  Path path_;
};

std::uint64_t count_full_mesh_links(const Blueprint& blueprint) {
  return std::uint64_t{blueprint.chips} * (blueprint.domain_chips - 1) / 2;
}

std::shared_ptr<const Network> wire_full_mesh(const Blueprint& blueprint, const ScaleUp& domain, Wiring& wiring) {
  const std::uint16_t kind = wiring.add_kind({"scale-up", Tier::scale_up, domain.cable, domain.links});
  auto network = std::make_shared<FullMesh>(wiring.kinds[kind], blueprint.domain_chips);
  for (Chip chip = 0; chip < blueprint.chips; ++chip) {
    for (Chip other = chip - chip % blueprint.domain_chips; other < chip; ++other) {
      wiring.connect({chip, network->port(chip, other)}, {other, network->port(other, chip)}, kind);
    }
  }
  return network;
}

}  // namespace

DomainGenerator full_mesh_generator() { return {"full-mesh", count_full_mesh_links, wire_full_mesh}; }

}  // namespace podsim
