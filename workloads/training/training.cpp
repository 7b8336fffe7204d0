#include "workloads/training/training.h"

#include <algorithm>

#include "core/error.h"
#include "library/chooser.h"
#include "workloads/training/memory.h"

namespace podsim {
namespace {

using training::Model;
using training::Plan;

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
  if (!point.has("virtual_stages")) return training::usual_virtual_stages(layers, plan);
  const std::uint64_t most = plan.pp == 1 ? 1 : training::most_chunks(layers) / plan.pp;
  if (point.count("virtual_stages") > most) {
    throw InputError("{}: {} is too many for {} layers with pp {}; the most is {}", point.origin("virtual_stages"),
                     point.count("virtual_stages"), layers, plan.pp, most);
  }
  return point.small_count("virtual_stages");
}

std::vector<std::string> able_to_run(const Scenario& scenario, const LibraryParameters& library) {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.collective == scenario.collective &&
        why_unsupported(algorithm, scenario.groups_for(algorithm, library)).empty())
      names.push_back(quote(algorithm.name));
  }
  return names;
}

}  // namespace

const Names& layout_keys() {
  static const Names names{"tp", "cp", "pp", "ep", "virtual_stages", "zero", "sequence_parallel", "recompute"};
  return names;
}

bool is_training_key(std::string_view key) {
  static const Names others{"layout", "micro_batch", "global_batch", "accumulation", "sequence", "tokens"};
  return std::ranges::count(layout_keys(), key) + std::ranges::count(others, key) > 0;
}

void refuse_foreign_keys(const Point& point) {
  if (!point.has("model")) {
    static const Names training = [] {
      Names names = names_of(keys());
      std::erase_if(names, std::not_fn(is_training_key));
      return names;
    }();
    for (const std::string_view key : training) {
      if (point.find(key) != nullptr)
        throw InputError("{}: is for a training step; name a model too", point.origin(key));
    }
    return;
  }
  for (const char* key : {"collective", "size", "algorithm", "protocol", "group_size", "group_stride", "skew", "matrix",
                          "traffic", "job", "compute"}) {
    if (point.find(key) != nullptr)
      throw InputError("{}: the model and its layout already say what runs; leave this out", point.origin(key));
  }
  if (point.text("engine") != "flow")
    throw InputError("{}: a training step runs only on the flow engine, not 'packet'", point.origin("engine"));
}

training::Accelerator read_accelerator(const Point& point) {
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

Training read_training(const Point& point, std::uint32_t ranks) {
  const auto* model = point.contents<Model>("model");
  ensure(model != nullptr, "the model was not read");
  Plan plan{.tp = point.small_count("tp"),
            .cp = point.small_count("cp"),
            .pp = point.small_count("pp"),
            .ep = point.small_count("ep"),
            .zero = point.small_count("zero"),
            .sequence = point.small_count("sequence"),
            .micro_batch = point.small_count("micro_batch"),
            .sequence_parallel = point.flag("sequence_parallel"),
            .recompute = static_cast<training::Recompute>(
                require_name(point.text("recompute"), key_named("recompute").choices, "recompute"))};
  read_degrees(point, *model, ranks, plan);
  plan.micro_batches = read_micro_batches(point, plan, ranks);
  plan.virtual_stages = read_virtual_stages(point, plan, static_cast<std::uint32_t>(model->layers.size()));
  const training::Accelerator chip = read_accelerator(point);
  if (point.has("global_batch") && point.find("micro_batch") == nullptr) {
    plan.micro_batch = usual_micro_batch(*model, plan, chip);
    plan.micro_batches /= plan.micro_batch;
  }
  return {*model, chip, plan};
}

training::LowerCollective lowering_for(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                                       const RunContext& context) {
  return [&fabric, &library, chooser = Chooser(fabric, library, scenario.seed, context)](
             Collective collective, Bytes size, const std::vector<Chip>& chips, std::uint32_t group_size) mutable {
    const Scenario offered = offered_collective(collective, size, chips, group_size, library, fabric.blueprint());
    if (offered.candidates.empty()) {
      throw InputError("library.algorithms: none of these can run the step's {}; add {}", name_of(collective),
                       list_choices(able_to_run(offered, library)));
    }
    return program_of(chooser.choose(offered), library, offered);
  };
}

Simulation simulate_training(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                             const RunContext& context) {
  const Training& job = *scenario.training;
  training::ExchangePrograms exchanges(job.plan, job.chips, lowering_for(fabric, library, scenario, context));
  training::StepRun run =
      run_step(fabric, {work_of(job.model, job.plan, job.chip), job.plan, scenario.late}, exchanges,
               {scenario.seed, context.threads.value_or(available_threads()), context.detail, context.progress});
  return {.outcome = std::move(run.outcome),
          .program = std::make_shared<const Program>(std::move(run.program)),
          .split = std::make_shared<const training::Split>(run.split)};
}

}  // namespace podsim
