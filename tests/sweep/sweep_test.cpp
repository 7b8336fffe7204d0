#include <cmath>

#include "collectives/assemble.h"
#include "settings/presets.h"
#include "settings/values.h"
#include "sweep/run.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

std::string column_of(const Table& table, std::string_view name) {
  std::string text;
  for (std::size_t row = 0; row < table.rows(); ++row) text += (row == 0 ? "" : " ") + to_text(table.at(name, row));
  return text;
}

std::string complaint(const std::string& line) {
  return refusal([&] { return rows_of(line); });
}

}  // namespace

TEST_CASE("lists keep their order and ranges double", "[sweep]") {
  const Table table = rows_of("ideal-switch,ideal-full-mesh ranks=8,3 size=1KiB..5KiB");
  CHECK(column_of(table, "ranks") == "8 8 8 3 3 3 8 8 8 3 3 3");
  CHECK(column_of(table, "size_bytes").starts_with("1024 2048 4096 1024"));
  CHECK(to_text(table.at("system", 6)) == "ideal-full-mesh");
}

TEST_CASE("a swept key becomes a column and changes the fabric", "[sweep]") {
  const Table table = rows_of("ideal-clos ranks=1024 collective=all-to-all size=1024MB scale_out.oversubscription=4,2");
  CHECK(column_of(table, "scale_out.oversubscription") == "4 2");
  CHECK_THAT(to_number(table.at("time_s", 1)), near((32 * 992.0 / 16 * 20 + 2) * 1e-6));
}

TEST_CASE("rows are the same on any thread count", "[sweep]") {
  const std::string line = "roce ranks=100,1024 collective=all-reduce,all-to-all seed=0,1 size=1MiB..4MiB";
  const Table alone = rows_of(line, 1);
  const Table together = rows_of(line, 3);
  for (const Column& column : alone.columns()) {
    if (column.name != "wall_s") CHECK(column_of(alone, column.name) == column_of(together, column.name));
  }
  CHECK(to_number(alone.at("time_s", 20)) != to_number(alone.at("time_s", 23)));  // the seed moves ECMP's collisions
}

TEST_CASE("best is the fastest of the algorithms that can run", "[sweep]") {
  for (const std::string& line : assorted_fabrics()) {
    const Rig rig(line);
    if (!rig.fabric.blueprint().faults.empty()) continue;  // there it keeps the healthy choice
    for (const char* size : {" size=1KiB", " size=8MiB", " size=16GiB"}) {
      double fastest = INFINITY;
      for (const Algorithm* algorithm : rig.usable()) {
        const auto& offered = rig.system.library.algorithms;
        if (algorithm->collective != Collective::all_reduce ||
            std::ranges::none_of(offered, [&](const std::string& name) {
              return name == algorithm->name || name == fmt::format("all-reduce:{}", algorithm->name);
            })) {
          continue;
        }
        for (const ProtocolId protocol : protocols_for(*algorithm, rig.system.library, rig.groups(*algorithm), {})) {
          const std::string_view name = protocol ? protocol_kinds.at(*protocol).name : "auto";
          fastest = std::min(fastest,
                             time_of(fmt::format("{}{} algorithm={} protocol={}", line, size, algorithm->name, name)));
        }
      }
      CAPTURE(line, size);
      CHECK_THAT(time_of(line + size + " algorithm=best"), near(fastest, 2e-9));
    }
  }
  CHECK(column_of(rows_of("roce ranks=16 size=1KiB,64GiB"), "algorithm") == "tree ring");
  CHECK(column_of(rows_of("h100 ranks=64 size=1KiB library.algorithms=ring"), "algorithm") == "ring");
}

