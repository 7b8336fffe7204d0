// Many rings at once, each with an equal part of the buffer (see domain_paths.h). Every other domain is walked
// backwards, so a ring enters on the rail that it left by:
//
//     domain 0:  2 > 3 > 0 > 1        domain 2:  2 > 3 > ...
//                            |                   |
//     domain 1:              1 > 0 > 3 > 2 ------+
//
// A broadcast is pipelined along each ring from the root.
#include <algorithm>

#include "collectives/algorithms.h"
#include "collectives/channels.h"
#include "collectives/domain_paths.h"
#include "collectives/phases.h"
#include "collectives/pipelines.h"

namespace podsim {
namespace {

/// A ring is added only while its messages stay this large. Below that, latency sets the time whatever the count.
constexpr std::uint64_t smallest_message = 1024;

constexpr std::uint32_t most_rings = 512;

/// LL drops channels until each has its least share for every rank of the ring.
Channels ring_channels(const Request& request) {
  const bool is_ll = request.protocol == 0 && request.collective != Collective::broadcast;
  return Channels(request, is_ll ? request.layout.chips : 1);
}

Teams one_way_rings(const Request& request) {
  const GroupLayout& layout = request.layout;
  if (request.library.one_ring) return consecutive_teams(0, 1, layout.chips, 0, 1);
  const DomainPaths paths(layout, layout.domains() == 1 ? 1 : most_rings);
  const std::uint64_t pieces = request.collective == Collective::broadcast ? 1 : layout.chips;
  return {paths.count(ring_channels(request).paths(1, request.size.count / pieces / smallest_message)), layout.chips,
          [paths](std::uint32_t ring) { return paths.members(ring, true); },
          [](std::uint32_t ring) { return Blocks{ring, 0}; }};
}

/// If the library runs rings both ways, each is followed by its reverse.
Teams rings_for(const Request& request) {
  Teams rings = one_way_rings(request);
  if (!request.library.rings_both_ways || rings.size == 2) return rings;
  const auto members = [forwards = rings.members](std::uint32_t ring) {
    std::vector<Chip> chips = forwards(ring / 2);
    if (ring % 2 == 1) std::ranges::reverse(chips);
    return chips;
  };
  return {2 * rings.count, rings.size, members, [](std::uint32_t ring) { return Blocks{ring, 0}; }};
}

Program build_ring(const Request& request) {
  const Teams rings = rings_for(request);
  Program program;
  program.parts.assign(rings.count, {{ceil_div<std::uint64_t>(request.size.count, rings.count)}, rings.size});
  // The block at a place in the ring belongs to the member there.
  for (std::uint32_t ring = 0; ring < rings.count; ++ring) {
    program.parts[ring].owners = [members = rings.members, ring] { return members(ring); };
  }
  Stage stage = ring_stage(phase_of(request.collective), rings, program.parts.front());
  const Channels channels = ring_channels(request);
  stage.costs.connection_rate = channels.rates(rings.count);
  channels.limit_message_rate(stage);
  program.add(std::move(stage));
  return program;
}

Program build_ring_broadcast(const Request& request) {
  const Teams rings = rings_for(request);
  Pipeline chains{
      rings.count, rings.size, {}, [ring_of = rings.members, root = request.layout.root](std::uint32_t ring) {
        std::vector<Chip> members = ring_of(ring);
        std::ranges::rotate(members, std::ranges::find(members, root));
        return members;
      }};
  for (std::uint32_t position = 1; position < rings.size; ++position) {
    chains.edges.push_back({position - 1, position, false});
  }
  Program program;
  const Channels channels = ring_channels(request);
  const Bytes of_a_ring{ceil_div<std::uint64_t>(request.size.count, rings.count)};
  add_pipeline(std::move(chains), of_a_ring, channels.chunk(rings.count, of_a_ring), program);
  program.stages.back().costs.connection_rate = channels.rates(rings.count);
  return program;
}

}  // namespace

std::vector<Algorithm> ring_algorithms() {
  using enum Collective;
  return {{"ring", all_reduce, build_ring},
          {"ring", all_gather, build_ring},
          {"ring", reduce_scatter, build_ring},
          {"ring", broadcast, build_ring_broadcast}};
}

}  // namespace podsim
