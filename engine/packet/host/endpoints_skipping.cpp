// The part of Endpoints that fast-forwarding uses: sampling the progress of messages and rounds, and taking work out of
// what remains.
#include <algorithm>
#include <limits>

#include "engine/packet/host/endpoints.h"

namespace podsim {

MessageProgress Endpoints::progress_of(const Endpoint& endpoint, Picoseconds now) const {
  const std::uint32_t peers = table_.peers(endpoint);
  MessageProgress progress{
      .packets = (std::int64_t{endpoint.packet} - endpoint.packets_skipped) * peers + endpoint.peers_done,
      .message = endpoint.rounds_made * static_cast<std::uint32_t>(tiers),
      .peers = peers,
      .is_under_way = endpoint.queued > 0};
  if (endpoint.rounds_made >= std::min(endpoint.rounds_released, endpoint.rounds_credited)) return progress;
  std::uint32_t end = std::numeric_limits<std::uint32_t>::max();
  for (const Tier tier : {Tier::scale_up, Tier::scale_out}) {
    const Segmentation& message = endpoint.message[index_of(tier)];
    if (message.count == 0 || table_.uses_transport(tier)) continue;
    if (endpoint.packet >= message.count) {
      ++progress.message;  // the tier with the larger packets has had all of them
      continue;
    }
    progress.is_under_way = true;
    end = std::min(end, message.first_tail);
    progress.room = endpoint.cut_off_until < now && end > endpoint.packet + 2 ? end - endpoint.packet - 2 : 0;
  }
  return progress;
}

std::vector<MessageProgress> Endpoints::message_progress(Picoseconds now) const {
  std::vector<MessageProgress> all;
  all.reserve(senders());
  for (const Endpoint& endpoint : endpoints_) all.push_back(progress_of(endpoint, now));
  for (std::uint32_t qp = 0; qp < nics_.queue_pairs(); ++qp) {
    MessageProgress& progress = all.emplace_back(nics_.message_progress(qp));
    // A sprayed packet of the round before may still be on its way, even though the ACKs have counted enough.
    if (endpoints_[nics_.connection_of(qp).receiver].rounds_received < nics_.round_of(qp)) progress.room = 0;
  }
  return all;
}

void Endpoints::count_as_received(EndpointId id, std::uint32_t round, std::uint64_t bytes) {
  endpoints_[id].reassembly.add(round - endpoints_[id].rounds_received, bytes);
}

void Endpoints::skip_own_packets(EndpointId id, std::uint32_t packets) {
  Endpoint& endpoint = endpoints_[id];
  const std::uint32_t peers = table_.peers(endpoint);
  for (std::uint32_t step = 0; step < peers; ++step) {
    const std::uint32_t peer = peers == 1 ? endpoint.peer : table_.peer_at(endpoint, step);
    const Tier tier = fabric_.tier_between(endpoint.chip, table_.member(endpoint, peer));
    const Segmentation& message = endpoint.message[index_of(tier)];
    if (table_.uses_transport(tier) || endpoint.packet >= message.count) continue;
    count_as_received(program_.stages[endpoint.stage].folded ? id : endpoint.first_of_team + peer, endpoint.rounds_made,
                      std::uint64_t{packets} * message.size);
  }
  endpoint.packet += packets;
  endpoint.packets_skipped += packets;
}

void Endpoints::skip_packets(std::span<const std::uint32_t> packets, Picoseconds length) {
  for (EndpointId id = 0; id < endpoints_.size(); ++id) {
    if (packets[id] > 0) skip_own_packets(id, packets[id]);
  }
  for (std::uint32_t qp = 0; qp < nics_.queue_pairs(); ++qp) {
    const std::uint32_t count = packets[endpoints_.size() + qp];
    if (count == 0) continue;
    const Connection& connection = nics_.connection_of(qp);
    nics_.skip_packets(qp, count);
    count_as_received(connection.receiver, nics_.round_of(qp), std::uint64_t{count} * connection.message.size);
  }
  skipped_in_messages_ += length;
  tasks_.skip_time(length);
}

std::span<Endpoint> Endpoints::team_from(EndpointId first) const {
  const std::span rest = std::span(endpoints_).subspan(first);
  return {rest.begin(), std::ranges::upper_bound(rest, first, {}, &Endpoint::first_of_team)};
}

bool Endpoints::has_like_rounds() const {
  if (!fabric_.is_static() || endpoints_.empty()) return false;
  const Stage& first = program_.stages[endpoints_.front().stage];
  return std::ranges::all_of(program_.stages, [&](const Stage& stage) {
    return stage.pattern == Pattern::delay || (stage.rounds == first.rounds && stage.message == first.message &&
                                               stage.after == first.after && stage.wait == first.wait);
  });
}

std::optional<double> Endpoints::round_scale() const {
  if (!has_like_rounds()) return std::nullopt;
  double left = 0;
  for (const Endpoint& endpoint : endpoints_) left += endpoint.rounds;
  return program_.stages[endpoints_.front().stage].rounds * static_cast<double>(endpoints_.size()) / left;
}

/// Whether a pipeline position passes on rounds that all come from within its domain.
bool Endpoints::is_buffered_in_domain(const Endpoint& receiver) const {
  const PipelineGraph* pipeline = table_.pipeline_of(receiver);
  if (pipeline == nullptr || pipeline->first_edge[receiver.position] == pipeline->first_edge[receiver.position + 1])
    return false;
  return std::ranges::all_of(pipeline->inputs[receiver.position], [&](std::uint32_t edge) {
    return fabric_.tier_between(table_.member(receiver, pipeline->edges[edge].from), receiver.chip) == Tier::scale_up;
  });
}

/// In a pipeline that crosses domains, the first steps within each domain run ahead into buffers of many chunks, for
/// much of the run. They are marked only where `round_scale` can correct their links' counts.
std::vector<TeamProgress> Endpoints::team_progress() const {
  const bool like_rounds = has_like_rounds();
  const auto crosses_domains = [](const Endpoint& one) { return one.message[index_of(Tier::scale_out)].count > 0; };
  const auto has_begun = [&](const Endpoint& one) {
    return one.role != Role::receives && tasks_.has_started(one.task);
  };
  std::vector<TeamProgress> teams;
  std::span<const Endpoint> members;
  for (EndpointId first = 0; first < endpoints_.size(); first += static_cast<EndpointId>(members.size())) {
    members = team_from(first);
    if (std::ranges::all_of(members, &Endpoint::done) || std::ranges::none_of(members, has_begun)) continue;
    TeamProgress& team = teams.emplace_back(TeamProgress{.first = first});
    const bool may_run_ahead = like_rounds && std::ranges::any_of(members, crosses_domains);
    std::uint32_t begun = 0;
    for (const Endpoint& endpoint : members) {
      if (endpoint.role != Role::receives) begun = std::max(begun, endpoint.rounds_made + 1);
      if (endpoint.role == Role::sends)
        team.endpoints.push_back(
            {endpoint.round_ended_at, endpoint.rounds_made, may_run_ahead && !crosses_domains(endpoint)});
      if (endpoint.round_bytes > 0)
        team.endpoints.push_back(
            {endpoint.round_ended_at, endpoint.rounds_received, may_run_ahead && is_buffered_in_domain(endpoint)});
    }
    team.room = members.front().rounds - std::min(members.front().rounds, begun + 1);
  }
  return teams;
}

void Endpoints::skip_rounds(std::span<const TeamProgress> teams, std::span<const std::uint32_t> rounds,
                            Picoseconds length) {
  for (std::size_t index = 0; index < teams.size(); ++index) {
    for (Endpoint& endpoint : team_from(teams[index].first)) {
      endpoint.rounds -= rounds[index];
      // An endpoint that only sends, or only receives, counts all rounds of the other kind as done.
      for (std::uint32_t* count : {&endpoint.rounds_released, &endpoint.rounds_made, &endpoint.rounds_received})
        *count = std::min(*count, endpoint.rounds);
      // A stage of several rounds has one peer for each sender.
      if (table_.uses_transport(Tier::scale_out) && endpoint.message[index_of(Tier::scale_out)].count > 0)
        nics_.skip_rounds(endpoint.first_connection, rounds[index]);
    }
  }
  tasks_.skip_time(length);
}

}  // namespace podsim
