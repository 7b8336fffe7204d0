#include "library/collective_call.h"

#include <utility>

namespace podsim {

CallGroups::CallGroups(const Blueprint& blueprint, const Grouping& grouping, const std::vector<Chip>& chips,
                       bool apart) {
  const auto place = [&](std::uint32_t domain_chips) {
    Groups groups(blueprint, grouping.placed(chips, domain_chips));
    if (apart) groups.split_by_group();
    return std::make_shared<const Groups>(std::move(groups));
  };
  by_domain_ = place(blueprint.domain_chips);
  in_rank_order_ = chips.empty() ? by_domain_ : place(1);
}

CollectiveCall call_on(const Blueprint& blueprint, Collective collective, Bytes size, const std::vector<Chip>& chips,
                       std::uint32_t group_size) {
  return {collective, size, CallGroups(blueprint, {static_cast<std::uint32_t>(chips.size()), group_size, 1}, chips)};
}

}  // namespace podsim
