#include <algorithm>
#include <numeric>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/scale_out/clos_layout.h"

namespace podsim::test {
namespace {

std::vector<double> on_every_link(const Fabric& fabric, Load& load) {
  std::vector<double> on_leaders(fabric.links().size());
  for (const LinkLoad& on : load.take()) on_leaders[on.link] = on.connections;
  std::vector<double> loads;
  for (LinkId link = 0; link < on_leaders.size(); ++link) {
    const LinkId leader = fabric.leader(link);
    loads.push_back(on_leaders[leader] * fabric.kind_of(link).width / fabric.kind_of(leader).width);
  }
  return loads;
}

double largest_difference(const std::vector<double>& one, const std::vector<double>& other) {
  double largest = 0;
  for (std::size_t index = 0; index < one.size(); ++index) {
    largest = std::max(largest, std::abs(one[index] - other[index]));
  }
  return largest;
}

std::vector<Chip> all_chips(const Fabric& fabric) {
  std::vector<Chip> chips(fabric.chips());
  std::iota(chips.begin(), chips.end(), 0);
  return chips;
}

/// Follows one packet, adds `weight` to each link on its way, and returns where it ends.
Node follow(const Fabric& fabric, const RouteRequest& request, double weight, std::vector<double>& loads) {
  const Network& network = fabric.network(fabric.tier_between(request.from, request.to));
  Node node = request.from;
  for (Route route = network.route(fabric, request); route != 0;) {
    const LinkId link = network.forward(fabric, node, route);
    ensure(fabric.capacity(link) > 0, "a packet took a dead link");
    ensure(fabric.source(link) == node, "a packet left by another node's link");
    loads[link] += weight;
    node = fabric.link(link).target;
  }
  return node;
}

/// The assorted fabrics, and those with separate planes, relays, routes that adapt or dead optical switches.
std::vector<std::string> routed_fabrics() {
  std::vector<std::string> lines = assorted_fabrics();
  for (const char* balancing : {"ecmp", "spray", "adaptive"}) {
    for (const char* line :
         {"ranks=32 scale_out.wiring=rail-only", "ranks=29 scale_out.wiring=rail-only scale_out.rails=4",
          "ranks=104 scale_out.wiring=rail-only scale_out.rails=2 scale_out.ports=8",
          "ranks=24 scale_out.wiring=rail-only scale_out.relay=true faults=link:chip9-leaf1:down,switch:leaf5:down",
          "ranks=24 scale_out.relay=true faults=link:chip9-leaf1:down,link:chip10-leaf2:down",
          "ranks=24 scale_out.planes=3 faults=link:chip3-leaf3p0:down,link:chip9-leaf1p1:down,link:chip0-leaf0p2:50%",
          "ranks=32 scale_out.wiring=rail-only scale_out.planes=2 scale_out.ports=4 faults=switch:leaf1p0:down"})
      lines.push_back(fmt::format("h100 scale_out.balancing={} {}", balancing, line));
  }
  lines.emplace_back(
      "h100 ranks=96 scale_out.wiring=top-of-rack scale_out.ports=8 faults=switch:core1:20%,link:leaf0-spine0:50%");
  // A dead optical switch, alone and with another dead link.
  lines.emplace_back("tpu-v4 shape=4x4x4 faults=link:chip3-chip0:down");
  lines.emplace_back("tpu-v4 shape=4x4x8 twist=true faults=link:chip53-chip69:down,link:chip117-chip5:down");
  lines.emplace_back("tpu-v4 shape=8x4x4 faults=link:chip3-chip4:down,link:chip7-chip0:down,link:chip4-chip12:down");
  return lines;
}

}  // namespace

TEST_CASE("an exchange added up at once equals its pairs added one by one", "[topology]") {
  Random random(5);
  for (const std::string& line : routed_fabrics()) {
    const Rig rig(line);
    const Fabric& fabric = rig.fabric;
    std::vector<Chip> some = all_chips(fabric);
    std::erase_if(some, [&](Chip) { return random.below(3) == 0; });
    for (const std::vector<Chip>& team : {all_chips(fabric), some}) {
      Load load(fabric.links().size(), 9, 2);
      const auto paths = fabric.add_exchange(team, load);
      const std::vector<double> at_once = on_every_link(fabric, load);
      CAPTURE(line, team.size());
      for (std::size_t tier = 0; tier < tiers; ++tier) {
        if (const auto& network = fabric.networks()[tier]) {
          CHECK(add_exchange_by_pairs(*network, fabric, team, load).latency == paths[tier].latency);
        }
      }
      CHECK(largest_difference(at_once, on_every_link(fabric, load)) < 1e-9);
    }
  }
}

TEST_CASE("packets arrive, and load the links as the flow engine is told", "[topology]") {
  Random random(6);
  for (const std::string& line : routed_fabrics()) {
    const Rig rig(line);
    const Fabric& fabric = rig.fabric;
    // Where switches steer packets round damaged uplinks by their queues, the routes alone do not give the loads.
    const bool is_steered = fabric.blueprint().hardware.scale_out.value_or(ScaleOut{}).adapts() &&
                            std::ranges::any_of(fabric.blueprint().faults, [](const Fault& fault) {
                              return !fault.one.starts_with("chip") && !fault.one.starts_with("switch");
                            });
    // Enough packets to go round every cycle of ties, planes and uplinks a whole number of times.
    std::uint64_t packets = 144;
    if (fabric.blueprint().leaves() > 1 && fabric.blueprint().hardware.scale_out->kind == "clos") {
      const ClosLayout clos = clos_layout_of(fabric.blueprint());
      packets = std::lcm(packets, std::max(1U, clos.leaf_uplinks) * std::max(1U, clos.spine_uplinks));
    }
    // A damaged fabric has other cycles, so there many packets come close.
    const bool exact = fabric.is_healthy() || (fabric.blueprint().torus && !fabric.blueprint().scale_out);
    if (!exact) packets = 25200;
    for (int trial = 0; trial < 6 && fabric.chips() > 1; ++trial) {
      const Chip from = random.below(fabric.chips());
      const Chip to = (from + 1 + random.below(fabric.chips() - 1)) % fabric.chips();
      CAPTURE(line, from, to);
      std::vector<double> followed(fabric.links().size());
      std::uint64_t arrived = 0;
      for (std::uint64_t packet = 0; packet < packets; ++packet) {
        arrived +=
            follow(fabric, {from, to, packet, packet, 9}, 1 / static_cast<double>(packets), followed) == to ? 1 : 0;
      }
      CHECK(arrived == packets);
      Load load(fabric.links().size(), 9, 1);
      const Path path = fabric.network(fabric.tier_between(from, to)).add_pair(fabric, from, to, load);
      const double difference = largest_difference(followed, on_every_link(fabric, load));
      if (!is_steered) CHECK(difference < (exact ? 1e-9 : 1e-3));
      if (fabric.blueprint().faults.empty()) {
        CHECK_THAT(std::accumulate(followed.begin(), followed.end(), 0.0), near(path.hops));
      }
    }
  }
}

TEST_CASE("hashing eight flows over eight uplinks leaves (7/8)^8 of them idle", "[topology]") {
  const Rig rig("roce ranks=16 scale_out.chips_per_leaf=8");
  const Fabric& fabric = rig.fabric;
  constexpr int seeds = 2000;
  double idle = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    Load load(fabric.links().size(), seed, 1);
    for (Chip chip = 0; chip < 8; ++chip) fabric.network(Tier::scale_out).add_pair(fabric, chip, chip + 8, load);
    const auto uplinks = on_every_link(fabric, load);
    idle += static_cast<double>(std::count(&uplinks[fabric.link_at(16, 0)], &uplinks[fabric.link_at(16, 8)], 0.0));
  }
  CHECK_THAT(idle / seeds / 8, near(std::pow(7.0 / 8, 8), 0.03));
}

TEST_CASE("drawn ECMP loads have the mean and spread of hashed ones", "[topology]") {
  // 4,096 ranks are hashed and 4,128 drawn. Each of a leaf's 32 (n - 32) flows picks one of 32 uplinks: a binomial.
  for (const int ranks : {4096, 4128}) {
    const Rig rig(fmt::format("roce ranks={}", ranks));
    Load load(rig.fabric.links().size(), 0, 2);
    rig.fabric.add_exchange(all_chips(rig.fabric), load);
    CHECK(load.approximate() == (ranks > 4096));
    double links = 0;
    double sum = 0;
    double squares = 0;
    for (const LinkLoad& on : load.take()) {
      if (rig.fabric.kind_of(on.link).name != "leaf-spine") continue;
      ++links;
      sum += on.connections;
      squares += std::pow(on.connections - (ranks - 32), 2);
    }
    CHECK_THAT(sum / links, near(ranks - 32));
    CHECK_THAT(squares / links, near((ranks - 32) * 31.0 / 32, 0.06));
  }
}

}  // namespace podsim::test
