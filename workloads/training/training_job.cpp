#include "workloads/training/training_job.h"

#include <algorithm>

#include "core/error.h"
#include "workloads/training/memory.h"
#include "workloads/training/model_file.h"

namespace podsim::training {
namespace {

void require_divisor(const Point& point, std::string_view key, std::uint64_t whole, std::string_view of_what) {
  const std::uint64_t value = point.count(key);
  if (whole % value == 0) return;
  std::vector<std::string> divisors;
  for (std::uint64_t divisor = 1; divisor <= whole && divisors.size() < 16; ++divisor) {
    if (whole % divisor == 0) divisors.push_back(std::to_string(divisor));
  }
  throw InputError("{}: {} does not divide the {} {}; choose one that does, such as {}", point.origin(key), value,
                   whole, of_what, list_choices(divisors));
}

void read_degrees(const Point& point, const Model& model, std::uint32_t ranks, Plan& plan) {
  require_divisor(point, "tp", model.heads, "attention heads");
  require_divisor(point, "cp", plan.sequence, "tokens of a sequence");
  const std::uint64_t replica = std::uint64_t{plan.tp} * plan.cp * plan.pp;
  if (ranks % replica != 0) {
    throw InputError("{}: {} is not a multiple of a replica's {} ranks (tp {} x cp {} x pp {}); set --ranks to one",
                     point.origin("ranks"), ranks, replica, plan.tp, plan.cp, plan.pp);
  }
  plan.dp = static_cast<std::uint32_t>(ranks / replica);
  if (plan.pp > model.layers.size())
    throw InputError("{}: {} stages are more than the model's {} layers", point.origin("pp"), plan.pp,
                     model.layers.size());
  if (plan.ep > 1 && model.experts == 0)
    throw InputError("{}: {} has no experts to spread over {} ranks; leave this out", point.origin("ep"), model.name,
                     plan.ep);
  require_divisor(point, "ep", model.experts, "experts");
  require_divisor(point, "ep", plan.dp, "data-parallel replicas");
}

std::uint64_t read_micro_batches(const Point& point, const Plan& plan, std::uint32_t ranks) {
  if (point.has("accumulation") && point.has("global_batch"))
    throw InputError("{} and {} are both given; keep one", point.origin("accumulation"), point.origin("global_batch"));
  if (point.has("accumulation")) return point.count("accumulation");
  if (!point.has("global_batch")) return ranks / plan.dp;
  const std::uint64_t batch = point.count("global_batch");
  const std::uint64_t at_once = std::uint64_t{plan.dp} * plan.micro_batch;
  if (batch % at_once != 0) {
    throw InputError("{}: {} sequences do not split into micro-batches of {} on {} replicas; give a multiple of {}",
                     point.origin("global_batch"), batch, plan.micro_batch, plan.dp, at_once);
  }
  return batch / at_once;
}

std::uint32_t read_virtual_stages(const Point& point, const Plan& plan, std::uint32_t layers) {
  if (!point.has("virtual_stages")) return default_virtual_stages(layers, plan);
  const std::uint64_t most = plan.pp == 1 ? 1 : most_chunks(layers) / plan.pp;
  if (point.count("virtual_stages") > most) {
    throw InputError("{}: {} is too many for {} layers with pp {}; the most is {}", point.origin("virtual_stages"),
                     point.count("virtual_stages"), layers, plan.pp, most);
  }
  return point.small_count("virtual_stages");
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
  return {point.number("chip.tflops") * 1e12,        point.bytes("chip.memory"),
          point.bandwidth("chip.memory_bandwidth"),  point.number("chip.matmul_efficiency"),
          point.number("chip.attention_efficiency"), point.number("chip.memory_efficiency"),
          point.time("chip.operator_latency"),       point.flag("chip.fused_attention"),
          point.flag("chip.tensor_overlap")};
}

TrainingJob read_training_job(const Point& point, std::uint32_t ranks) {
  const Model& model = model_in(point);
  Plan plan{.tp = point.small_count("tp"),
            .cp = point.small_count("cp"),
            .pp = point.small_count("pp"),
            .ep = point.small_count("ep"),
            .zero = point.small_count("zero"),
            .sequence = point.small_count("sequence"),
            .micro_batch = point.small_count("micro_batch"),
            .sequence_parallel = point.flag("sequence_parallel"),
            .recompute = point.choice<Recompute>("recompute")};
  read_degrees(point, model, ranks, plan);
  plan.micro_batches = read_micro_batches(point, plan, ranks);
  plan.virtual_stages = read_virtual_stages(point, plan, static_cast<std::uint32_t>(model.layers.size()));
  const Accelerator chip = read_accelerator(point);
  if (point.has("global_batch") && point.find("micro_batch") == nullptr) {
    plan.micro_batch = default_micro_batch(model, plan, chip);
    plan.micro_batches /= plan.micro_batch;
  }
  return {model, chip, plan};
}

LowerCollective lowering_for(const Blueprint& blueprint, CollectiveLibrary& library) {
  return [&](Collective collective, Bytes size, const std::vector<Chip>& chips, std::uint32_t group_size) {
    const CollectiveCall call = call_on(blueprint, collective, size, chips, group_size);
    if (candidates_for(call, library.parameters()).empty()) {
      std::vector<std::string> usable;
      for (const Algorithm* algorithm : usable_algorithms(call, library.parameters()))
        usable.push_back(quote(algorithm->name));
      throw InputError("library.algorithms: none of these can run the step's {}; add {}", name_of(collective),
                       list_choices(usable));
    }
    return library.lower(call, library.choose(call));
  };
}

StepRun run_job(const Fabric& fabric, CollectiveLibrary& library, const TrainingJob& job, const RunSettings& settings,
                const RunContext& context) {
  ExchangePrograms exchanges(job.plan, settings.placement, lowering_for(fabric.blueprint(), library));
  return run_step(fabric, {job.work(), job.plan, settings.late}, exchanges, engine_options(settings.seed, context));
}

}  // namespace podsim::training
