#include "engine/flow/max_min.h"

#include <algorithm>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {

TEST_CASE("a capped stream leaves its share to the others", "[engine]") {
  // One link of capacity 12. The second stream has two connections on it, and the first wants only 1.5.
  const std::vector<Use> one{{0, 1.0 / 12}};
  const std::vector<Use> two{{0, 2.0 / 12}};
  const std::vector<Share> shares = MaxMin(1).solve(std::vector<Demand>{{one, 1.5}, {two, 100}, {one, 100}});
  CHECK(shares[0].rate == 1.5);
  CHECK(!shares[0].limit);
  CHECK_THAT(shares[1].rate, near(3.5));
  CHECK_THAT(shares[2].rate, near(3.5));
}

TEST_CASE("each stream is at its cap, or has a full link on which none is faster", "[engine]") {
  constexpr std::uint32_t links = 12;
  Random random(11);
  MaxMin solver(links);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::vector<Use>> uses(1 + random.below(20));
    std::vector<Demand> demands;
    for (std::vector<Use>& path : uses) {
      for (std::uint32_t link = random.below(links); link < links; link += 1 + random.below(6)) {
        path.push_back({link, random.pick({0.01, 0.5, 1.0, 3.0})});
      }
      demands.push_back({path, random.pick({0.05, 0.3, 1000.0})});
    }
    const std::vector<Share> shares = solver.solve(demands);

    std::vector<double> used(links);
    std::vector<double> fastest(links);
    for (std::size_t index = 0; index < uses.size(); ++index) {
      for (const Use& use : uses[index]) {
        used[use.constraint] += use.amount * shares[index].rate;
        fastest[use.constraint] = std::max(fastest[use.constraint], shares[index].rate);
      }
    }
    REQUIRE(std::ranges::max(used) <= 1 + 1e-9);
    for (std::size_t index = 0; index < uses.size(); ++index) {
      const auto& limit = shares[index].limit;
      REQUIRE_THAT(shares[index].rate, near(limit ? fastest[*limit] : demands[index].cap));
      REQUIRE(shares[index].rate <= demands[index].cap);
      if (limit) REQUIRE_THAT(used[*limit], near(1));
    }
  }
}

}  // namespace podsim::test
