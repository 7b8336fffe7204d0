#include <algorithm>

#include "podsim/podsim.h"
#include "tests/support/catch.h"

namespace {

using podsim::test::near;
using podsim::test::says;

/// A ring on ideal-switch: 2 (n - 1) rounds, each of two 0.5 us links and 1/n of the buffer at 50 GB/s.
double ring_seconds(double ranks, double bytes, double bytes_per_second = 50e9) {
  return 2 * (ranks - 1) * (1e-6 + bytes / ranks / bytes_per_second);
}

template <typename Action>
std::string public_error(const Action& action) {
  try {
    action();
  } catch (const podsim::Error& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace

TEST_CASE("keys and values sweep as flags do") {
  const auto rows = podsim::run({{"system", "ideal-switch"}, {"ranks", "4,8"}, {"size", "8MB"}, {"algorithm", "ring"}});
  REQUIRE(rows.size() == 2);
  CHECK_THAT(rows.number(0, "time_s"), near(ring_seconds(4, 8e6)));
  CHECK_THAT(rows.number(1, "time_s"), near(ring_seconds(8, 8e6)));
  CHECK(rows.text(1, "ranks") == "8");
  CHECK(rows.text(1, "status") == "ok");
  CHECK(rows.number(1, "twist") == 0);
  CHECK(std::isnan(rows.number(1, "scaling_efficiency")));
  CHECK(std::ranges::count(rows.columns(), "busbw_GBps") == 1);
  CHECK(rows.warnings().empty());
}

TEST_CASE("overrides win over the text of a study") {
  const auto* study = "extends = 'ideal-switch'\nranks = 4\nsize = '8MB'\nalgorithm = 'ring'\n";
  CHECK_THAT(podsim::run_toml(study).number(0, "time_s"), near(ring_seconds(4, 8e6)));
  CHECK_THAT(podsim::run_toml(study, {{"ranks", "8"}, {"scale_up.bandwidth", "10GB/s"}}).number(0, "time_s"),
             near(ring_seconds(8, 8e6, 10e9)));
  CHECK(podsim::run_toml(study, {{"system", "ideal-full-mesh"}}).text(0, "system") == "ideal-full-mesh");
}

TEST_CASE("a study may be a whole system, as a stored scenario is") {
  const auto rows = podsim::run_toml(R"(
    ranks = 4
    size = "8MB"
    algorithm = "ring"
    library.rings = "one"
    scale_up = {kind = "switched", chips = 4, bandwidth = "25 GB/s", latency = "0.5 us"})");
  CHECK_THAT(rows.number(0, "time_s"), near(ring_seconds(4, 8e6, 25e9)));
}

TEST_CASE("an override replaces only its own key") {
  const auto* study =
      "name = 'mine'\nranks = 4\nsize = '8MB'\nalgorithm = 'ring'\nplacement = 'gone.csv'\n"
      "scale_up = {kind = 'switched', bandwidth = '25 GB/s'}";
  const auto rows = podsim::run_toml(study, {{"system", "ideal-switch"}, {"placement", "packed"}});
  CHECK(rows.text(0, "system") == "mine");
  CHECK_THAT(rows.number(0, "time_s"), near(ring_seconds(4, 8e6, 25e9)));
}

TEST_CASE("a study may hold a graph, as the stored scenario of an imported one does") {
  // Two chips on one cable of 100 Gb/s and 1 us, in the link list of ns-3.
  const auto rows = podsim::run_toml(R"(
    graph = "2 0 1\n\n0 1 100Gbps 1us 0\n"
    collective = "send-recv"
    size = "1MB")");
  CHECK_THAT(rows.number(0, "time_s"), near(1e6 / 12.5e9 + 1e-6));
}

TEST_CASE("keys and values alone may be a whole system") {
  const auto rows = podsim::run({{"scale_up.kind", "switched"},
                                 {"scale_up.bandwidth", "25GB/s"},
                                 {"scale_up.latency", "0.5us"},
                                 {"library.rings", "one"},
                                 {"ranks", "4"},
                                 {"size", "8MB"},
                                 {"algorithm", "ring"}});
  CHECK_THAT(rows.number(0, "time_s"), near(ring_seconds(4, 8e6, 25e9)));
  CHECK(rows.text(0, "system") == "system");
}

TEST_CASE("a failed row keeps its place, and warnings are kept") {
  const auto rows = podsim::run(
      {{"system", "ideal-switch"}, {"size", "1PiB,1KiB"}, {"scale_up.bandwidth", "1MB/s"}, {"output", "unused.h5"}});
  CHECK_THAT(rows.text(0, "status"), says("100 days"));
  CHECK(rows.text(1, "status") == "ok");
  REQUIRE(rows.warnings().size() == 1);
  CHECK_THAT(rows.warnings().front(), says("output has no effect"));
}

TEST_CASE("every mistake is a podsim::Error that says where it is") {
  CHECK_THAT(public_error([] { podsim::run({}); }), says("no system is named"));
  CHECK_THAT(public_error([] { podsim::run({{"system", "h100"}, {"rank", "8"}}); }), says("did you mean 'ranks'"));
  CHECK_THAT(public_error([] { podsim::run({{"system", "h100"}, {"size", "big"}}); }), says("size: 'big'"));
  CHECK_THAT(public_error([] { podsim::run({{"group-size", "2"}, {"group_size", "4"}}); }), says("given twice"));
  CHECK_THAT(public_error([] { podsim::run_toml("system = 'h100'\nranks = 0"); }), says("study:2: ranks"));

  const auto rows = podsim::run({{"system", "ideal-switch"}});
  CHECK_THAT(public_error([&] { rows.number(1, "time_s"); }), says("no row 1"));
  CHECK_THAT(public_error([&] { rows.text(0, "tme_s"); }), says("time_s"));
  CHECK_THAT(public_error([&] { rows.number(0, "system"); }), says("holds text"));
}
