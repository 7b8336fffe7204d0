#include "library/collective_library.h"

#include <algorithm>
#include <vector>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

CollectiveCall all_reduce_on(const Rig& rig, const std::vector<Chip>& chips, std::uint64_t bytes) {
  return call_on(rig.fabric.blueprint(), Collective::all_reduce, {bytes}, chips,
                 static_cast<std::uint32_t>(chips.size()));
}

TEST_CASE("an override leaves only its own candidates, even if the library does not offer them", "[library]") {
  const Rig rig("h100 ranks=8 library.algorithms=ring");
  const auto names_for = [&](Overrides overrides) {
    CollectiveCall call = rig.call;
    call.overrides = overrides;
    std::string names;
    for (const Choice& choice : candidates_for(call, rig.system.library))
      names += fmt::format("{}/{} ", choice.algorithm->name, protocol_kinds.at(choice.protocol.value()).name);
    return names;
  };
  CHECK(names_for({}) == "ring/ll ring/ll128 ring/simple ");
  CHECK(names_for({.protocol = 1}) == "ring/ll128 ");
  CHECK(names_for({"tree", 2}) == "tree/simple ");
  CHECK(names_for({.algorithm = "torus"}).empty());
}

TEST_CASE("the library times a call on the fabric as it was designed", "[library]") {
  const Rig rig("ideal-switch ranks=4 library.algorithms=ring faults=link:chip0-switch0:10%");
  const RunContext context{1};
  CollectiveLibrary library(rig.fabric, rig.system.library, 0, context);
  // 6 rounds, each of two 0.5 us links and a quarter of 8 MB at the whole 50 GB/s.
  CHECK_THAT(library.seconds_alone(all_reduce_on(rig, {0, 1, 2, 3}, 8'000'000)), near(6 * (1e-6 + 2e6 / 50e9)));
}

TEST_CASE("calls share a choice only if their sizes, layouts and overrides are the same", "[library]") {
  const Rig rig("h100 ranks=32");
  const RunContext context{1};
  CollectiveLibrary library(rig.fabric, rig.system.library, 0, context);
  const std::vector<std::vector<Chip>> groups{{0, 1, 2, 3}, {8, 9, 10, 11}, {0, 8, 16, 24}, {0, 1, 8, 9}};
  for (const std::uint64_t bytes : {1ULL << 10, 1ULL << 20, 1ULL << 30}) {
    for (const std::vector<Chip>& chips : groups) {
      for (const std::string_view algorithm : {"", "ring", "tree"}) {
        CollectiveCall call = all_reduce_on(rig, chips, bytes);
        call.overrides.algorithm = algorithm;
        const ChosenRun afresh = library.run_alone(call, context);
        CHECK(library.choose(call) == afresh.choice);
        CHECK_THAT(library.seconds_alone(call), near(afresh.simulation.outcome.time_s));
      }
    }
  }
}

}  // namespace
}  // namespace podsim::test
