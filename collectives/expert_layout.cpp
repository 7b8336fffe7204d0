#include "collectives/expert_layout.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace podsim {

ExpertLayout::ExpertLayout(std::vector<std::uint32_t> domain_of_rank, const std::vector<std::uint32_t>& by_chip)
    : domain_of_rank_(std::move(domain_of_rank)),
      ranks_of_domain_(std::ranges::max(domain_of_rank_) + 1),
      rail_of_rank_(by_chip.size()),
      turn_of_rank_(by_chip.size()) {
  for (std::uint32_t turn = 0; turn < by_chip.size(); ++turn) {
    const std::uint32_t rank = by_chip[turn];
    std::vector<std::uint32_t>& neighbours = ranks_of_domain_[domain_of_rank_[rank]];
    rail_of_rank_[rank] = static_cast<std::uint32_t>(neighbours.size());
    turn_of_rank_[rank] = turn;
    neighbours.push_back(rank);
  }
  const std::size_t first = ranks_of_domain_.front().size();
  if (std::ranges::all_of(ranks_of_domain_, [&](const auto& ranks) { return ranks.size() == first; }))
    rails_ = static_cast<std::uint32_t>(first);
}

std::uint32_t ExpertLayout::relay(std::uint32_t rank, std::uint32_t domain) const {
  const std::vector<std::uint32_t>& relays = ranks_of(domain);
  const bool on_rail = relays.size() == ranks_of(domain_of_rank_[rank]).size();
  return relays[on_rail ? rail_of_rank_[rank] : turn_of_rank_[rank] % relays.size()];
}

std::vector<GroupsOfExpertLayout> lay_out_experts(const Grouping& grouping, std::uint32_t domain_chips) {
  using Ranks = std::vector<std::uint32_t>;
  std::vector<GroupsOfExpertLayout> by_layout;
  std::map<std::pair<Ranks, Ranks>, std::size_t> known;  // by the arguments of a layout: its index in `by_layout`
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    std::map<std::uint32_t, std::uint32_t> domains;  // by the fabric's number for a domain: the group's
    Ranks domain_of_rank(grouping.size);
    for (std::uint32_t rank = 0; rank < grouping.size; ++rank) {
      const auto next = static_cast<std::uint32_t>(domains.size());
      domain_of_rank[rank] = domains.try_emplace(grouping.member(group, rank) / domain_chips, next).first->second;
    }
    Ranks by_chip(grouping.size);
    std::iota(by_chip.begin(), by_chip.end(), 0U);
    std::ranges::sort(
        by_chip, {}, [&](std::uint32_t rank) { return std::pair(domain_of_rank[rank], grouping.member(group, rank)); });
    const auto entry = known.try_emplace({domain_of_rank, by_chip}, by_layout.size());
    if (entry.second) by_layout.push_back({ExpertLayout(std::move(domain_of_rank), by_chip), {}});
    by_layout[entry.first->second].groups.push_back(group);
  }
  return by_layout;
}

}  // namespace podsim
