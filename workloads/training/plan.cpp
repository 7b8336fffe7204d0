#include "workloads/training/plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.h"

namespace podsim::training {
namespace {

/// A group has `size` ranks that are `stride` apart, so each run of size x stride ranks holds `stride` groups.
struct Spacing {
  std::uint32_t size = 1;
  std::uint32_t stride = 1;
};

Spacing spacing_of(Group group, const Plan& plan) {
  const std::uint32_t all = plan.stage_ranks();
  const std::uint32_t sharded = plan.tp * plan.cp * plan.shard_replicas();
  const std::uint32_t all_experts = plan.expert_tensor_ranks() * plan.ep;
  const std::uint32_t experts_sharded = std::lcm(sharded, all_experts);
  switch (group) {
    case Group::tensor:
      return {plan.tp, 1};
    case Group::context:
      return {plan.cp, plan.tp};
    case Group::expert:
      return {plan.ep, plan.expert_tensor_ranks()};
    case Group::expert_tensor:
      return {plan.expert_tensor_ranks(), 1};
    case Group::data:
      return {sharded / plan.tp, plan.tp};
    case Group::expert_data:
      return {experts_sharded / all_experts, all_experts};
    case Group::replica:
      return {all / sharded, sharded};
    case Group::expert_replica:
      return {all / experts_sharded, experts_sharded};
    default:
      return {std::min(plan.pp, 2U), all};
  }
}

}  // namespace

std::uint32_t size_of(Group group, const Plan& plan) { return spacing_of(group, plan).size; }
std::uint32_t stride_of(Group group, const Plan& plan) { return spacing_of(group, plan).stride; }

std::vector<std::uint32_t> ranks_of(Group group, const Plan& plan, std::uint32_t stage) {
  const std::uint32_t count = plan.stage_ranks();
  std::vector<std::uint32_t> ranks;
  if (group >= Group::next_stage) {
    const std::uint32_t other = (stage + (group == Group::next_stage ? 1 : plan.pp - 1)) % plan.pp;
    for (std::uint32_t rank = 0; rank < count; ++rank)
      ranks.insert(ranks.end(), {stage * count + rank, other * count + rank});
    return ranks;
  }
  const Spacing spacing = spacing_of(group, plan);
  ranks.reserve(count);
  for (std::uint32_t index = 0; index < count / spacing.size; ++index) {
    const std::uint32_t first = index / spacing.stride * spacing.size * spacing.stride + index % spacing.stride;
    for (std::uint32_t member = 0; member < spacing.size; ++member)
      ranks.push_back(stage * count + first + member * spacing.stride);
  }
  return ranks;
}

std::vector<std::uint32_t> split_layers(std::uint32_t layers, std::uint32_t chunks) {
  const std::uint32_t most = ceil_div(layers, chunks);
  std::vector<std::uint32_t> split(chunks, most);
  for (std::uint32_t taken = 0; taken < most * chunks - layers; ++taken)
    --split[taken == 0 ? chunks - 1 : taken == 1 ? 0 : chunks - taken];
  return split;
}

std::uint32_t default_virtual_stages(std::uint32_t layers, const Plan& plan) {
  constexpr double worthwhile = 0.99;  // each chunk more costs transfers and memory
  std::uint32_t best = 1;
  double least = INFINITY;
  for (std::uint32_t count = 1; count <= 8 && plan.pp * count <= most_chunks(layers); ++count) {
    const std::vector<std::uint32_t> split = split_layers(layers, plan.pp * count);
    std::vector<double> by_stage(plan.pp);
    for (std::size_t chunk = 0; chunk < split.size(); ++chunk) by_stage[chunk % plan.pp] += split[chunk];
    const double length = static_cast<double>(plan.micro_batches) * std::ranges::max(by_stage) +
                          (plan.pp - 1.0) * std::ranges::max(split);
    if (length < least * worthwhile) {
      least = length;
      best = count;
    }
  }
  // With fewer micro-batches than stages, each round of the chunks has the whole bubble again.
  return plan.micro_batches < plan.pp ? 1 : best;
}

}  // namespace podsim::training
