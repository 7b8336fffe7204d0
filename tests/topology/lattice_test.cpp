#include "topology/lattice.h"

#include <map>
#include <set>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/scale_up/torus/slice_rules.h"

namespace podsim::test {
namespace {

constexpr Lattice::Wraps all_wrap{true, true, true, true};

/// By trying every displacement up to a whole side each way.
std::set<Offset> shortest_by_search(const Lattice& torus, std::uint32_t from, std::uint32_t to) {
  std::map<std::uint32_t, std::set<Offset>> by_length;
  const auto reach = [&](int axis) { return static_cast<int>(torus.side(axis)); };
  for (int x = -reach(0); x <= reach(0); ++x) {
    for (int y = -reach(1); y <= reach(1); ++y) {
      for (int z = -reach(2); z <= reach(2); ++z) {
        if (torus.shift(from, {x, y, z}) == to) by_length[length_of({x, y, z})].insert({x, y, z});
      }
    }
  }
  return by_length.begin()->second;
}

}  // namespace

TEST_CASE("a twisted wrap adds k to each long coordinate", "[topology]") {
  const Lattice one_long({4, 4, 8}, all_wrap, true);
  CHECK(one_long.position(one_long.step(one_long.chip_at({3, 1, 6}), direction_of(0, false))) == Offset{0, 1, 2});
  CHECK(one_long.position(one_long.step(one_long.chip_at({3, 1, 7}), direction_of(2, false))) == Offset{3, 1, 0});
  const Lattice two_long({4, 8, 8}, all_wrap, true);
  CHECK(two_long.position(two_long.step(two_long.chip_at({0, 1, 2}), direction_of(0, true))) == Offset{3, 5, 6});
}

TEST_CASE("shortest displacements are exactly those that a search finds", "[topology]") {
  Random random(3);
  for (const Shape& shape : {Shape{4, 4, 8}, Shape{4, 8, 8}, Shape{6, 3, 3}, Shape{10, 5, 10}}) {
    for (const bool twisted : {false, true}) {
      const Lattice torus(shape, all_wrap, twisted);
      const std::uint32_t from = random.below(torus.chips());
      for (std::uint32_t to = 0; to < torus.chips(); to += 1 + torus.chips() / 300) {
        CAPTURE(format_shape(shape), twisted, from, to);
        const Displacements ways = torus.shortest(from, to);
        const std::set<Offset> expected = shortest_by_search(torus, from, to);
        REQUIRE(ways.size() == expected.size());
        REQUIRE(std::set(ways.begin(), ways.end()) == expected);
      }
    }
  }
}

TEST_CASE("a rank count gets the most cubic legal shape", "[topology]") {
  const auto shape = [](const char* line) { return format_shape(Rig(line).fabric.blueprint().torus.value().shape()); };
  CHECK(shape("tpu-v7 ranks=9216") == "16x24x24");
  CHECK(shape("tpu-v4") == "16x16x16");
  CHECK(shape("tpu-v4 ranks=256") == "4x8x8");
  CHECK(shape("tpu-v4 ranks=32") == "2x4x4");
  CHECK(shape("tpu-v4 ranks=1024 twist=true") == "8x8x16");
  CHECK(shape("trn2-ultraserver ranks=16") == "4x4x1");
  CHECK(shape("trn2-ultraserver ranks=8192") == "4x4x4");
  CHECK(shape("ideal-torus ranks=7") == "1x1x7");
}

TEST_CASE("only whole cubes wrap on a TPU", "[topology]") {
  CHECK(Rig("tpu-v4 shape=4x4x4").fabric.blueprint().torus.value().uniform());
  CHECK(!Rig("tpu-v4 shape=2x4x4").fabric.blueprint().torus.value().wraps(1));
  CHECK(Rig("ideal-torus shape=2x4x4").fabric.blueprint().torus.value().wraps(1));
}

TEST_CASE("an impossible fabric says what would fit", "[topology]") {
  const auto complaint = [](const char* line) { return refusal([line] { return Rig(line); }); };
  CHECK_THAT(complaint("tpu-v4 ranks=100"), says("64 (4x4x4) or 128 (4x4x8)"));
  CHECK_THAT(complaint("tpu-v4 ranks=512 twist=true"), says("256 (4x8x8) or 1024 (8x8x16)"));
  CHECK_THAT(complaint("tpu-v4 shape=16x16x20"), says("up to 4,096 chips"));
  CHECK_THAT(complaint("tpu-v4 shape=4x4x5"), says("whole 4x4x4 cubes"));
  CHECK_THAT(complaint("ideal-torus shape=4x4x4 twist=true"), says("k x k x 2k"));
  CHECK_THAT(complaint("ideal-torus shape=2x2x4 twist=true"), says("every axis wrapping"));
  CHECK_THAT(complaint("ideal-torus shape=4x4 ranks=8"), says("do not fill 4x4"));
  CHECK_THAT(complaint("ideal-torus shape=4x4 ranks=32"), says("no scale_out"));
  CHECK_THAT(complaint("ideal-torus shape=4x0x4"), says("not a shape"));
  CHECK_THAT(complaint("ideal-torus shape=65536x65536"), says("limit"));
  CHECK_THAT(complaint("trn2-ultraserver ranks=100"), says("try 64 or 128"));
  CHECK_THAT(complaint("h100 shape=4x4"), says("only a torus"));
  CHECK_THAT(complaint("roce ranks=65537"), says("hold 65,536 chips"));  // 64^3 / 4
  CHECK_THAT(complaint("ideal-full-mesh ranks=100000"), says("limit of 33,554,432"));
}

}  // namespace podsim::test