TEST_CASE("`all` gives a row for each algorithm that can run", "[sweep]") {
  CHECK(column_of(rows_of("h100 ranks=8,16 collective=all-to-all algorithm=all"), "algorithm") == "direct direct pxn");
  CHECK(column_of(rows_of("tpu-v4 ranks=64 algorithm=all"), "algorithm") ==
        "ring torus direct hierarchical halving-doubling tree");
  CHECK_THAT(complaint("a100 algorithm=in-switch"), says("switches that add"));
  CHECK_THAT(complaint("tpu-v4 protocol=ll"), says("choose auto"));
  CHECK_THAT(complaint("h100 ranks=32 ranks_per_domain=9"), says("only 8 chips"));
}

TEST_CASE("every preset runs every collective in one domain and across four, never beating the bound", "[sweep]") {
  for (const Preset& preset : presets()) {
    const Rig one{std::string(preset.name)};
    const std::uint32_t chips = one.fabric.chips();
    const std::string ranks =
        one.system.hardware.scale_out ? fmt::format("{},{}", chips, 4 * chips) : std::to_string(chips);
    const char* others = chips > 256 ? "" : ",all-gather,reduce-scatter,broadcast,send-recv";
    const Table rows = rows_of(
        fmt::format("{} ranks={} size=1KiB,1GiB collective=all-reduce,all-to-all{}", preset.name, ranks, others));
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      CAPTURE(preset.name, row);
      CHECK(to_number(rows.at("bound_s", row)) > 0);
      CHECK(to_number(rows.at("time_s", row)) >= to_number(rows.at("bound_s", row)));
    }
  }
}

TEST_CASE("scaling efficiency compares with the smallest rank count of its own series", "[sweep]") {
  const Table table = rows_of("ideal-switch ranks=64,8 algorithm=ring size=100MB,64 compute=10ms");
  // 14 rounds of 251 us against 126 of 32.25 us.
  CHECK_THAT(to_number(table.at("scaling_efficiency", 0)), near(13.514 / 14.0635));
  CHECK_THAT(to_number(table.at("scaling_efficiency", 1)), near(10.014 / 10.126, 1e-6));
  CHECK(to_number(table.at("scaling_efficiency", 2)) == 1);
  CHECK(column_of(rows_of("ideal-switch ranks=1,2 compute=0"), "scaling_efficiency") == "1 0");
  CHECK(std::isnan(to_number(rows_of("ideal-switch").at("scaling_efficiency", 0))));
}

TEST_CASE("bus bandwidth is as nccl-tests defines it", "[sweep]") {
  const Table table =
      rows_of("ideal-switch ranks=8 collective=all-reduce,all-to-all,all-gather,send-recv algorithm=direct size=100MB");
  CHECK_THAT(to_number(table.at("busbw_GBps", 0)), near(0.1 * 14 / 8 / 3502e-6));
  CHECK_THAT(to_number(table.at("busbw_GBps", 2)), near(0.1 * 7 / 8 / 1751e-6));
  CHECK_THAT(to_number(table.at("busbw_GBps", 3)), near(0.1 / 2001e-6));
  CHECK_THAT(to_number(table.at("busbw_GBps", 1)), near(0.1 * 7 / 8 / 1751e-6));
}

TEST_CASE("a row past the time limit keeps its place", "[sweep]") {
  const std::string slow = "ideal-switch ranks=2 scale_up.bandwidth=1kB/s size=";
  const Table table = rows_of(slow + "1TB,1kB");
  CHECK_THAT(to_text(table.at("status", 0)), says("100 days"));
  CHECK(std::isnan(to_number(table.at("time_s", 0))));
  CHECK(to_text(table.at("status", 1)) == "ok");
  CHECK_THAT(complaint(slow + "1TB"), says("100 days"));
}

TEST_CASE("a mistake in any row is refused before the first is run", "[sweep]") {
  bool ran = false;
  RunOptions options;
  options.progress = [&](double share) { ran |= share > 0; };
  for (const char* line : {"tpu-v4 ranks=64,100", "h100 engine=packet size=1KiB,1TiB", "tpu-v4,h100 algorithm=torus"}) {
    CHECK_THROWS_AS(run_sweep(Sweep(study_of(line)), options), InputError);
  }
  CHECK(!ran);
  run_sweep(Sweep(study_of("tpu-v4 ranks=64,128")), {.threads = 1, .progress = options.progress});
  CHECK(ran);
}

