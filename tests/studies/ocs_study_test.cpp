#include "collectives/verifier.h"
#include "settings/pod.h"
#include "studies/ocs/ocs_studies.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/ocs/planner.h"
#include "topology/survey.h"

namespace podsim::test {
namespace {

/// The line of an 8x8x8 slice of TPU v4 with one optical switch down.
std::string without_switch(std::uint32_t optical_switch) {
  const CubePod pod = read_cube_pod(Point(study_of("tpu-v4").front()));
  const PodState state = plan_pod(pod, {}, {{{"a", {{8, 8, 8}}, {}}}, {}, {{}, {optical_switch}}}).state;
  const Settings settings = slice_settings(pod, state, state.slices[0]);
  std::string line = "tpu-v4 shape=8x8x8 faults";
  for (const std::string& fault : settings.at("faults").values) line += (line.ends_with("faults") ? "=" : ",") + fault;
  return line;
}

}  // namespace

TEST_CASE("a twist gains what was measured on TPU v4", "[studies]") {
  // Jouppi et al., ISCA 2023.
  const auto gain = [](const std::string& shape) {
    const std::string line = "tpu-v4 collective=all-to-all size=1GiB shape=" + shape;
    return time_of(line) / time_of(line + " twist=true");
  };
  CHECK_THAT(gain("4x4x8"), near(1.63, 0.1));
  CHECK_THAT(gain("4x8x8"), near(1.31, 0.1));
}

TEST_CASE("a search lists every shape once, best first", "[studies]") {
  // 16 cubes factor as 1x1x16, 1x2x8, 1x4x4 and 2x2x4, and only the last can be twisted.
  const Table table = search_shapes(study_of("tpu-v4 ranks=1024 collective=all-to-all"), {}, {});
  REQUIRE(table.rows() == 5);
  CHECK(to_text(table.at("shape", 0)) == "8x8x16");
  CHECK(to_text(table.at("twist", 0)) == "true");
  CHECK(to_text(table.at("shape", 4)) == "4x4x64");
  CHECK(std::ranges::is_sorted(table.find("time_s")->cells));
  // Groups tell the orders of the sides apart: 3 + 6 + 3 + 3, and 3 twisted.
  CHECK(search_shapes(study_of("tpu-v4 ranks=1024 group_size=16"), {}, {}).rows() == 18);
}

TEST_CASE("all-to-all keeps 85% of its throughput with any one optical switch down", "[studies]") {
  const std::string run = " collective=all-to-all size=1GiB";
  const double healthy = time_of("tpu-v4 shape=8x8x8" + run);
  for (std::uint32_t optical_switch = 0; optical_switch < 48; ++optical_switch) {
    CAPTURE(optical_switch);
    const double kept = healthy / time_of(without_switch(optical_switch) + run);
    CHECK(kept >= 0.85);
    CHECK(kept <= 15.0 / 16 * 1.001);  // what is left of the links between cubes on that axis
  }
}

TEST_CASE("all-reduce verifies and finishes in both engines with an optical switch down", "[studies]") {
  const std::string line = without_switch(37) + " algorithm=torus size=4MiB";
  const Rig rig(line);
  CHECK(survey(rig.fabric, 1).cables == 512 * 3 - 8);
  CHECK(!find_flaw(rig.program(algorithm_named("torus", Collective::all_reduce), 4 << 20), Collective::all_reduce,
                   rig.call.groups.grouping(), {4 << 20}));
  for (const std::string engine : {" engine=flow", " engine=packet"}) {
    const double slowdown = time_of(line + engine) / time_of("tpu-v4 shape=8x8x8 algorithm=torus size=4MiB" + engine);
    CHECK(slowdown > 1);
    CHECK(slowdown < 2);
  }
}

}  // namespace podsim::test
