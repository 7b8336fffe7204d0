#include "engine/flow/floor.h"

#include <algorithm>

namespace podsim {
namespace {

/// One round of the first member: over its own path in a ring, or through its NIC in an exchange.
double sending_s(const Fabric& fabric, const Stage& stage) {
  if (!fabric.blueprint().faults.empty() || (stage.pattern != Pattern::ring && stage.pattern != Pattern::exchange))
    return 0;
  if (stage.pattern == Pattern::exchange && !fabric.blueprint().clos) return 0;
  const std::vector<Chip> members = stage.members(0);
  if (stage.pattern == Pattern::exchange) {
    const auto distant = std::ranges::count_if(
        members, [&](Chip peer) { return fabric.tier_between(members[0], peer) == Tier::scale_out; });
    return static_cast<double>(distant) *
           fabric.kind_of(fabric.links_from(members[0]).back()).usable().seconds_for(stage.message);
  }
  Load ignored(0, 0, 1);
  ignored.set_weight(0);
  const Path path =
      fabric.network(fabric.tier_between(members[0], members[1])).add_pair(fabric, members[0], members[1], ignored);
  return path.rate.seconds_for(stage.message);
}

}  // namespace

double time_floor_s(const Fabric& fabric, const Program& program) {
  std::vector<double> ends;
  double floor_s = 0;
  for (const Stage& stage : program.stages) {
    const double round_s = (std::ranges::min(stage.costs.step_latency) + fabric.least_latency()).seconds();
    const std::uint32_t rounds = stage.pattern == Pattern::ring    ? stage.rounds
                                 : stage.pattern == Pattern::delay ? 0
                                                                   : 1;
    double start_s = 0;
    for (const StageId earlier : stage.after) start_s = std::max(start_s, ends[earlier]);
    floor_s = std::max(floor_s,
                       ends.emplace_back(start_s + stage.wait.seconds() + rounds * round_s + sending_s(fabric, stage)));
  }
  return floor_s;
}

}  // namespace podsim
