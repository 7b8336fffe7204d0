#include "library/collective_call.h"

#include <algorithm>
#include <utility>

namespace podsim {
namespace {

/// A layout cannot supply this count, since it shows an irregular group as one domain. Each domain's members must be
/// next to each other.
std::uint32_t most_domains_of(const Grouping& grouping, std::uint32_t domain_chips) {
  std::uint32_t most = 1;
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    const auto domain_at = [&](std::uint32_t position) { return grouping.member(group, position) / domain_chips; };
    std::uint32_t domains = 1;
    for (std::uint32_t position = 1; position < grouping.size; ++position) {
      if (domain_at(position) != domain_at(position - 1)) ++domains;
    }
    most = std::max(most, domains);
  }
  return most;
}

}  // namespace

CallGroups::CallGroups(const Blueprint& blueprint, const Grouping& grouping, const std::vector<Chip>& chips,
                       bool apart) {
  const auto place = [&](std::uint32_t domain_chips) {
    Groups groups(blueprint, grouping.placed(chips, domain_chips));
    if (apart) groups.split_by_group();
    return std::make_shared<const Groups>(std::move(groups));
  };
  by_domain_ = place(blueprint.domain_chips);
  in_rank_order_ = chips.empty() ? by_domain_ : place(1);
  if (apart && grouping.count() > 1) in_step_ = std::make_shared<const CallGroups>(blueprint, grouping, chips);
  if (by_domain_->span_domains) most_domains_ = most_domains_of(by_domain_->grouping, blueprint.domain_chips);
}

CollectiveCall call_on(const Blueprint& blueprint, Collective collective, Bytes size, const std::vector<Chip>& chips,
                       std::uint32_t group_size) {
  return {collective, size, CallGroups(blueprint, {static_cast<std::uint32_t>(chips.size()), group_size, 1}, chips)};
}

CollectiveCall expert_call_of(const CallGroups& groups, Collective collective, const ExpertRouting& routing,
                              std::string_view algorithm) {
  CollectiveCall call{collective, routing.buffer(), groups};
  if (!algorithm.empty()) call.overrides.algorithm = algorithm_named(algorithm, collective).name;
  call.routing = routing;
  return call;
}

}  // namespace podsim
