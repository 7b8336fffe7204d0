#include "workloads/training/plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/arithmetic.h"

namespace podsim::training {
namespace {

/// Returns a number that identifies the group of this kind to which `rank` belongs. Ranks count from the first of their
/// pipeline stage.
std::uint32_t group_of(Group group, const Plan& plan, std::uint32_t rank) {
  const std::uint32_t replica_ranks = plan.tp * plan.cp;
  const std::uint32_t replica = rank / replica_ranks;
  switch (group) {
    case Group::tensor:
      return rank / plan.tp;
    case Group::context:
      return replica * plan.tp + rank % plan.tp;
    case Group::expert:
      return replica / plan.ep * replica_ranks + rank % replica_ranks;
    case Group::expert_data:
      return replica % plan.ep * plan.tp + rank % plan.tp;
    default:
      return rank % plan.tp;
  }
}

}  // namespace

std::uint32_t size_of(Group group, const Plan& plan) {
  switch (group) {
    case Group::tensor:
      return plan.tp;
    case Group::context:
      return plan.cp;
    case Group::expert:
      return plan.ep;
    case Group::data:
      return plan.dp * plan.cp;
    case Group::expert_data:
      return plan.dp * plan.cp / plan.ep;
    default:
      return std::min(plan.pp, 2U);
  }
}

std::vector<std::uint32_t> ranks_of(Group group, const Plan& plan, std::uint32_t stage) {
  const std::uint32_t count = plan.stage_ranks();
  std::vector<std::uint32_t> ranks;
  if (group >= Group::next_stage) {
    const std::uint32_t other = (stage + (group == Group::next_stage ? 1 : plan.pp - 1)) % plan.pp;
    for (std::uint32_t rank = 0; rank < count; ++rank)
      ranks.insert(ranks.end(), {stage * count + rank, other * count + rank});
    return ranks;
  }
  ranks.resize(count);
  std::iota(ranks.begin(), ranks.end(), stage * count);
  std::ranges::stable_sort(ranks, {}, [&](std::uint32_t rank) { return group_of(group, plan, rank % count); });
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
