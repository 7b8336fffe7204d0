#include <map>
#include <set>

#include "collectives/domain_cycles.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

using Hop = std::pair<Chip, Chip>;

/// How often the domain's cycles use each directed link. A hop that is not a link has -1.
std::map<Hop, int> uses_of_links(const Fabric& fabric) {
  std::map<Hop, int> uses;
  for (LinkId link = 0; link < fabric.links().size(); ++link) uses[{fabric.source(link), fabric.link(link).target}] = 0;
  const DomainCycles cycles = domain_cycles(
      lay_out_groups(fabric.blueprint(), Grouping::everyone(fabric.chips())).front().layout, fabric.chips());
  for (std::uint32_t index = 0; index < cycles.count; ++index) {
    const std::vector<Chip> cycle = cycles.cycle(index);
    REQUIRE(cycle.size() == fabric.chips());
    REQUIRE(std::set(cycle.begin(), cycle.end()).size() == fabric.chips());
    for (std::size_t at = 0; at < cycle.size(); ++at) {
      const auto entry = uses.try_emplace({cycle[at], cycle[(at + 1) % cycle.size()]}, -1);
      if (entry.first->second >= 0) ++entry.first->second;
    }
  }
  return uses;
}

std::set<int> distinct_uses(const std::string& line) {
  std::set<int> counts;
  for (const auto& entry : uses_of_links(Rig(line).fabric)) counts.insert(entry.second);
  return counts;
}

}  // namespace

TEST_CASE("the cycles of a wrapping torus use every link once", "[collectives]") {
  std::vector<std::string> shapes{"4x4x4", "4x4x8 twist=true", "4x8x8 twist=true", "3x3x6 twist=true", "8x8x16",
                                  "4x4x64"};
  Random random(8);
  for (int trial = 0; trial < 40; ++trial) {
    Shape shape(1 + random.below(4));
    for (std::uint32_t& side : shape) side = 3 + random.below(shape.size() == 4 ? 3 : 6);
    shapes.push_back(format_shape(shape));
  }
  for (const std::string& shape : shapes) {
    CAPTURE(shape);
    CHECK(distinct_uses("ideal-torus shape=" + shape) == std::set{1});
  }
}

TEST_CASE("the cycle of an open torus with an even side takes only neighbours", "[collectives]") {
  for (const char* line : {"tpu-v4 shape=2x2x2", "tpu-v4 shape=2x4x4", "ideal-torus shape=3x2x5"}) {
    CHECK(distinct_uses(line) == std::set{0, 1});
  }
}

TEST_CASE("the cycles of a full mesh load all links alike", "[collectives]") {
  for (int ranks = 3; ranks <= 12; ++ranks) {
    CHECK(distinct_uses(fmt::format("ideal-full-mesh ranks={}", ranks)) == std::set{ranks % 2 == 1 ? 1 : 2});
  }
}

}  // namespace podsim::test
