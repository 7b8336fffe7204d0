// Where the ranks of an expert exchange sit. Unlike a GroupLayout, this keeps the domains of any group, however
// irregular, and keeps the ranks in their own order, which is the order of their experts.
#pragma once

#include <cstdint>
#include <vector>

#include "collectives/grouping.h"

namespace podsim {

/// One group's ranks and domains, both numbered from 0.
class ExpertLayout {
 public:
  /// `domain_of_rank` numbers the domains in the order of their first ranks. `by_chip` lists the ranks domain by
  /// domain, and in each in the order of their chips.
  ExpertLayout(std::vector<std::uint32_t> domain_of_rank, const std::vector<std::uint32_t>& by_chip);

  std::uint32_t ranks() const { return static_cast<std::uint32_t>(domain_of_rank_.size()); }
  std::uint32_t domains() const { return static_cast<std::uint32_t>(ranks_of_domain_.size()); }
  const std::vector<std::uint32_t>& domain_of_rank() const { return domain_of_rank_; }

  /// A domain's ranks, by rail.
  const std::vector<std::uint32_t>& ranks_of(std::uint32_t domain) const { return ranks_of_domain_[domain]; }

  /// The ranks of each domain if all have as many, and otherwise 0.
  std::uint32_t rails() const { return rails_; }

  /// The rank of `domain` through which the tokens of `rank` enter it. That is the rank on the same rail if the two
  /// domains have as many ranks. Otherwise the senders are dealt to the domain's ranks in turn.
  std::uint32_t relay(std::uint32_t rank, std::uint32_t domain) const;

 private:
  std::vector<std::uint32_t> domain_of_rank_;
  std::vector<std::vector<std::uint32_t>> ranks_of_domain_;
  std::vector<std::uint32_t> rail_of_rank_;
  std::vector<std::uint32_t> turn_of_rank_;  // its index in `by_chip`
  std::uint32_t rails_ = 0;
};

struct GroupsOfExpertLayout {
  ExpertLayout layout;
  std::vector<std::uint32_t> groups;
};

/// Finds each group's layout, and gathers the groups whose layouts are equal. `grouping` must be in rank order.
std::vector<GroupsOfExpertLayout> lay_out_experts(const Grouping& grouping, std::uint32_t domain_chips);

}  // namespace podsim
