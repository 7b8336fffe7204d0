#include "workloads/training/step.h"

#include <numeric>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "workloads/training/layout_search.h"
#include "workloads/training/memory.h"
#include "workloads/training/schedule.h"
#include "workloads/training/training_job.h"
#include "workloads/training/uncontended_step.h"

namespace podsim::test {
namespace {

using namespace training;

constexpr const char* tiny_model = R"(model={"model_type":"mixtral","hidden_size":2048,"num_hidden_layers":8,)"
                                   R"("num_attention_heads":16,"intermediate_size":4096,"vocab_size":8192,)"
                                   R"("num_local_experts":4,"num_experts_per_tok":2,"tie_word_embeddings":true})";

StepRun run_on(const Rig& rig, const Step& step, Shortcuts shortcuts = {}) {
  const RunContext context{1};
  CollectiveLibrary library(rig.fabric, rig.system.library, rig.run_settings().seed, context);
  const TrainingJob job{.framework = step.work.framework, .plan = step.plan};
  ExchangePrograms exchanges(step.plan, {}, lowering_for(job, rig.fabric.blueprint(), library));
  return run_step(rig.fabric, step, exchanges, {.detail = true}, shortcuts);
}

StepRun run_line(const std::string& line, Shortcuts shortcuts = {}) {
  const Rig rig(fmt::format("{} {}", line, tiny_model));
  const training::TrainingJob job = training::read_training_job(rig.point(), rig.fabric.blueprint());
  return run_on(rig, {job.work(), job.plan, rig.run_settings().late}, shortcuts);
}

/// Each stage takes 1 ms forward and 2 ms backward, and sends nothing.
Step textbook_step(const Plan& plan) {
  const double share = 1.0 / plan.virtual_stages;
  const Unit unit{{{"forward", 1e-3 * share}}, {{"backward", 2e-3 * share}}, 0, 0, share};
  return {{std::vector(plan.chunks(), std::vector{unit})}, plan};
}

double total(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

TEST_CASE("1F1B over free links takes its micro-batches and one for each further stage", "[workloads]") {
  const StepRun run = run_on(Rig("ideal-switch ranks=4"), textbook_step({.pp = 4, .micro_batches = 8}));
  CHECK_THAT(run.outcome.time_s, near(33e-3));  // (8 + 4 - 1) x 3 ms
  CHECK_THAT(run.split.of(Activity::compute), near(24e-3));
  CHECK_THAT(run.split.of(Activity::bubble), near(9e-3));
}

TEST_CASE("interleaving divides the bubble, at any count of micro-batches", "[workloads]") {
  // Narayanan et al. (SC 2021), section 2.2.2: the bubble is (p - 1) (forward + backward) / v.
  for (const std::uint32_t pp : {2U, 3U, 5U}) {
    const Rig rig(fmt::format("ideal-switch ranks={}", pp));
    for (const std::uint32_t chunks : {1U, 2U, 4U}) {
      for (std::uint32_t count = 1; count <= 7 * pp; ++count) {
        CAPTURE(pp, chunks, count);
        const StepRun run = run_on(rig, textbook_step({.pp = pp, .virtual_stages = chunks, .micro_batches = count}));
        // Too few to fill the pipeline: the first goes through every chunk, and the rest follow a chunk apart.
        const double passes = count < pp ? pp + (count - 1.0) / chunks : count + (pp - 1.0) / chunks;
        CHECK_THAT(run.outcome.time_s, near(3e-3 * passes));
      }
    }
  }
}

TEST_CASE("a step without contention is a close lower bound, and one without detail takes the same time",
          "[workloads]") {
  for (const char* layout :
       {"h100 ranks=32 tp=2 pp=4 virtual_stages=2 zero=1 global_batch=32",
        "h100 ranks=32 cp=2 pp=2 ep=4 global_batch=256", "tpu-v4 ranks=32 tp=2 pp=4 global_batch=16",
        "h100 ranks=16 pp=2 zero=3 global_batch=32 faults=link:chip0-leaf0:50%"}) {
    CAPTURE(layout);
    const Rig rig(fmt::format("{} micro_batch=1 {}", layout, tiny_model));
    const TrainingJob job = read_training_job(rig.point(), rig.fabric.blueprint());
    const RunContext context{1};
    CollectiveLibrary library(rig.fabric, rig.system.library, 0, context);
    ExchangePrograms exchanges(job.plan, {}, lowering_for(job, rig.fabric.blueprint(), library));
    const Step step{job.work(), job.plan};
    const double step_s = run_step(rig.fabric, step, exchanges, {.detail = true}).outcome.time_s;
    CHECK(run_step(rig.fabric, step, exchanges, {}).outcome.time_s == step_s);
    const double least_s = uncontended_step_s(rig.fabric, step, exchanges, {}).value_or(0);
    CHECK(least_s <= step_s);
    CHECK(least_s > 0.8 * step_s);
  }
}

TEST_CASE("a layout that a search has found is not simulated again", "[workloads]") {
  const Rig rig(fmt::format("h100 ranks=16 global_batch=32 layout=auto {}", tiny_model));
  const std::vector<Settings> layouts = fastest_layouts(rig.point(), rig.system, {});
  REQUIRE(layouts.size() == 10);
  for (const Settings& keys : layouts) {
    const auto workload = read_workload(rig.point().with(keys), rig.system, rig.fabric.blueprint());
    const auto run = [&](bool detail) {
      const RunContext context{1, detail};
      CollectiveLibrary library(rig.fabric, rig.system.library, 0, context);
      return workload->simulate(rig.fabric, library, context).front().simulation;
    };
    const Simulation kept = run(false);
    CHECK(kept.program->stages.empty());
    CHECK(kept.outcome.time_s == run(true).outcome.time_s);
  }
}

TEST_CASE("the first stage keeps one micro-batch for each stage", "[workloads]") {
  const Step plain = textbook_step({.pp = 4, .micro_batches = 1000});
  CHECK(memory_bytes(plain.work, plain.plan) == 4);
  // Korthikanti et al. (arXiv 2205.05198), section 4.2.3: interleaving multiplies that by 1 + (p - 1) / (p v).
  const Step interleaved = textbook_step({.pp = 4, .virtual_stages = 2, .micro_batches = 1000});
  CHECK(memory_bytes(interleaved.work, interleaved.plan) == 4 * (1 + 3.0 / 8));
}

TEST_CASE("ZeRO shards what its level names", "[workloads]") {
  // Rajbhandari et al. (SC 2020), figure 1: 2 + 2 + 12 bytes a parameter. Levels 2 and 3 also hold 2 and 4 whole units.
  const Work work{{std::vector(100, Unit{.dense_parameters = 64})}};
  const auto bytes = [&](std::uint32_t zero) { return peak_memory_bytes(work, {.dp = 64, .zero = zero}, 1e9); };
  CHECK(bytes(0) == 6400 * 16);
  CHECK(bytes(1) == 6400 * 4 + 100 * 12);
  CHECK(bytes(2) == 6400 * 2 + 100 * 14 + 2 * 128);
  CHECK(bytes(3) == 100 * 16 + 4 * 128);
  // Short of memory, ZeRO 3 does without its 16-bit weights, and without the unit that it fetches in advance.
  CHECK(memory_bytes(work, {.dp = 64, .zero = 3}) == 100 * 14 + 2 * 128);
}

TEST_CASE("gradients are reduced beside the backward pass of the layers below", "[workloads]") {
  // Two ranks each send a layer's 2 x 25e6 bytes once over 50 GB/s: 1 ms, of which only the last layer's shows.
  const Rig rig("ideal-switch ranks=2 scale_up.latency=0");
  const Unit layer{{{"forward", 1e-3}}, {{"backward", 2e-3}}, 25e6};
  Step step{{{std::vector(4, layer)}}, {.dp = 2}};
  CHECK_THAT(run_on(rig, step).outcome.time_s, near(13e-3));
  // At 4 ms a layer, the reductions follow each other from the end of the first backward pass.
  for (Unit& unit : step.work.chunks[0]) unit.dense_parameters *= 4;
  const StepRun run = run_on(rig, step);
  CHECK_THAT(run.outcome.time_s, near(4e-3 + 2e-3 + 16e-3));
  CHECK_THAT(run.split.of(Activity::data), near(10e-3));
}

TEST_CASE("each level of ZeRO puts its own bytes on every replica's link", "[workloads]") {
  // A gather or a reduce-scatter sends 3/4 of the weights, and an all-reduce twice that. There are 16 micro-batches.
  const Rig rig("ideal-switch ranks=4 library.algorithms=ring");
  const Unit layer{{{"forward", 1e-3}}, {{"backward", 2e-3}}, 1e6};
  const std::array collectives{2, 2, 1 + 16, 3 * 16};
  for (std::uint32_t zero = 0; zero < 4; ++zero) {
    const StepRun run = run_on(rig, {{{std::vector(3, layer)}}, {.dp = 4, .zero = zero, .micro_batches = 16}});
    REQUIRE(run.outcome.detail.link_bytes.size() == 8);
    for (const double bytes : run.outcome.detail.link_bytes) CHECK_THAT(bytes, near(collectives.at(zero) * 0.75 * 6e6));
  }
}

TEST_CASE("groups follow the order tensor, context, data, pipeline", "[workloads]") {
  using Ranks = std::vector<std::uint32_t>;
  const Plan plan{.tp = 2, .dp = 4, .pp = 2, .ep = 2};
  CHECK(ranks_of(Group::tensor, plan, 1) == Ranks{8, 9, 10, 11, 12, 13, 14, 15});
  CHECK(ranks_of(Group::data, plan, 0) == Ranks{0, 2, 4, 6, 1, 3, 5, 7});
  CHECK(ranks_of(Group::expert, plan, 0) == Ranks{0, 2, 1, 3, 4, 6, 5, 7});
  CHECK(ranks_of(Group::expert_data, plan, 0) == Ranks{0, 4, 1, 5, 2, 6, 3, 7});
  CHECK(ranks_of(Group::context, {.tp = 2, .cp = 2, .dp = 2}, 0) == Ranks{0, 2, 1, 3, 4, 6, 5, 7});
  CHECK(ranks_of(Group::previous_stage, {.dp = 2, .pp = 3}, 0) == Ranks{0, 4, 1, 5});
  CHECK(split_layers(7, 4) == Ranks{2, 2, 2, 1});
  CHECK(split_layers(2, 4) == Ranks{0, 1, 1, 0});
}

TEST_CASE("the stages name each part of the split, for a timeline", "[workloads]") {
  const StepRun run = run_line("h100 ranks=16 tp=4 pp=2 ep=2 accumulation=4");
  std::map<std::string_view, double> mean_s;
  for (StageId id = 0; id < run.program.stages.size(); ++id)
    mean_s[run.program.stages[id].name] += (run.outcome.stages.at(id).end_s - run.outcome.stages.at(id).start_s) / 2;
  CHECK_THAT(mean_s["forward"] + mean_s["backward"] + mean_s["optimizer"], near(run.split.of(Activity::compute)));
  // A stage that waits for another's collectives shows a bubble, which the split books to those collectives.
  CHECK(mean_s.at("bubble") > run.split.of(Activity::bubble));
  double idle_s = 0;
  for (const auto& entry : mean_s)
    idle_s += entry.first == "bubble" || entry.first.starts_with("exposed") ? entry.second : 0;
  CHECK_THAT(idle_s, near(run.outcome.time_s - run.split.of(Activity::compute)));
  CHECK(mean_s.at("tensor all-reduce") > 0);
}

TEST_CASE("reusing streams changes nothing", "[workloads]") {
  const std::string line = GENERATE(
      "roce ranks=32 scale_out.ports=8 scale_out.oversubscription=2 tp=2 pp=2 cp=2 ep=2 zero=2 accumulation=3",
      "ideal-torus shape=4x4 tp=2 pp=2 ep=4 zero=3 sequence_parallel=true faults=link:chip0-chip1:20%",
      "h100 ranks=32 tp=4 pp=2 ep=2 zero=1 accumulation=4 faults=link:chip1-leaf1:10%@5ms,switch:switch0:down@20ms");
  CAPTURE(line);
  const StepRun plain = run_line(line, {false, false, false});
  const StepRun fast = run_line(line, {false, true, false});
  CHECK_THAT(fast.outcome.time_s, near(plain.outcome.time_s, 1e-6));
  CHECK_THAT(total(fast.outcome.detail.link_busy_s), near(total(plain.outcome.detail.link_busy_s), 1e-6));
  CHECK_THAT(total(fast.outcome.detail.finish_s), near(total(plain.outcome.detail.finish_s), 1e-6));
}

TEST_CASE("joining layers changes nothing unless they share links with other traffic", "[workloads]") {
  const auto compare = [](const std::string& line, double tolerance) {
    CAPTURE(line);
    const StepRun plain = run_line(line, {false, false, false});
    const StepRun joined = run_line(line, {true, true, false});
    CHECK(joined.program.stages.size() < plain.program.stages.size());
    CHECK_THAT(joined.outcome.time_s, near(plain.outcome.time_s, tolerance));
    CHECK_THAT(total(joined.outcome.detail.link_bytes), near(total(plain.outcome.detail.link_bytes)));
  };
  compare("h100 ranks=8 tp=8 accumulation=4 recompute=full sequence_parallel=true", 1e-8);
  compare("h100 ranks=32 tp=8 pp=2 virtual_stages=1 zero=1 accumulation=4 sequence_parallel=true", 0.01);
  compare("ideal-torus shape=4x4 tp=2 pp=2 virtual_stages=2 ep=2 accumulation=4", 0.01);
}

TEST_CASE("extrapolating matches running every micro-batch", "[workloads]") {
  const std::string line = GENERATE("h100 ranks=16 tp=2 ep=2 zero=3", "h100 ranks=32 tp=4 pp=4 virtual_stages=2 zero=1",
                                    "roce ranks=12 pp=3 virtual_stages=1 ep=2 zero=2");
  CAPTURE(line);
  const StepRun plain = run_line(line + " accumulation=50", {.extrapolates = false});
  const StepRun fast = run_line(line + " accumulation=50");
  CHECK(fast.split.simulated_micro_batches <= 20);  // six rounds of three stages, and the two left over
  CHECK_THAT(fast.outcome.time_s, near(plain.outcome.time_s, 0.005));
  CHECK_THAT(fast.split.of(Activity::compute), near(plain.split.of(Activity::compute)));
  CHECK_THAT(total(fast.outcome.detail.link_bytes), near(total(plain.outcome.detail.link_bytes)));
  CHECK_THAT(total({fast.split.seconds.begin(), fast.split.seconds.end()}), near(fast.outcome.time_s));
}

TEST_CASE("extrapolating waits for an uneven pipeline to settle", "[workloads][slow]") {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    Plan plan{.pp = 2 + random.below(7), .virtual_stages = 1 + random.below(4)};
    plan.micro_batches = plan.pp * (6 + random.below(70)) + random.below(plan.pp);
    Step step = textbook_step(plan);
    step.work.boundary_bytes = random.pick({0.0, 1e6, 2e7});  // up to 0.4 ms
    const double spread = random.pick({0.03, 0.3, 1.0});
    for (std::vector<Unit>& chunk : step.work.chunks) {
      const double scale = 1 + spread * random.below(100) / 100;
      chunk[0].forward[0].compute_s *= scale;
      chunk[0].backward[0].compute_s *= scale;
    }
    CAPTURE(trial, plan.pp, plan.virtual_stages, plan.micro_batches, spread, step.work.boundary_bytes);
    const Rig rig(fmt::format("ideal-switch ranks={}", plan.pp));
    const StepRun fast = run_on(rig, step);
    CHECK(fast.outcome.time_s >= compute_bound_s(step.work, plan) * (1 - 1e-8));
    CHECK_THAT(fast.outcome.time_s, near(run_on(rig, step, {.extrapolates = false}).outcome.time_s, 0.005));
    CHECK_THAT(total({fast.split.seconds.begin(), fast.split.seconds.end()}), near(fast.outcome.time_s));
  }
}

}  // namespace
}  // namespace podsim::test
