#include "workloads/training/layout_search.h"

#include <algorithm>

#include "sweep/sweep.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "workloads/training/layout_bound.h"
#include "workloads/training/schedule.h"
#include "workloads/training/training_job.h"

namespace podsim::test {
namespace {

double bound_of(const Rig& rig) {
  const RunSettings settings = rig.run_settings();
  const RunContext context{1};
  return training::LayoutBound(rig.fabric, rig.system.library, settings.seed, context)
      .seconds(training::read_training_job(rig.point(), rig.fabric.blueprint()), settings, {});
}

/// The distinct shares of progress that a search reports, in order.
std::vector<double> shares_of(const std::string& line) {
  std::vector<double> shares;
  const Sweep sweep(study_of(line), [&](double share) {
    if (shares.empty() || share != shares.back()) shares.push_back(share);
  });
  return shares;
}

TEST_CASE("a layout's bound adds its all-to-alls to its computation", "[workloads]") {
  const auto beyond_computation_s = [](int micro_batches) {
    const Rig rig(
        fmt::format("ideal-switch model=mixtral-8x7b ranks=8 ep=8 accumulation={} scale_up.latency=0", micro_batches));
    const training::TrainingJob job = training::read_training_job(rig.point(), rig.fabric.blueprint());
    return bound_of(rig) - compute_bound_s(job.work(), job.plan);
  };
  // Each of 32 layers sends 7/8 of 4096 x 4096 values of 2 bytes to 2 experts, 4 times, at 50 GB/s.
  const double expert_s = 32 * 4 * 0.875 * 4096 * 4096 * 2 * 2 / 50e9;
  CHECK_THAT(beyond_computation_s(3) - beyond_computation_s(2), near(expert_s));
}

TEST_CASE("no layout beats its bound", "[workloads]") {
  const std::string system = GENERATE("h100 ranks=32", "h100 ranks=32 placement=random", "ideal-torus shape=4x8",
                                      "h100 ranks=32 faults=link:chip0-leaf0:10%");
  const std::string layout = GENERATE("tp=8 ep=4", "tp=2 cp=4 pp=2 ep=2 sequence_parallel=true", "cp=16 ep=2 zero=3");
  const std::string line = fmt::format("{} model=mixtral-8x7b {}", system, layout);
  CAPTURE(line);
  CHECK(bound_of(Rig(line)) <= time_of(line));
}

TEST_CASE("a search for layouts reports how far it is", "[workloads]") {
  const std::vector<double> shares = shares_of("h100 model=llama-3.1-8b ranks=8,16 layout=auto");
  CHECK(std::ranges::is_sorted(shares));
  // Each of the two simulates at least ten, and the last of those starts at 9/10 or later.
  CHECK(shares.size() >= 20);
  CHECK(shares.back() >= 0.95);
  CHECK(shares.back() < 1);
}

TEST_CASE("a search simulates few of the layouts of a model with experts", "[workloads][slow]") {
  // Over a thousand fit. Once they are estimated, at a fifth of the way, the share moves for each that is simulated.
  const std::vector<double> shares = shares_of("h100 model=qwen3-235b-a22b ranks=1024 layout=best");
  CHECK(std::ranges::count_if(shares, [](double share) { return share >= 0.2; }) < 30);
}

}  // namespace
}  // namespace podsim::test
