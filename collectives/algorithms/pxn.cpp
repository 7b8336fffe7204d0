// All-to-all relayed along rails (NCCL's PXN). A piece first crosses its own host to the chip on its destination's
// rail, which sends all its host's pieces for that destination as one message. A chip's rail is its position in its
// host, and a host is a whole domain unless library.pxn_chips says otherwise. A message for another host of the same
// domain stays on the scale-up network. Large buffers go in parts, so that the two steps overlap.
#include <algorithm>

#include "collectives/algorithms.h"
#include "collectives/phases.h"

namespace podsim {
namespace {

constexpr std::uint64_t most_parts = 32;
constexpr std::uint64_t smallest_pxn_part = 4 << 20;

/// The first step: inside each host, every piece moves to the chip on its destination's rail.
Stage to_the_rails(const GroupLayout& layout, std::uint32_t rails, std::uint32_t part) {
  const std::uint32_t hosts = layout.chips / rails;
  Stage stage{.name = "to the rails", .pattern = Pattern::exchange, .teams = hosts, .team_size = rails};
  stage.members = consecutive_teams(0, hosts, rails, part, 1).members;
  stage.payload = [=, ranks = layout.chips](const Send& send) {
    Payload payload{part, true};
    for (Chip destination = send.to_position; destination < ranks; destination += rails) {
      payload.chunks.push_back(destination);
    }
    return payload;
  };
  return stage;
}

/// The second step: the chips of each rail exchange what they have collected.
Stage along_the_rails(const GroupLayout& layout, std::uint32_t rails, std::uint32_t part) {
  Stage stage{
      .name = "along the rails", .pattern = Pattern::exchange, .teams = rails, .team_size = layout.chips / rails};
  stage.members = [rails, ranks = layout.chips](std::uint32_t rail) {
    std::vector<Chip> members;
    for (Chip chip = rail; chip < ranks; chip += rails) members.push_back(chip);
    return members;
  };
  stage.payload = [=](const Send& send) { return Payload{part, true, {send.to_position * rails + send.team}}; };
  return stage;
}

Program build_pxn(const Request& request) {
  const GroupLayout& layout = request.layout;
  const std::uint32_t host_chips = request.library.pxn_chips;
  const std::uint32_t rails = host_chips == 0 ? layout.domain_chips : layout.members_per_host(host_chips);
  const bool relays = rails > 1;  // a rank that is alone in its host sends everything itself, in one step
  const std::uint64_t parts =
      relays ? std::clamp<std::uint64_t>(request.size.count / smallest_pxn_part, 1, most_parts) : 1;
  const Part part{{ceil_div(request.size.count, parts)}, layout.chips};
  Program program;
  // In a host, NCCL's relay shares the NIC but does not merge messages, so a NIC still serves one for each distant
  // rank.
  program.scale_out_peers = host_chips == 0 ? layout.domains() - 1 : layout.chips - layout.domain_chips;
  std::vector<StageId> previous;
  while (program.parts.size() < parts) {
    const std::uint32_t id = program.add(part);
    if (relays) {
      Stage inside = to_the_rails(layout, rails, id);
      inside.message = part.size_of(layout.chips / rails);
      inside.after = previous;
      previous = {program.add(std::move(inside))};
    }
    Stage across = along_the_rails(layout, rails, id);
    across.message = part.size_of(rails);
    across.after = previous;
    program.add(std::move(across));
  }
  return program;
}

std::string_view why_no_pxn(const GroupLayout& layout) {
  const bool even = layout.domains() > 1 && layout.domain_chips > 1 && layout.chips % layout.domain_chips == 0;
  return even ? "" : "it needs several domains with the same number of ranks, two or more";
}

}  // namespace

std::vector<Algorithm> pxn_algorithms() {
  return {{"pxn", Collective::all_to_all, build_pxn, why_no_pxn, ProtocolFamily::point_to_point}};
}

}  // namespace podsim
