#include "engine/packet/trains.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/packet/host/nics.h"
#include "engine/packet/link/credits.h"

namespace podsim {
namespace {

/// A run of fewer packet hops takes about a second as it is.
constexpr double fewest_hops_for_trains = 1e7;

constexpr double longest_train = 64;

/// A message that is not a pipeline's chunk must make this many trains, so that they spread evenly over its paths.
constexpr double fewest_trains_per_message = 64;

/// The share of the time that a train for each step may add up to, and by which a run may differ from its forecast.
constexpr double trains_share_of_time = 0.01;
constexpr double most_gap_to_forecast = 0.0175;

/// The trains of one sender that dwarf the buffers on its paths.
constexpr double trains_to_dwarf_buffers = 4000;

/// A stage that no other stage's traffic follows, with the forecast time since the first traffic that it follows.
struct ChainEnd {
  StageId id;
  double seconds;
};

std::vector<ChainEnd> chain_ends(const Program& program, const Outcome& forecast) {
  const std::vector<Stage>& stages = program.stages;
  std::vector<bool> is_followed(stages.size());
  for (std::size_t id = stages.size(); id-- > 0;) {
    if (!is_followed[id] && stages[id].pattern == Pattern::delay) continue;
    for (const StageId earlier : stages[id].after) is_followed[earlier] = true;
  }
  std::vector<ChainEnd> ends;
  std::vector<double> began_s(stages.size(), INFINITY);
  for (StageId id = 0; id < stages.size(); ++id) {
    for (const StageId earlier : stages[id].after) began_s[id] = std::min(began_s[id], began_s[earlier]);
    if (stages[id].pattern == Pattern::delay) continue;
    began_s[id] = std::min(began_s[id], forecast.stages.at(id).start_s);
    if (!is_followed[id]) ends.push_back({id, forecast.stages[id].end_s - began_s[id]});
  }
  return ends;
}

double largest_packet_bytes(const Fabric& fabric) {
  double bytes = 0;
  for (const LinkKind& kind : fabric.kinds()) bytes = std::max(bytes, kind.cable.packet.real());
  return bytes;
}

bool counts_single_packets(const Fabric& fabric) {
  const auto has_scarce_credits = [](const LinkKind& kind) {
    return kind.cable.credits != 0 && kind.cable.credits < 2 * credits_for_full_rate(kind.cable);
  };
  if (std::ranges::any_of(fabric.kinds(), has_scarce_credits)) return true;
  if (!has_transport(fabric)) return false;
  const ScaleOut& network = fabric.blueprint().hardware.scale_out.value();
  return network.ultra_ethernet || network.roce.loss_rate > 0;
}

/// Whether the forecast's limit is one of several parallel links of a domain, which a chunk's few trains load unevenly.
bool is_limited_by_stripes(const Fabric& fabric, const Outcome& forecast) {
  const auto kind = std::ranges::find(fabric.kinds(), forecast.bottleneck, &LinkKind::name);
  return kind != fabric.kinds().end() && kind->tier == Tier::scale_up && fabric.network(Tier::scale_up).stripes() > 1;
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
  const double packet_bytes = largest_packet_bytes(fabric);
  const double shortest_s = std::ranges::min(chain_ends(program, forecast), {}, &ChainEnd::seconds).seconds;
  const double chain_s = longest_chain_of_steps(program) * slowest_packet_seconds(fabric);  // at a packet a step
  const bool is_striped = is_limited_by_stripes(fabric, forecast);
  double length = std::min(longest_train, std::round(trains_share_of_time * shortest_s / chain_s));
  for (const Stage& stage : program.stages) {
    if (stage.folded) return 1;  // trains make a folded torus up to 5% slow, and skips serve it well
    if (stage.edges && is_striped) return 1;
    if (stage.pattern == Pattern::delay) continue;
    const double packets = std::ceil(stage.message.real() / packet_bytes);
    length = std::min(length, stage.edges ? packets : packets / fewest_trains_per_message);
  }
  return length < shortest_train ? 1 : static_cast<std::uint32_t>(length);
}

bool trains_may_wait_for_credits(const Fabric& fabric, const Program& program, std::uint32_t train) {
  const double least_bytes = trains_to_dwarf_buffers * train * largest_packet_bytes(fabric);
  return std::ranges::all_of(program.stages, [&](const Stage& stage) {
    return stage.pattern == Pattern::delay || stage.pattern == Pattern::pipeline ||
           (stage.pattern == Pattern::exchange && stage.message.real() * stage.team_size >= least_bytes);
  });
}

bool trains_match_forecast(const Program& program, const Outcome& forecast, const Outcome& in_trains) {
  return std::ranges::all_of(chain_ends(program, forecast), [&](const ChainEnd& end) {
    return std::abs(in_trains.stages[end.id].end_s - forecast.stages[end.id].end_s) <=
           most_gap_to_forecast * end.seconds;
  });
}

}  // namespace podsim
