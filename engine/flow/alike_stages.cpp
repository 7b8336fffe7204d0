#include "engine/flow/alike_stages.h"

#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "core/hash.h"

namespace podsim {
namespace {

/// A hash of all that decides a stage's loads, with the members of only its first `teams` teams. An uneven exchange is
/// like no other stage, so it is told apart by its `index`.
std::uint64_t connections_hash(const Stage& stage, std::uint32_t teams, std::uint32_t index) {
  if (stage.pattern == Pattern::uneven) return mix(index);
  std::uint64_t key = hash(static_cast<std::uint64_t>(stage.pattern), stage.simulated_members());
  const auto add = [&](std::uint32_t high, std::uint32_t low) { key = mix(key ^ (std::uint64_t{high} << 32 | low)); };
  add(stage.teams, stage.team_size);
  for (const Bandwidth rate : {stage.costs.send_rate, stage.costs.sum_rate})
    key = hash(key, std::bit_cast<std::uint64_t>(rate.bytes_per_second));
  if (stage.pattern == Pattern::pipeline) {
    for (const PipelineEdge& edge : *stage.edges) {
      add(edge.from, edge.to);
      add(edge.carries_sum ? 1 : 0, edge.first_summand);
    }
  }
  std::uint64_t position = 0;
  for (std::uint32_t team = 0; team < teams; ++team) {
    for (const Chip member : stage.members(team)) key += mix(++position << 32 | member);
  }
  return key;
}

}  // namespace

std::vector<std::vector<std::uint32_t>> group_alike_stages(std::span<const Stage* const> stages) {
  // Most stages that differ do so in their first teams, and then the others need not be listed.
  std::vector<std::uint64_t> keys(stages.size());
  std::unordered_map<std::uint64_t, std::uint32_t> counts;
  for (std::uint32_t index = 0; index < stages.size(); ++index) {
    if (stages[index] != nullptr) ++counts[keys[index] = connections_hash(*stages[index], 1, index)];
  }
  std::vector<std::vector<std::uint32_t>> groups;
  std::unordered_map<std::uint64_t, std::size_t> group_of;
  for (std::uint32_t index = 0; index < stages.size(); ++index) {
    const Stage* stage = stages[index];
    if (stage == nullptr) continue;
    const bool is_decided = stage->teams == 1 || counts[keys[index]] == 1;
    const auto group =
        group_of.try_emplace(is_decided ? keys[index] : connections_hash(*stage, stage->teams, index), groups.size());
    if (group.second) groups.emplace_back();
    groups[group.first->second].push_back(index);
  }
  return groups;
}

std::vector<StageRepeat> classes_worth_caching(const Fabric& fabric, const Program& program) {
  constexpr std::uint64_t least_members = 1U << 16;  // of all stages; a smaller program takes milliseconds
  // Hashing loads every link differently, so the cache would hold these stages' loads whole.
  constexpr std::size_t most_hashed = 8;

  std::uint64_t members = 0;
  for (const Stage& stage : program.stages) members += std::uint64_t{stage.teams} * stage.simulated_members();
  if (program.stages.size() < 4 || members < least_members || members < program.stages.size() * fabric.chips() / 8)
    return {};
  std::unordered_set<std::uint64_t> distinct;
  std::vector<StageRepeat> classes;
  for (StageId id = 0; id < program.stages.size(); ++id) {
    distinct.insert(connections_hash(program.stages[id], 1, id));
    classes.push_back({id});
  }
  const auto& scale_out = fabric.blueprint().hardware.scale_out;
  const bool is_too_much = scale_out && !scale_out->sprays() && distinct.size() > most_hashed;
  if (is_too_much || 2 * distinct.size() > classes.size()) return {};
  return classes;
}

}  // namespace podsim
