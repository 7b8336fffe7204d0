#include "collectives/verifier.h"
#include "settings/pod.h"
#include "studies/ocs/ocs_studies.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/ocs/planner.h"
#include "topology/survey.h"

namespace podsim::test {
namespace {

std::string line_of(const SliceShape& shape) {
  return "tpu-v4 shape=" + format_shape(shape.shape) + (shape.twist ? " twist=true" : "");
}

/// The line of a slice of TPU v4 with one optical switch down.
std::string without_switch(const SliceShape& shape, std::uint32_t optical_switch) {
  const CubePod pod = read_cube_pod(Point(study_of("tpu-v4").front()));
  const PodState state = plan_pod(pod, {}, {{{"a", shape, {}}}, {}, {{}, {optical_switch}}}).state;
  const Settings settings = slice_settings(pod, state, state.slices[0]);
  std::string line = line_of(shape) + " faults";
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

TEST_CASE("all-to-all keeps nearly what it can with an optical switch of any axis down", "[studies]") {
  struct Case {
    SliceShape shape;
    double least;
    double most;
  };
  // A cut across 4x4x4 keeps 31 of its 32 links, and a cut between the cubes of 8x8x8 keeps 15 of every 16.
  const std::vector<Case> cases{{{{4, 4, 4}}, 0.95, 31.0 / 32},
                                {{{4, 4, 8}, true}, 0.96, 1},
                                {{{4, 8, 8}, true}, 0.96, 1},
                                {{{8, 8, 8}}, 0.935, 15.0 / 16}};
  const std::string run = " collective=all-to-all size=1GiB";
  for (const Case& one : cases) {
    const double healthy = time_of(line_of(one.shape) + run);
    for (const std::uint32_t optical_switch : {0, 22, 47}) {
      CAPTURE(line_of(one.shape), optical_switch);
      const double kept = healthy / time_of(without_switch(one.shape, optical_switch) + run);
      CHECK(kept >= one.least);
      CHECK(kept <= one.most * 1.001);
    }
  }
}

TEST_CASE("packets keep as much as flows with an optical switch of the last axis down", "[studies]") {
  const std::string line = without_switch({{4, 4, 4}}, 37) + " collective=all-to-all size=8MiB";
  CHECK_THAT(time_of(line + " engine=packet"), near(time_of(line), 0.02));
}

TEST_CASE("all-reduce verifies and finishes in both engines with an optical switch down", "[studies]") {
  const std::string line = without_switch({{8, 8, 8}}, 37) + " algorithm=torus size=4MiB";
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
