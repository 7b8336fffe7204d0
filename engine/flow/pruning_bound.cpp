#include "engine/flow/pruning_bound.h"

#include <algorithm>
#include <limits>

#include "topology/imported/imported_graph.h"

namespace podsim {
namespace {

/// The time that an exchange needs to leave its first member's domain, on a graph. Any chip of the domain may relay.
double graph_exchange_s(const Fabric& fabric, const ImportedGraph& graph, const Stage& stage) {
  const std::vector<Chip> members = stage.members(0);
  const auto distant = static_cast<double>(std::ranges::count_if(
      members, [&](Chip peer) { return fabric.tier_between(members[0], peer) == Tier::scale_out; }));
  const std::uint32_t domain_chips = fabric.blueprint().domain_chips;
  const Chip first = members[0] - members[0] % domain_chips;
  double rate = 0;
  // The chips that the job leaves idle are nodes too, and follow its own.
  for (Node chip = first; chip < std::min(first + domain_chips, graph.chips()); ++chip) {
    for (const LinkId link : fabric.links_from(chip)) {
      if (fabric.kind_of(link).tier == Tier::scale_out) rate += fabric.kind_of(link).usable().bytes_per_second;
    }
  }
  return rate == 0 ? 0 : (stage.team_size - distant) * distant * stage.message.real() / rate;
}

/// The time that the first member of an exchange needs to send its scale-out messages through its NIC. Under
/// rail-only wiring it has one NIC on each rail.
double exchange_s(const Fabric& fabric, const Stage& stage) {
  if (!fabric.blueprint().scale_out) {
    const auto& graph = fabric.blueprint().hardware.graph;
    return graph ? graph_exchange_s(fabric, *graph, stage) : 0;
  }
  const std::vector<Chip> members = stage.members(0);
  const auto distant = std::ranges::count_if(
      members, [&](Chip peer) { return fabric.tier_between(members[0], peer) == Tier::scale_out; });
  return static_cast<double>(distant) / fabric.blueprint().scale_out->networks *
         fabric.kind_of(fabric.nic_of(members[0])).usable().seconds_for(stage.message);
}

/// The time of all the first ring's rounds at its quickest hop. If the stage has only a few rings, or could be folded,
/// just one round of the first hop is counted.
double ring_s(const Fabric& fabric, const Stage& stage) {
  const std::vector<Chip> members = stage.members(0);
  const bool whole = stage.teams >= 16 && stage.rounds > 1 && !stage.same_from_every_chip;
  Load ignored(0, 0, 1);
  ignored.set_weight(0);
  double quickest_s = std::numeric_limits<double>::infinity();
  for (std::size_t position = 0; position < (whole ? members.size() : 1); ++position) {
    const Chip next = members[(position + 1) % members.size()];
    const Path path =
        fabric.network(fabric.tier_between(members[position], next)).add_pair(fabric, members[position], next, ignored);
    quickest_s = std::min(quickest_s, path.latency.seconds() + path.rate.seconds_for(stage.message));
  }
  return (whole ? stage.rounds : 1) * quickest_s;
}

double stage_bound_s(const Fabric& fabric, const Stage& stage) {
  if (stage.pattern == Pattern::delay) return 0;
  const std::uint32_t rounds = stage.pattern == Pattern::ring ? stage.rounds : 1;
  double links_s = rounds * fabric.least_latency().seconds();
  if (fabric.is_static() && stage.pattern == Pattern::ring) links_s = std::max(links_s, ring_s(fabric, stage));
  if (fabric.is_static() && stage.pattern == Pattern::exchange) links_s += exchange_s(fabric, stage);
  return links_s + rounds * std::ranges::min(stage.costs.step_latency).seconds();
}

}  // namespace

double pruning_bound_s(const Fabric& fabric, const Program& program) {
  std::vector<double> ends;
  double bound_s = 0;
  for (const Stage& stage : program.stages) {
    double start_s = 0;
    for (const StageId earlier : stage.after) start_s = std::max(start_s, ends[earlier]);
    bound_s = std::max(bound_s, ends.emplace_back(start_s + stage.wait.seconds() + stage_bound_s(fabric, stage)));
  }
  return bound_s;
}

}  // namespace podsim
