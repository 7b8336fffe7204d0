// All-gather and reduce-scatter in the switches of one domain (NVLS). Each chip owns one piece of the buffer. In an
// all-gather it sends that piece once, and the switch multicasts it to every chip, the owner included. In a
// reduce-scatter every chip sends the piece, the owner included, and the switch sends the sum to the owner. A chip's
// links thus carry S one way and S / n the other.
#include "collectives/algorithms.h"
#include "collectives/pipelines.h"

namespace podsim {
namespace {

/// Each chip's piece has a pipeline through every chip, so the cost grows with the square of this number.
constexpr std::uint32_t most_piece_owners = 1024;

/// A piece's pipeline has a position for each chip, with the owner last; then the switch; and then the owner again. A
/// last position has no edges, and holds the group's first chip, by which all its sums share one rate.
std::vector<Chip> piece_members(std::uint32_t chips, Chip owner) {
  std::vector<Chip> members(chips + 3, owner);
  for (std::uint32_t position = 0; position < chips; ++position) members[position] = (owner + 1 + position) % chips;
  members[chips] |= switch_above;
  members.back() = 0;
  return members;
}

std::vector<PipelineEdge> piece_edges(std::uint32_t chips, Collective collective) {
  const std::uint32_t at_switch = chips;
  const std::uint32_t at_owner = chips + 1;
  std::vector<PipelineEdge> edges;
  edges.reserve(chips + 1);
  if (collective == Collective::all_gather) {
    edges.push_back({at_owner, at_switch, false});
    for (std::uint32_t position = 0; position < chips; ++position) edges.push_back({at_switch, position, false});
  } else {
    for (std::uint32_t position = 0; position < chips; ++position) edges.push_back({position, at_switch, true});
    edges.push_back({at_switch, at_owner, false, true, chips + 2});
  }
  return edges;
}

Program build_in_switch_phase(const Request& request) {
  const std::uint32_t chips = request.layout.chips;
  Program program;
  add_pipeline({chips, chips + 3, piece_edges(chips, request.collective),
                [chips](std::uint32_t owner) { return piece_members(chips, owner); }},
               {ceil_div<std::uint64_t>(request.size.count, chips)}, request.library.chunk, program);
  for (std::uint32_t owner = 0; owner < chips; ++owner) {
    program.parts[owner].owners = [owner] { return std::vector<std::uint32_t>{owner}; };
  }
  return program;
}

std::string_view why_no_in_switch_phase(const GroupLayout& layout) {
  if (!layout.switches_reduce || layout.domains() > 1) {
    return "it needs all of a group's ranks in one domain, with switches that add (scale_up.switches_reduce)";
  }
  return layout.chips > most_piece_owners ? "it takes domains of up to 1,024 ranks" : "";
}

}  // namespace

std::vector<Algorithm> in_switch_phase_algorithms() {
  const auto entry = [](Collective collective) {
    return Algorithm{.name = "in-switch",
                     .collective = collective,
                     .build = build_in_switch_phase,
                     .unsupported_reason = why_no_in_switch_phase,
                     .family = ProtocolFamily::in_switch,
                     .offered_by_plain_name = false};
  };
  return {entry(Collective::all_gather), entry(Collective::reduce_scatter)};
}

}  // namespace podsim
