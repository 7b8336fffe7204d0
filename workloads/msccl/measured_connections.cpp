#include "workloads/msccl/measured_connections.h"

#include <algorithm>
#include <cmath>

#include "collectives/assemble.h"
#include "core/arithmetic.h"
#include "workloads/engines.h"
#include "workloads/msccl/chunk_program.h"

namespace podsim::msccl {
namespace {

void share_out_blocks(const FitRequest& request, std::array<double, tiers> blocks_of_busiest,
                      MeasuredConnections& connections) {
  constexpr double most_parallel_blocks = 24;  // each needs a channel
  const auto tier_of = [&](const auto& ranks) {
    return index_of(request.fabric.tier_between(request.chips[ranks.first], request.chips[ranks.second]));
  };
  std::array<std::vector<double>, tiers> totals;  // by tier: what each rank sends, and then what each receives
  totals.fill(std::vector<double>(2 * request.chips.size()));
  std::array<double, tiers> busiest{};
  for (const auto& [ranks, connection] : connections) {
    const std::size_t tier = tier_of(ranks);
    for (const std::size_t end : {std::size_t{ranks.first}, request.chips.size() + ranks.second})
      busiest.at(tier) = std::max(busiest.at(tier), totals.at(tier)[end] += connection.load.real());
  }
  for (auto& [ranks, connection] : connections) {
    const double share = connection.load.real() / busiest.at(tier_of(ranks));
    const double blocks = std::round(share * blocks_of_busiest.at(tier_of(ranks)));
    connection.parallel_blocks = static_cast<std::uint32_t>(std::clamp(blocks, 1.0, most_parallel_blocks));
  }
}

/// Has all blocks send at once, each its part of the load or else one byte, and stores their times in `result`.
void time_connections(const FitRequest& request, bool whole_loads, double MeasuredConnection::* result,
                      MeasuredConnections& connections) {
  Program program;
  for (const auto& [ranks, connection] : connections) {
    const Bytes size{whole_loads ? ceil_div<std::uint64_t>(connection.load.count, connection.parallel_blocks) : 1};
    program.stages.insert(program.stages.end(), connection.parallel_blocks,
                          transfer_stage(request.chips[ranks.first], request.chips[ranks.second], size));
  }
  add_costs(protocol_for({.protocol = request.protocol}, request.library), request.library, {},
            widest_tier(request.fabric, request.chips), program);
  const Outcome outcome =
      forecast_program(request.fabric, std::move(program), request.settings, request.context).outcome;
  std::size_t first_stage = 0;
  for (auto& [ranks, connection] : connections) {
    const StageTime& stage = outcome.stages[std::exchange(first_stage, first_stage + connection.parallel_blocks)];
    connection.*result = stage.end_s - stage.start_s;
  }
}

}  // namespace

MeasuredConnections measure_connections(const SendGraph& graph, const FitRequest& request,
                                        std::array<double, tiers> blocks_of_busiest) {
  MeasuredConnections connections;
  for (const Hop& hop : graph.hops) {
    connections[{graph.holdings[hop.from].rank, graph.holdings[hop.to].rank}].load.count +=
        ceil_share(request.size.count, hop.count, graph.chunks());
  }
  share_out_blocks(request, blocks_of_busiest, connections);
  time_connections(request, false, &MeasuredConnection::latency_s, connections);
  time_connections(request, true, &MeasuredConnection::seconds, connections);
  return connections;
}

}  // namespace podsim::msccl
