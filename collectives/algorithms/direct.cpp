// Every rank sends straight to whoever needs its data, in one round; an all-reduce takes two.
#include <algorithm>

#include "collectives/algorithms.h"
#include "collectives/channels.h"
#include "collectives/phases.h"
#include "collectives/pipelines.h"

namespace podsim {
namespace {

/// An exchange among all members of the group. On a torus, peers are ordered by displacement, so that it can be folded.
Stage among_all(const GroupLayout& layout, Phase phase, const Part& part) {
  Stage stage = exchange_stage(phase, consecutive_teams(0, 1, layout.chips, 0, 1), part);
  if (layout.torus) {
    stage.peer = [torus = *layout.torus, domains = layout.domains()](std::uint32_t rank, std::uint32_t offset) {
      const std::uint32_t chips = torus.chips();
      return (rank / chips + offset / chips) % domains * chips +
             torus.shift(rank % chips, torus.position(offset % chips));
    };
    stage.same_from_every_chip = layout.domains() == 1;
  }
  return stage;
}

Program build_direct(const Request& request) {
  const GroupLayout& layout = request.layout;
  const Part part{request.size, layout.chips};
  Program program;
  program.add(part);
  // The pieces of an all-to-all move as in a reduce-scatter; they are only kept apart instead of added.
  const bool gathers = request.collective == Collective::all_gather;
  program.add(among_all(layout, gathers ? Phase::all_gather : Phase::reduce_scatter, part));
  if (request.collective == Collective::all_reduce) {
    program.add(among_all(layout, Phase::all_gather, part));
    program.stages.back().after = {0};
  }
  if (request.collective == Collective::all_to_all) {
    Stage& stage = program.stages.front();
    stage.name = "all-to-all";
    stage.costs.connection_rate = peer_rates(request, stage.message);
  }
  program.scale_out_peers = layout.chips - layout.domain_chips;
  return program;
}

Program build_direct_broadcast(const Request& request) {
  const GroupLayout& layout = request.layout;
  Pipeline star{1, layout.chips, {}, consecutive_teams(0, 1, layout.chips, 0, 1).members};
  for (Chip chip = 0; chip < layout.chips; ++chip) {
    if (chip != layout.root) star.edges.push_back({layout.root, chip, false});
  }
  Program program;
  add_pipeline(std::move(star), request.size, request.size, program);
  return program;
}

Program build_send_recv(const Request& request) {
  Program program;
  program.add(Part{request.size, 1});
  program.add(Stage{.team_size = request.layout.chips,
                    .message = request.size,
                    .costs = {.connection_rate = peer_rates(request, request.size)},
                    .members = consecutive_teams(0, 1, request.layout.chips, 0, 1).members,
                    .payload = [](const Send&) { return Payload{0, false, {0}}; }});
  return program;
}

}  // namespace

std::vector<Algorithm> direct_algorithms() {
  using enum Collective;
  return {{"direct", all_reduce, build_direct},
          {"direct", all_gather, build_direct},
          {"direct", reduce_scatter, build_direct},
          {"direct", broadcast, build_direct_broadcast},
          {"direct", all_to_all, build_direct, nullptr, ProtocolFamily::point_to_point},
          {"direct", send_recv, build_send_recv, nullptr, ProtocolFamily::point_to_point}};
}

}  // namespace podsim
