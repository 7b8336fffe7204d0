#include "workloads/training/plan_keys.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "core/error.h"
#include "core/names.h"
#include "workloads/placement.h"

namespace podsim::training {
namespace {

std::uint64_t nearest_multiple(std::uint64_t value, std::uint64_t unit) {
  return std::max(unit, (value + unit / 2) / unit * unit);
}

/// The smaller divisor wins a tie.
std::uint64_t nearest_divisor(std::uint64_t value, std::uint64_t whole) {
  if (value >= whole) return whole;
  for (std::uint64_t distance = 0;; ++distance) {
    if (whole % (value - distance) == 0) return value - distance;
    if (whole % (value + distance) == 0) return value + distance;
  }
}

/// The value that the message offers divides `also` too, which is what else the key has to divide.
void require_divisor(const Point& point, std::string_view key, std::uint64_t whole, std::string_view of_what,
                     std::uint64_t also = 0) {
  const std::uint64_t value = point.count(key);
  if (whole % value == 0) return;
  throw InputError("{}: {} does not divide the {} {}; the nearest that works is {}", point.origin(key), value, whole,
                   of_what, nearest_divisor(value, std::gcd(whole, also)));
}

/// Returns the end of a message that offers other degrees for the same ranks, which on a torus may be the only way.
std::string degrees_that_divide(const Plan& plan, std::uint32_t ranks) {
  const std::uint32_t tp = std::gcd(plan.tp, ranks);
  const std::uint32_t cp = std::gcd(plan.cp, ranks / tp);
  const std::uint64_t pp = nearest_divisor(plan.pp, ranks / tp / cp);
  return fmt::format(", or on these ranks{}{}{}", tp == plan.tp ? "" : fmt::format(" --tp {}", tp),
                     cp == plan.cp ? "" : fmt::format(" --cp {}", cp),
                     pp == plan.pp ? "" : fmt::format(" --pp {}", pp));
}

void read_degrees(const Point& point, const Model& model, std::uint32_t ranks, Plan& plan) {
  require_divisor(point, "tp", model.heads, "attention heads", ranks);
  require_divisor(point, "cp", plan.sequence, "tokens of a sequence", ranks / std::gcd(ranks, plan.tp));
  const std::uint64_t layer_ranks = std::uint64_t{plan.tp} * plan.cp;
  const std::uint64_t replica = layer_ranks * plan.pp;
  if (plan.pp > model.layers.size()) {
    auto most = static_cast<std::uint32_t>(model.layers.size());
    while (most > 1 && ranks % (layer_ranks * most) != 0) --most;
    throw InputError("{}: {} stages are more than the model's {} layers; the nearest that works is {}",
                     point.origin("pp"), plan.pp, model.layers.size(), most);
  }
  if (ranks % replica != 0) {
    const std::uint64_t expert_ranks = std::uint64_t{plan.ep} * plan.expert_tensor_ranks();
    throw InputError(
        "{}: {} is not a multiple of a replica's {} ranks (tp {} x cp {} x pp {}); the nearest that works is {}{}",
        point.origin("ranks"), ranks, replica, plan.tp, plan.cp, plan.pp,
        nearest_multiple(ranks, std::lcm(layer_ranks, expert_ranks) * plan.pp), degrees_that_divide(plan, ranks));
  }
  plan.dp = static_cast<std::uint32_t>(ranks / replica);
}

void read_experts_layout(const Point& point, const Model& model, Plan& plan) {
  if (model.experts == 0) {
    for (const std::string_view key : {"ep", "expert_tp", "dispatch", "expert_overlap"}) {
      if (point.text(key) != point.keys().at(key).fallback)
        throw InputError("{}: {} has no experts; leave this out", point.origin(key), model.name);
    }
    return;
  }
  if (point.has("expert_tp")) require_divisor(point, "expert_tp", plan.stage_ranks(), "ranks of a pipeline stage");
  const std::uint32_t groups = plan.stage_ranks() / plan.expert_tensor_ranks();
  require_divisor(point, "ep", model.experts, "experts", groups);
  require_divisor(point, "ep", groups, "ranks that a stage has for each rank of --expert-tp", model.experts);
  // The key's other values are literals of its entry, so the plan can outlive the point.
  const Names algorithms = choices_of(point.keys().at("dispatch"));
  if (const auto index = point.choice<std::size_t>("dispatch"); index > 0) plan.dispatch = algorithms[index];
}

std::uint8_t read_kept_results(const Point& point, Recompute recompute) {
  if (!point.has("keep")) return 0;
  if (recompute != Recompute::full) {
    throw InputError("{}: says what --recompute full keeps, but recompute is '{}'; give --recompute full",
                     point.origin("keep"), point.text("recompute"));
  }
  const Names by_bit{"qkv", "context", "out", "mlp-in", "mlp-out"};
  unsigned kept = 0;
  at_place(point.origin("keep"), [&] {
    for (const std::string_view name : split(point.text("keep"), "+"))
      kept |= 1U << require_name(trim(name), by_bit, "result");
  });
  return static_cast<std::uint8_t>(kept);
}

std::uint32_t read_shard_size(const Point& point, const Plan& plan, const Framework& framework,
                              const Blueprint& blueprint) {
  if (!point.has("shard_size")) {
    const std::uint32_t in_slice = std::gcd(plan.dp, std::max(1U, blueprint.domain_chips / (plan.tp * plan.cp)));
    const bool stops = framework.shards_in_slice && blueprint.torus && blueprint.domains() > 1;
    // A slice that holds a single copy of the weights would shard nothing.
    return stops && plan.zero > 0 && in_slice * plan.cp > 1 ? in_slice : 0;
  }
  if (plan.zero == 0)
    throw InputError("{}: nothing is sharded with ZeRO 0; give --zero 1, 2 or 3", point.origin("shard_size"));
  if (point.count("shard_size") >= plan.dp) return 0;
  require_divisor(point, "shard_size", plan.dp, "data-parallel replicas");
  return point.small_count("shard_size");
}

std::uint64_t read_micro_batches(const Point& point, const Plan& plan, std::uint32_t ranks) {
  if (point.has("accumulation") && point.has("global_batch"))
    throw InputError("{} and {} are both given; keep one", point.origin("accumulation"), point.origin("global_batch"));
  if (point.has("accumulation")) return point.count("accumulation");
  if (!point.has("global_batch")) return ranks / plan.dp;
  const std::uint64_t batch = point.count("global_batch");
  const std::uint64_t at_once = std::uint64_t{plan.dp} * plan.micro_batch;
  if (batch % at_once != 0) {
    throw InputError(
        "{}: {} sequences do not split into micro-batches of {} on {} replicas; give a multiple of {}, "
        "such as {}",
        point.origin("global_batch"), batch, plan.micro_batch, plan.dp, at_once, nearest_multiple(batch, at_once));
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

Plan read_plan(const Point& point, const Model& model, const Framework& framework, const Blueprint& blueprint) {
  Plan plan{.tp = point.small_count("tp"),
            .cp = point.small_count("cp"),
            .pp = point.small_count("pp"),
            .ep = point.small_count("ep"),
            .zero = point.small_count("zero"),
            .sequence = point.small_count("sequence"),
            .micro_batch = point.small_count("micro_batch"),
            .sequence_parallel = point.flag("sequence_parallel"),
            .recompute = point.choice<Recompute>("recompute"),
            .expert_tp = point.small_count("expert_tp"),
            .fp8 = point.text("precision") == "fp8",
            .expert_overlap = point.flag("expert_overlap")};
  const std::uint32_t ranks = ranks_of(point, blueprint);
  read_degrees(point, model, ranks, plan);
  read_experts_layout(point, model, plan);
  plan.keep = read_kept_results(point, plan.recompute);
  plan.shard_size = read_shard_size(point, plan, framework, blueprint);
  plan.micro_batches = read_micro_batches(point, plan, ranks);
  plan.virtual_stages = read_virtual_stages(point, plan, static_cast<std::uint32_t>(model.layers.size()));
  if (plan.expert_overlap && plan.micro_batches < 2) {
    throw InputError("{}: needs two micro-batches on each replica, and the step has one; give a --global-batch of {}",
                     point.origin("expert_overlap"), 2 * plan.global_batch());
  }
  return plan;
}

}  // namespace podsim::training
