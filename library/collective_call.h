// What a workload asks of the collective library: one collective, of one size, on groups of chips.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "collectives/assemble.h"
#include "collectives/expert_routing.h"
#include "collectives/uneven.h"

namespace podsim {

/// What the user has fixed, as NCCL_ALGO and NCCL_PROTO do. The library chooses the rest.
struct Overrides {
  std::string_view algorithm;  // a name of the registry; empty for any that the library offers
  ProtocolId protocol;         // nothing for any
  bool fastest = false;        // take the fastest by simulation, whatever the library's estimates say

  auto operator<=>(const Overrides&) const = default;
};

/// The groups that run a collective at once, in the two orders in which an algorithm may take their members.
class CallGroups {
 public:
  CallGroups() = default;

  /// Rank r of `grouping` runs on `chips[r]`, or on chip r if that is empty. With `apart`, each group gets stages of
  /// its own, so that a fault which holds up one group does not hold up the others.
  CallGroups(const Blueprint& blueprint, const Grouping& grouping, const std::vector<Chip>& chips, bool apart = false);

  /// The groups with each domain's members next to each other, as a library orders them.
  const Groups& by_domain() const { return *by_domain_; }

  /// The groups in the order that `algorithm` takes them.
  const Groups& for_algorithm(const Algorithm& algorithm, const LibraryParameters& parameters) const {
    return keeps_rank_order(algorithm, parameters) ? *in_rank_order_ : *by_domain_;
  }

  /// The groups' members in the order of their ranks, which the lower bound and the verifier take.
  const Grouping& grouping() const { return in_rank_order_->grouping; }

  /// If the groups are apart, the same groups as they run without faults, where those that sit alike share their
  /// stages. Otherwise null.
  const CallGroups* in_step() const { return in_step_.get(); }

  /// The most domains that one group has members in.
  std::uint32_t most_domains() const { return most_domains_; }

 private:
  std::shared_ptr<const Groups> by_domain_;
  std::shared_ptr<const Groups> in_rank_order_;
  std::shared_ptr<const CallGroups> in_step_;
  std::uint32_t most_domains_ = 1;
};

struct CollectiveCall {
  Collective collective = Collective::all_reduce;
  Bytes size;  // a rank's whole buffer, as nccl-tests counts it
  CallGroups groups;
  Overrides overrides;
  std::shared_ptr<const PairSizes> pair_sizes;  // null unless it is an uneven all-to-all
  bool may_fold = true;                         // whether one chip of a torus may be simulated for all
  ExpertRouting routing;                        // only of a dispatch or a combine, whose `size` is its buffer
};

/// Returns the call in which each `group_size` consecutive chips of `chips` form a group.
CollectiveCall call_on(const Blueprint& blueprint, Collective collective, Bytes size, const std::vector<Chip>& chips,
                       std::uint32_t group_size);

/// Returns the groups' dispatch or combine. With an empty `algorithm` the library chooses.
CollectiveCall expert_call_of(const CallGroups& groups, Collective collective, const ExpertRouting& routing,
                              std::string_view algorithm);

}  // namespace podsim
