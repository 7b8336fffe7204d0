#include "workloads/training/training_job.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "core/error.h"
#include "workloads/placement.h"
#include "workloads/training/memory.h"
#include "workloads/training/model_file.h"
#include "workloads/training/plan_keys.h"
#include "workloads/training/stragglers.h"

namespace podsim::training {
namespace {

double read_fp8_speedup(const Point& point) {
  if (point.text("precision") != "fp8") return 1;
  if (!point.has("chip.fp8_tflops")) {
    throw InputError("{}: {} has no FP8 rate; use --precision bf16, or give --set chip.fp8_tflops=VALUE",
                     point.origin("precision"), point.text("name"));
  }
  // The efficiency applies to what FP8 gains, so a chip whose two rates are equal loses nothing.
  return 1 + (point.number("chip.fp8_tflops") / point.number("chip.tflops") - 1) * point.number("chip.fp8_efficiency");
}

CollectiveCall call_among(const CallGroups& groups, const Exchange& exchange, const TrainingJob& job) {
  if (exchange.tokens == 0)
    return {exchange.collective, {static_cast<std::uint64_t>(std::ceil(exchange.bytes))}, groups};
  const Model& model = job.model;
  const ExpertRouting routing{exchange.tokens,      model.experts,
                              model.active_experts, top_domains_among(model, groups.most_domains()),
                              exchange.bytes,       0};
  return expert_call_of(groups, exchange.collective, routing, job.plan.dispatch);
}

}  // namespace

void require_flow_engine(const Point& point) {
  if (point.text("engine") != "flow")
    throw InputError("{}: a training step runs only on the flow engine, not 'packet'", point.origin("engine"));
}

Accelerator read_accelerator(const Point& point) {
  for (const char* key : {"chip.tflops", "chip.memory", "chip.memory_bandwidth"}) {
    if (!point.has(key)) {
      throw InputError("{} has no {}, which a training step needs; add it to [chip], or give --set {}=VALUE",
                       point.text("name"), key, key);
    }
  }
  return {.peak_flops = point.number("chip.tflops") * 1e12,
          .memory = point.bytes("chip.memory"),
          .memory_bandwidth = point.bandwidth("chip.memory_bandwidth"),
          .matmul_efficiency = point.number("chip.matmul_efficiency"),
          .attention_efficiency = point.number("chip.attention_efficiency"),
          .memory_efficiency = point.number("chip.memory_efficiency"),
          .operator_latency = point.time("chip.operator_latency"),
          .fused_attention = point.flag("chip.fused_attention"),
          .tensor_overlap = point.flag("chip.tensor_overlap"),
          .fp8_speedup = read_fp8_speedup(point),
          .matmul_tile = point.number("chip.matmul_tile")};
}

TrainingJob read_training_job(const Point& point, const Blueprint& blueprint) {
  TrainingJob job{.model = model_in(point), .framework = read_framework(point)};
  job.plan = read_plan(point, job.model, job.framework, blueprint);
  job.chip = read_accelerator(point);
  // Every rank waits for every other at least once a step, so the slowest of all sets the pace.
  job.chip.slowdown = 1 + point.number("chip.speed_spread") * expected_normal_maximum(ranks_of(point, blueprint));
  if (point.has("global_batch") && point.find("micro_batch") == nullptr) {
    job.plan.micro_batch = default_micro_batch(job);
    job.plan.micro_batches /= job.plan.micro_batch;
  }
  return job;
}

CollectiveCall call_of(const Exchange& exchange, const TrainingJob& job, const Blueprint& blueprint,
                       const std::vector<Chip>& chips, std::uint32_t group_size) {
  return call_among(call_on(blueprint, exchange.collective, {}, chips, group_size).groups, exchange, job);
}

LowerCollective lowering_for(const TrainingJob& job, const Blueprint& blueprint, CollectiveLibrary& library) {
  // The same groups run exchanges of many kinds and sizes.
  const auto known = std::make_shared<std::map<std::pair<std::uint32_t, std::vector<Chip>>, CallGroups>>();
  return [&, known](const Exchange& exchange, const std::vector<Chip>& chips, std::uint32_t group_size) {
    const auto groups = known->try_emplace({group_size, chips});
    if (groups.second) groups.first->second = call_on(blueprint, exchange.collective, {}, chips, group_size).groups;
    CollectiveCall call = call_among(groups.first->second, exchange, job);
    if (job.synthesizes && optimal_algorithm(call.collective) != nullptr) call.overrides.algorithm = optimal_name;
    if (candidates_for(call, library.parameters()).empty()) {
      std::vector<std::string> usable;
      for (const Algorithm* algorithm : usable_algorithms(call, library.parameters()))
        usable.push_back(quote(algorithm->name));
      throw InputError("library.algorithms: none of these can run the step's {}; add {}", name_of(call.collective),
                       list_choices(usable));
    }
    const bool slows_computation = job.framework.overlap_cost > 0 && exchange.group < Group::next_stage;
    return LoweredExchange{library.lower(call, library.choose(call)),
                           slows_computation ? library.seconds_alone(call) : 0};
  };
}

StepRun run_job(const Fabric& fabric, CollectiveLibrary& library, const TrainingJob& job, const RunSettings& settings,
                const RunContext& context) {
  ExchangePrograms exchanges(job.plan, settings.placement, lowering_for(job, fabric.blueprint(), library));
  return run_step(fabric, {job.work(), job.plan, settings.late}, exchanges, engine_options(settings.seed, context));
}

}  // namespace podsim::training