TEST_CASE("bad settings say what is allowed", "[sweep]") {
  CHECK_THAT(complaint("h100 scale_up.bandwith=1GB/s"), says("did you mean 'scale_up.bandwidth'"));
  CHECK_THAT(complaint("h100 collective=alreduce"), says("did you mean 'all-reduce'"));
  CHECK_THAT(complaint("h100 ranks=8 group_size=3"), says("must divide the ranks"));
  CHECK_THAT(complaint("ideal-torus shape=5 faults=link:chip0-chip2:down"), says("only to chip1 or chip4"));
  CHECK_THAT(complaint("h100 faults=link:chip0-chip1:down"),
             says("chip0 has no link to chip1, only to switch0 to switch3"));
  CHECK_THAT(complaint("h100 ranks=0"), says("least allowed is 1"));
  CHECK_THAT(complaint("h100 ranks=9000000000"), says("limit of 2097152"));
  CHECK_THAT(complaint("h100 ranks=1,024"), says("thousands"));
  CHECK_THAT(complaint("h100 size=0..8"), says("doubling"));
  CHECK_THAT(complaint("h100 size=1MiB,,2MiB"), says("empty"));
  CHECK_THAT(complaint("h100 scale_up.efficiency=1.5"), says("limit of 1"));
  CHECK_THAT(complaint("h100 scale_up.links=2"), says("cannot reach 4 switches"));
  CHECK_THAT(complaint("tpu-v4 scale_up.credits=1"), says("deadlock"));
  CHECK_THAT(complaint("roce scale_up.kind=torus"), says("needs bandwidth"));
  CHECK_THAT(complaint("h100 algorithm=torus"), says("do not form a torus; choose ring, direct,"));
  CHECK_THAT(complaint("h100 algorithm=ring collective=all-to-all"), says("not an algorithm for all-to-all"));
  CHECK_THAT(complaint("h100 engine=packet size=1TiB"), says("--engine flow"));
  CHECK_THAT(complaint("h100 ranks=1..2048 size=1..1PiB seed=1..1e18 scale_out.queue_pairs=1..256 compute=0,1s,2s,3s"),
             says("1,000,000 rows"));
}

TEST_CASE("a key set in vain, and buffers too small for the round trip, are warned of", "[sweep]") {
  std::string warnings;
  const RunOptions options{.warn = [&](const std::string& message) { warnings += message + '\n'; }};
  run_sweep(Sweep(study_of("h100 ranks=16 engine=packet size=1KiB scale_out.latency=9us")), options);
  CHECK(warnings.empty());
  run_sweep(Sweep(study_of("roce ranks=64 scale_out.oversubscription=1,4")), options);
  CHECK_THAT(warnings, says("the ranks fit one switch"));
  run_sweep(Sweep(study_of("ideal-switch engine=packet size=1KiB scale_out.latency=1us scale_up.latency=5us")),
            options);
  CHECK_THAT(warnings, says("scale_out.latency has no effect on ideal-switch") && says("scale_up.credits is 48"));
  run_sweep(Sweep(study_of("mi300x library.ll.channel_rate=1GB/s library.pxn_chips=4")), options);
  CHECK_THAT(warnings, says("which has no library.channels") && says("whose library.algorithms lack"));
}

TEST_CASE("changing the kind of domain drops the old kind's keys", "[sweep]") {
  CHECK(Rig("h100 scale_up.kind=full-mesh").fabric.kinds().front().width == 1);
  CHECK(Rig("gb200-nvl72 scale_up.kind=switched").fabric.ports(0) == 18);
}

}  // namespace podsim::test
