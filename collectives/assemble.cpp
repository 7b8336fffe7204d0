#include "collectives/assemble.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "collectives/channels.h"

namespace podsim {
namespace {

/// Adds the program of one group for all the `groups` of its layout. They share each stage, which lists the teams of
/// one group after those of another.
void add_for_each_group(Program of_one, const Grouping& grouping, const std::vector<std::uint32_t>& groups,
                        Program& program) {
  const auto shared_groups = std::make_shared<const std::vector<std::uint32_t>>(groups);
  const auto first_stage = static_cast<StageId>(program.stages.size());
  const auto first_part = static_cast<std::uint32_t>(program.parts.size());
  program.parts.insert(program.parts.end(), of_one.parts.begin(), of_one.parts.end());
  program.scale_out_peers = std::max(program.scale_out_peers, of_one.scale_out_peers);
  for (Stage& stage : of_one.stages) {
    stage.members = [=, teams = stage.teams, positions = stage.members](std::uint32_t team) {
      std::vector<Chip> members = positions(team % teams);
      for (Chip& member : members) {
        member = (member & switch_above) | grouping.member((*shared_groups)[team / teams], member & ~switch_above);
      }
      return members;
    };
    stage.payload = [=, teams = stage.teams, payload_of = stage.payload](Send send) {
      send.team %= teams;
      send.from = grouping.position_of(send.from & ~switch_above);
      Payload payload = payload_of(send);
      payload.part += first_part;
      return payload;
    };
    stage.teams *= static_cast<std::uint32_t>(groups.size());
    stage.same_from_every_chip = false;
    for (StageId& earlier : stage.after) earlier += first_stage;
    program.add(std::move(stage));
  }
}

}  // namespace

void add_costs(ProtocolId id, const LibraryParameters& library, Bytes copied, Tier widest, Program& program) {
  const Protocol protocol = id ? library.protocols.at(*id).value() : Protocol{};
  Time launch = library.launch_latency + protocol.launch_latency;
  if (library.copy_rate.bytes_per_second > 0)
    launch = launch + Time::from_seconds(library.copy_rate.seconds_for(copied));
  if (widest == Tier::scale_out) launch = launch + protocol.network_launch_latency;
  Costs costs{.send_rate = protocol.send_rate[index_of(widest)], .sum_rate = library.in_switch_rate};
  for (std::size_t tier = 0; tier < tiers; ++tier) {
    costs.step_latency[tier] = library.step_latency + protocol.step_latency[tier];
  }
  Time& network_step = costs.step_latency[index_of(Tier::scale_out)];
  network_step = network_step + library.network_latency * (id ? protocol_kinds.at(*id).network_trips : 1);

  // With channels, the proxy works through an all-to-all's peers while the first message is on its way.
  const Time for_peers = library.peer_latency * program.scale_out_peers;
  const Time hidden = library.channels > 0 ? std::min(for_peers, network_step) : Time{};
  launch = launch + Time{for_peers.picoseconds - hidden.picoseconds};

  for (Stage& stage : program.stages) {
    costs.connection_rate = stage.costs.connection_rate;
    stage.costs = costs;
    if (stage.after.empty()) stage.wait = launch;
    stage.message = with_flags(stage.message, id);
  }
}

Bytes with_flags(Bytes payload, ProtocolId protocol) {
  if (!protocol) return payload;
  return {static_cast<std::uint64_t>(std::ceil(payload.real() / protocol_kinds.at(*protocol).payload_share))};
}

Groups::Groups(const Blueprint& blueprint, Grouping all)
    : grouping(std::move(all)), by_layout(lay_out_groups(blueprint, grouping)), domain_chips(blueprint.domain_chips) {
  for (std::uint32_t group = 0; group < grouping.count() && blueprint.domains() > 1; ++group) {
    const std::uint32_t domain = grouping.member(group, 0) / blueprint.domain_chips;
    for (std::uint32_t position = 1; position < grouping.size && !span_domains; ++position) {
      span_domains = grouping.member(group, position) / blueprint.domain_chips != domain;
    }
  }
}

void Groups::split_by_group() {
  apart = true;
  for (const GroupsOfLayout& like : std::exchange(by_layout, {})) {
    for (const std::uint32_t group : like.groups) by_layout.push_back({like.layout, {group}});
  }
}

bool keeps_rank_order(const Algorithm& algorithm, const LibraryParameters& library) {
  return algorithm.collective == Collective::send_recv || is_expert_exchange(algorithm.collective) ||
         (library.one_ring && algorithm.name == "ring");
}

std::string_view why_unsupported(const Algorithm& algorithm, const Groups& groups) {
  for (const GroupsOfLayout& like : groups.by_layout) {
    const std::string_view reason =
        algorithm.unsupported_reason == nullptr ? "" : algorithm.unsupported_reason(like.layout);
    if (!reason.empty()) return reason;
  }
  return "";
}

std::vector<ProtocolId> protocols_for(const Algorithm& algorithm, const LibraryParameters& library,
                                      const Groups& groups, Bytes size) {
  if (is_expert_exchange(algorithm.collective)) return {ProtocolId{}};
  const auto those_of = [&](ProtocolFamily family) {
    std::vector<ProtocolId> found;
    for (std::size_t id = 0; id < protocol_kinds.size(); ++id) {
      if (library.protocols.at(id) && protocol_kinds.at(id).family == family) found.emplace_back(id);
    }
    return found;
  };
  std::vector<ProtocolId> found = those_of(algorithm.family);
  const std::uint64_t message =
      moves_whole_buffer(algorithm.collective) ? size.count : size.count / groups.grouping.size;
  if (found.empty()) {
    found = those_of(ProtocolFamily::chained);
  } else if (algorithm.family == ProtocolFamily::point_to_point && library.protocols.front()) {
    const std::uint64_t limit = library.p2p_ll_limit.count;
    if (library.channels == 0 && (groups.span_domains || message <= limit)) found.emplace_back(0);
    // NCCL's rule is a limit for each channel, and no LL over the network.
    if (library.channels > 0 && !groups.span_domains &&
        message <= limit * peer_channels_in_domain(groups.grouping.size, {message}))
      found.emplace_back(0);
  }
  if (found.empty()) found.emplace_back();
  if (algorithm.simple_only) return {found.back()};
  return found;
}

void add_call_costs(Collective collective, ProtocolId protocol, const Groups& groups, const LibraryParameters& library,
                    Bytes size, Program& program) {
  // With channels, an all-to-all's own piece is one more send, which runs beside the others.
  const bool copies_first =
      !moves_whole_buffer(collective) && (library.channels == 0 || collective != Collective::all_to_all);
  add_costs(protocol, library, {copies_first ? size.count / groups.grouping.size : 0},
            groups.span_domains ? Tier::scale_out : Tier::scale_up, program);
  for (Stage& stage : program.stages) {
    if (stage.name.empty()) stage.name = name_of(collective);
  }
}

Program build_program(const Choice& choice, const Groups& groups, const LibraryParameters& library, Bytes size) {
  Program program;
  const Grouping& grouping = groups.grouping;
  if (grouping.size < 2 || size.count == 0) return program;
  for (const GroupsOfLayout& like : groups.by_layout) {
    Program of_one =
        choice.algorithm->build({choice.algorithm->collective, like.layout, library, size, choice.protocol});
    if (grouping.count() == 1 && !grouping.rank_map) {
      program = std::move(of_one);
    } else {
      add_for_each_group(std::move(of_one), grouping, like.groups, program);
    }
  }
  add_call_costs(choice.algorithm->collective, choice.protocol, groups, library, size, program);
  return program;
}

}  // namespace podsim
