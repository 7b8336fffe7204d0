#include "collectives/lower_bound.h"

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

double bound_of(const char* line, Collective collective) {
  const Rig rig(line);
  return LowerBound(rig.fabric).seconds(collective, rig.call.groups.grouping(), {1'000'000'000});
}

}  // namespace

TEST_CASE("the all-reduce bound takes the narrowest place", "[collectives]") {
  constexpr Collective all_reduce = Collective::all_reduce;
  CHECK(bound_of("ideal-switch ranks=1", all_reduce) == 0);
  CHECK_THAT(bound_of("ideal-switch ranks=8", all_reduce), near(2 * 7.0 / 8 / 50));
  CHECK_THAT(bound_of("ideal-torus shape=8x8x8", all_reduce), near(2 * 511.0 / 512 / 300));
  CHECK_THAT(bound_of("h100", all_reduce), near(1.0 / 450));                        // the switches can add
  CHECK_THAT(bound_of("h100 ranks=32", all_reduce), near(2 * 3.0 / 4 / (8 * 50)));  // four servers' NICs
  CHECK_THAT(bound_of("h100 ranks=9", all_reduce), near(1.0 / 50));                 // the lone chip's NIC
}

TEST_CASE("the all-to-all bound takes the narrowest place", "[collectives]") {
  constexpr Collective all_to_all = Collective::all_to_all;
  CHECK_THAT(bound_of("ideal-switch ranks=8", all_to_all), near(7.0 / 8 / 50));
  CHECK_THAT(bound_of("h100 ranks=32", all_to_all), near(24.0 / 32 / 50));
  CHECK_THAT(bound_of("ideal-torus shape=4x4x8", all_to_all), near(64.0 * 64 / 128 / (32 * 50)));
  CHECK_THAT(bound_of("ideal-clos ranks=1024 scale_out.oversubscription=4", all_to_all),
             near(32.0 * 992 / 1024 / (8 * 50)));
}

TEST_CASE("the other collectives are bound by what one chip must take in", "[collectives]") {
  CHECK_THAT(bound_of("ideal-switch ranks=8", Collective::all_gather), near(7.0 / 8 / 50));
  CHECK_THAT(bound_of("ideal-switch ranks=8", Collective::reduce_scatter), near(7.0 / 8 / 50));
  CHECK_THAT(bound_of("ideal-switch ranks=8", Collective::broadcast), near(1.0 / 50));
  CHECK_THAT(bound_of("ideal-switch ranks=8", Collective::send_recv), near(1.0 / 50));
}

TEST_CASE("groups count only against the cuts that divide them", "[collectives]") {
  const std::string clos = "ideal-clos ranks=1024 scale_out.oversubscription=4 group_size=32";
  CHECK_THAT(bound_of(clos.c_str(), Collective::all_to_all), near(31.0 / 32 / 50));
  CHECK_THAT(bound_of((clos + " group_stride=32").c_str(), Collective::all_to_all), near(32 * 31.0 / 32 / (8 * 50)));
  CHECK_THAT(bound_of("h100 ranks=32 group_size=8", Collective::all_reduce), near(1.0 / 500));
  CHECK_THAT(bound_of("h100 ranks=32 group_stride=8", Collective::all_reduce), near(2 * 3.0 / 4 / 50));
}

}  // namespace podsim::test
