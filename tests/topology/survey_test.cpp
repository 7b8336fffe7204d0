#include "topology/survey.h"

#include <boost/graph/breadth_first_search.hpp>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/cuts.h"
#include "topology/graph.h"
#include "topology/scale_out/clos_layout.h"

namespace podsim::test {
namespace {

Survey survey_of(const std::string& line) { return survey(Rig(line).fabric, 1); }

}  // namespace

TEST_CASE("surveys of the presets match arithmetic", "[topology]") {
  CHECK(survey_of("gb200-nvl72").cables == 72 * 18);
  CHECK(survey_of("gb200-nvl72").bisection.gigabytes_per_second() == 36 * 900);
  CHECK(survey_of("h100").cables == 8 * 18);
  CHECK(survey_of("h100").switches == 4);  // one domain builds no scale-out network
  CHECK(survey_of("trn2-ultraserver").bisection.gigabytes_per_second() == 16 * 2 * 64);
  CHECK(survey_of("tpu-v7 ranks=9216").diameter == 8 + 12 + 12);
  CHECK(survey_of("ideal-torus shape=8x8x16").diameter == 16);
  CHECK(survey_of("ideal-torus shape=8x8x16 twist=true").diameter == 12);
  // 6, 18, 38, 43, 20 and 2 chips lie at distances 1 to 6.
  CHECK_THAT(survey_of("ideal-torus shape=4x4x8 twist=true").mean_hops, near(440.0 / 127));
  // The long axis is cut twice in 16 rings. Twisted, the narrowest cut crosses 32 rings of a short axis.
  CHECK(survey_of("ideal-torus shape=4x4x8").bisection.gigabytes_per_second() == 32 * 50);
  CHECK(survey_of("ideal-torus shape=4x4x8 twist=true").bisection.gigabytes_per_second() == 64 * 50);
  CHECK(survey_of("ideal-full-mesh ranks=7").bisection.gigabytes_per_second() == 3 * 4 * 50);
}

TEST_CASE("a rail-optimised Clos has the switches of a DGX SuperPOD", "[topology]") {
  // Leaves, spines and cores, from the SuperPOD H100 reference architecture.
  const auto switches = [](int ranks) {
    const ClosLayout clos = clos_layout_of(Rig(fmt::format("h100 ranks={}", ranks)).fabric.blueprint());
    return fmt::format("{}/{}/{}", clos.leaves, clos.spines(), clos.cores());
  };
  CHECK(switches(1024) == "32/16/0");
  CHECK(switches(2048) == "64/32/0");
  CHECK(switches(4096) == "128/128/64");
  CHECK(switches(16384) == "512/512/256");
}

TEST_CASE("a Clos grows a tier when its switches run out of ports", "[topology]") {
  CHECK(survey_of("roce ranks=64").diameter == 2);
  CHECK(survey_of("roce ranks=65").diameter == 4);
  CHECK(survey_of("roce ranks=2048").diameter == 4);
  CHECK(survey_of("roce ranks=2049").diameter == 6);
  for (const int ranks : {64, 65, 700, 2048, 2049, 5000}) {
    const Rig rig(fmt::format("roce ranks={}", ranks));
    for (Node node = 0; node < rig.fabric.nodes(); ++node) REQUIRE(rig.fabric.ports(node) <= 64);
  }
}

TEST_CASE("oversubscription divides the bisection exactly, even where it does not divide the ports", "[topology]") {
  for (const double ratio : {1.0, 3.0, 4.0, 7.0}) {
    CHECK_THAT(
        survey_of(fmt::format("roce ranks=1024 scale_out.oversubscription={}", ratio)).bisection.bytes_per_second,
        near(512 * 50e9 / ratio));
    const std::string core = "roce ranks=4096 scale_out.balancing=spray scale_out.oversubscription=2";
    CHECK_THAT(survey_of(fmt::format("{} scale_out.core_oversubscription={}", core, ratio)).bisection.bytes_per_second,
               near(2048 * 50e9 / 2 / ratio));
  }
}

TEST_CASE("within one network, routes are as short as a graph search finds", "[topology]") {
  for (const std::string& line : assorted_fabrics()) {
    const Rig rig(line);
    const Fabric& fabric = rig.fabric;
    if (fabric.chips() == 1 || !fabric.blueprint().faults.empty() ||
        (fabric.blueprint().scale_out && fabric.blueprint().domain_chips > 1)) {
      continue;
    }
    double total = 0;
    std::uint32_t diameter = 0;
    for (Chip from = 0; from < fabric.chips(); ++from) {
      std::vector<std::uint32_t> hops(fabric.nodes());
      boost::breadth_first_search(
          fabric.store().graph, from,
          boost::visitor(boost::make_bfs_visitor(boost::record_distances(hops.data(), boost::on_tree_edge()))));
      for (Chip to = 0; to < fabric.chips(); ++to) {
        total += hops[to];
        diameter = std::max(diameter, hops[to]);
      }
    }
    CAPTURE(line);
    CHECK(survey(fabric, 1).diameter == diameter);
    CHECK_THAT(survey(fabric, 1).mean_hops, near(total / fabric.chips() / (fabric.chips() - 1)));
  }
}

TEST_CASE("a cut takes the narrower side of each switch", "[topology]") {
  // Two leaves of 32 with 8 uplinks each: 3 chips are held by their own links, and 25 by the 7 others and the uplinks.
  const Rig rig("ideal-clos ranks=64 scale_out.oversubscription=4");
  const auto first = [&](std::size_t chips) {
    std::vector<bool> inside(chips, true);
    inside.resize(64);
    return cut_capacity(rig.fabric, inside).gigabytes_per_second();
  };
  CHECK(first(3) == 3 * 50);
  CHECK(first(25) == (7 + 8) * 50);
  CHECK(first(32) == 8 * 50);
}

}  // namespace podsim::test
