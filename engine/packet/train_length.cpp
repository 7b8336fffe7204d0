#include "engine/packet/train_length.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/packet/host/transport_size.h"
#include "engine/packet/link/credits.h"

namespace podsim {
namespace {

/// A run of fewer packet hops takes about a second as it is.
constexpr double fewest_hops_for_trains = 1e7;

constexpr double longest_train = 64;
constexpr double shortest_useful_train = 4;

/// A message that is not a pipeline's chunk must make this many trains, so that they spread evenly over its paths.
constexpr double fewest_trains_per_message = 64;

constexpr double trains_share_of_time = 0.01;

bool counts_single_packets(const Fabric& fabric) {
  const auto has_scarce_credits = [](const LinkKind& kind) {
    return kind.cable.credits != 0 && kind.cable.credits < 2 * credits_for_full_rate(kind.cable);
  };
  if (std::ranges::any_of(fabric.kinds(), has_scarce_credits)) return true;
  if (!has_transport(fabric)) return false;
  const ScaleOut& network = fabric.blueprint().hardware.scale_out.value();
  return network.ultra_ethernet || network.roce.loss_rate > 0;
}

/// How many of a stage's sends follow one another, from its start to its end.
std::uint32_t steps_in(const Stage& stage) {
  if (!stage.edges) return stage.pattern == Pattern::delay ? 0 : stage.rounds;
  std::vector<std::uint32_t> depth(stage.team_size);
  for (const PipelineEdge& edge : *stage.edges) depth[edge.to] = std::max(depth[edge.to], depth[edge.from] + 1);
  return std::ranges::max(depth);
}

double longest_chain_of_steps(const Program& program) {
  std::vector<double> steps;
  double longest = 1;
  for (const Stage& stage : program.stages) {
    double before = 0;
    for (const StageId earlier : stage.after) before = std::max(before, steps[earlier]);
    longest = std::max(longest, steps.emplace_back(before + steps_in(stage)));
  }
  return longest;
}

/// The time of a full packet on the slowest link that works, in any state.
double slowest_packet_seconds(const Fabric& fabric) {
  double seconds = 0;
  for (LinkId link = 0; link < fabric.links().size(); ++link) {
    const LinkKind& kind = fabric.kind_of(link);
    if (fabric.capacity(link) > 0)
      seconds = std::max(seconds, packet_seconds(kind.cable) / (kind.width * fabric.capacity(link)));
  }
  for (const FabricChange& change : fabric.changes()) seconds = std::max(seconds, slowest_packet_seconds(change.state));
  return seconds;
}

}  // namespace

std::uint32_t train_length(const Fabric& fabric, const Program& program, const Outcome& forecast) {
  if (forecast.packet_hops < fewest_hops_for_trains || counts_single_packets(fabric)) return 1;
  double packet_bytes = 0;
  for (const LinkKind& kind : fabric.kinds()) packet_bytes = std::max(packet_bytes, kind.cable.packet.real());
  double length = std::min(longest_train, trains_share_of_time * forecast.time_s /
                                              (longest_chain_of_steps(program) * slowest_packet_seconds(fabric)));
  for (const Stage& stage : program.stages) {
    if (stage.pattern == Pattern::delay) continue;
    const double packets = std::ceil(stage.message.real() / packet_bytes);
    length = std::min(length, stage.edges ? packets : packets / fewest_trains_per_message);
  }
  return length < shortest_useful_train ? 1 : static_cast<std::uint32_t>(length);
}

}  // namespace podsim
