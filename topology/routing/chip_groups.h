// An exchange between domains, taken as traffic from each group of chips that are routed alike to each such group. The
// work then grows with the chips times the groups, and not with the pairs.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "topology/fabric.h"

namespace podsim {

/// Some members of an exchange, sorted by chip.
using ChipGroup = std::vector<WeightedChip>;

/// Groups the members whose `weight` is not zero by `key_of(chip)`.
template <typename KeyOf>
std::vector<ChipGroup> group_chips(std::span<const WeightedChip> members, std::uint32_t WeightedChip::* weight,
                                   const KeyOf& key_of) {
  std::map<decltype(key_of(Chip{})), std::size_t> indices;
  std::vector<ChipGroup> groups;
  for (const WeightedChip& member : members) {
    if (member.*weight == 0) continue;
    const auto index = indices.try_emplace(key_of(member.chip), groups.size());
    if (index.second) groups.emplace_back();
    groups[index.first->second].push_back(member);
  }
  return groups;
}

/// Returns a sender and a receiver that are in different domains, or two equal chips if there are none.
inline std::pair<Chip, Chip> distant_pair(const Fabric& fabric, const ChipGroup& senders, const ChipGroup& receivers) {
  for (const auto& pair : {std::pair(senders.front().chip, receivers.back().chip),
                           std::pair(senders.back().chip, receivers.front().chip)}) {
    if (fabric.tier_between(pair.first, pair.second) == Tier::scale_out) return pair;
  }
  return {};
}

/// Returns the members sorted by chip, with one entry for each chip that has the sums of its weights.
inline ChipGroup merged_by_chip(ChipGroup members) {
  std::ranges::sort(members, {}, &WeightedChip::chip);
  ChipGroup merged;
  for (const WeightedChip& member : members) {
    if (merged.empty() || merged.back().chip != member.chip) merged.push_back({member.chip, 0, 0});
    merged.back().sends += member.sends;
    merged.back().receives += member.receives;
  }
  return merged;
}

}  // namespace podsim
