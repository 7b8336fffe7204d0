#include "collectives/synthesis/schedule_program.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace podsim {
namespace {

/// All trees or paths of one schedule, side by side in one team.
struct Forest {
  std::vector<Chip> members;          // by position
  std::vector<std::uint32_t> pieces;  // by position: the chunk of the group's part that passes there
  std::vector<PipelineEdge> edges;

  std::uint32_t add_position(Chip chip, std::uint32_t piece) {
    members.push_back(chip);
    pieces.push_back(piece);
    return static_cast<std::uint32_t>(members.size() - 1);
  }
};

void add_tree(const Schedule& schedule, std::uint32_t piece, const std::vector<Chip>& chips, Forest& forest) {
  const std::vector<Position>& parents = schedule.trees[piece];
  const std::vector<Position> ordered = from_the_root(parents);
  const Position root = ordered.front();
  const auto below_root = std::span(ordered).subspan(1);
  const bool sums = schedule.collective == Collective::reduce_scatter || schedule.collective == Collective::all_reduce;
  const bool spreads = schedule.collective != Collective::reduce_scatter;

  // The root has one position, and every other member has one for each direction.
  std::vector<std::uint32_t> positions(chips.size());
  positions[root] = forest.add_position(chips[root], piece);
  const auto add_positions = [&] {
    for (const Position member : below_root) positions[member] = forest.add_position(chips[member], piece);
  };
  if (sums) {
    add_positions();
    for (auto member = below_root.rbegin(); member != below_root.rend(); ++member)
      forest.edges.push_back({positions[*member], positions[parents[*member]], true});
  }
  if (spreads) {
    add_positions();
    for (const Position member : below_root)
      forest.edges.push_back({positions[parents[member]], positions[member], false});
  }
}

void add_paths(const Schedule& schedule, std::uint32_t from, std::uint32_t to, const std::vector<Chip>& chips,
               Forest& forest) {
  for (std::uint32_t index = 0; index < schedule.pieces; ++index) {
    const std::uint32_t piece = to * schedule.pieces + index;
    const std::span<const Position> relays = schedule.relays_of(from, to, index);
    std::uint32_t last = forest.add_position(chips[from], piece);
    for (const Position relay : relays)
      forest.edges.push_back({last++, forest.add_position(chips[relay], piece), false});
    forest.edges.push_back({last, forest.add_position(chips[to], piece), true});
  }
}

Forest forest_of(const Schedule& schedule, const std::vector<Chip>& chips) {
  Forest forest;
  for (std::uint32_t piece = 0; piece < schedule.trees.size(); ++piece) add_tree(schedule, piece, chips, forest);
  for (std::uint32_t from = 0; from < schedule.ranks && schedule.collective == Collective::all_to_all; ++from) {
    for (std::uint32_t offset = 1; offset < schedule.ranks; ++offset)
      add_paths(schedule, from, (from + offset) % schedule.ranks, chips, forest);
  }
  return forest;
}

/// Returns the most ranks in other domains that one rank sends to.
std::uint32_t most_distant_peers(const Forest& forest, std::uint32_t domain_chips) {
  std::vector<std::pair<Chip, Chip>> pairs;
  for (const PipelineEdge& edge : forest.edges) {
    const std::pair ends(forest.members[edge.from], forest.members[edge.to]);
    if (ends.first / domain_chips != ends.second / domain_chips) pairs.push_back(ends);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  std::uint32_t most = 0;
  for (std::uint32_t index = 0, peers = 0; index < pairs.size(); ++index) {
    peers = index > 0 && pairs[index].first == pairs[index - 1].first ? peers + 1 : 1;
    most = std::max(most, peers);
  }
  return most;
}

/// Chunks are small enough that the longest path fills in half a percent of the time.
Stage stage_of(Forest whole, std::uint32_t longest_path, std::uint32_t part, Bytes piece, Bytes packet,
               Bytes most_chunk) {
  constexpr std::uint64_t most_rounds = 1U << 30;
  const std::uint64_t wanted = std::min(piece.count / (std::uint64_t{200} * longest_path), most_chunk.count);
  const std::uint64_t chunk = std::max<std::uint64_t>(1, wanted / packet.count) * packet.count;
  const std::uint64_t rounds = std::min(ceil_div(piece.count, chunk), most_rounds);
  const auto forest = std::make_shared<const Forest>(std::move(whole));
  return {.pattern = Pattern::pipeline,
          .team_size = static_cast<std::uint32_t>(forest->members.size()),
          .rounds = static_cast<std::uint32_t>(rounds),
          .message = {ceil_div(piece.count, rounds)},
          .members = [forest](std::uint32_t) { return forest->members; },
          .payload = [forest,
                      part](const Send& send) { return Payload{part, false, {forest->pieces[send.from_position]}}; },
          .edges = {forest, &forest->edges}};
}

}  // namespace

Bandwidth synthesized_send_rate(const LibraryParameters& library, ProtocolId protocol, const Groups& groups) {
  if (!protocol) return {};
  const Protocol& costs = library.protocols.at(*protocol).value();
  const Bandwidth of_chip = costs.send_rate[index_of(groups.span_domains ? Tier::scale_out : Tier::scale_up)];
  const Bandwidth of_channels = costs.channel_rate[index_of(Tier::scale_up)] * library.channels;
  const bool has_both = of_chip.bytes_per_second > 0 && of_channels.bytes_per_second > 0;
  return has_both ? std::min(of_chip, of_channels) : std::max(of_chip, of_channels);
}

Program program_of_schedules(const JointSchedule& joint, const Groups& groups, const LibraryParameters& library,
                             ProtocolId protocol, Bytes size, Bytes packet) {
  Program program;
  const std::vector<Schedule>& by_group = joint.by_group;
  const Collective collective = by_group.front().collective;
  for (std::uint32_t group = 0; group < by_group.size(); ++group) {
    const Schedule& schedule = by_group[group];
    std::vector<Chip> chips(schedule.ranks);
    for (std::uint32_t position = 0; position < schedule.ranks; ++position)
      chips[position] = groups.grouping.member(group, position);
    Forest forest = forest_of(schedule, chips);
    if (collective == Collective::all_to_all && groups.span_domains)
      program.scale_out_peers = std::max(program.scale_out_peers, most_distant_peers(forest, groups.domain_chips));
    const Part part{size, schedule.all_pieces()};
    program.add(stage_of(std::move(forest), schedule.longest_path(), program.add(part), part.size_of(1), packet,
                         library.chunk));
  }
  add_call_costs(collective, protocol, groups, library, size, program);
  const double seconds_per_byte = joint.busiest * by_group.front().pieces / 1e9;
  for (Stage& stage : program.stages) {
    stage.costs.send_rate = synthesized_send_rate(library, protocol, groups);
    stage.round_interval = Time::from_seconds(std::min(seconds_per_byte * stage.message.real(), 3600.0));
  }
  return program;
}

}  // namespace podsim
