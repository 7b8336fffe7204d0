#include "engine/packet/host/endpoints.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/hash.h"
#include "engine/packet/transport/pacing.h"

namespace podsim {

Endpoints::Endpoints(const FabricTimeline& timeline, const Program& program, Nics& nics, std::uint64_t seed,
                     std::uint32_t train)
    : timeline_(timeline),
      fabric_(timeline.at(0)),
      program_(program),
      nics_(nics),
      seed_(seed),
      table_(timeline, program, nics, train),
      endpoints_(table_.endpoints()),
      tasks_(table_.tasks()),
      uses_switches_(
          std::ranges::any_of(endpoints_, [&](const Endpoint& endpoint) { return endpoint.chip >= fabric_.chips(); })),
      next_send_slots_(fabric_.nodes() + fabric_.chips()) {}

/// Schedules the release of that many rounds, one step latency from now.
void Endpoints::schedule_rounds(EndpointId id, std::uint32_t rounds, Picoseconds now, LocalEvents& scheduled) const {
  scheduled.insert(scheduled.end(), rounds, {now + endpoints_[id].step_latency, LocalEventKind::round_ready, id});
}

/// Lets each outgoing edge of a pipeline position send that many more rounds.
void Endpoints::pass_on(EndpointId id, std::uint32_t rounds, Picoseconds now, LocalEvents& scheduled) const {
  const Endpoint& endpoint = endpoints_[id];
  const PipelineGraph* pipeline = table_.pipeline_of(endpoint);
  if (pipeline == nullptr) return;
  const EndpointId first_sender = endpoint.first_of_team + program_.stages[endpoint.stage].team_size;
  for (std::uint32_t edge = pipeline->first_edge[endpoint.position]; edge < pipeline->first_edge[endpoint.position + 1];
       ++edge) {
    schedule_rounds(first_sender + edge, rounds, now, scheduled);
  }
}

void Endpoints::start(TaskId task, Picoseconds now, LocalEvents& scheduled) {
  for (const EndpointId id : table_.endpoints_of(task)) {
    const Endpoint& endpoint = endpoints_[id];
    // Each round that arrived before the start allows a send at once.
    if (endpoint.role == Role::both)
      schedule_rounds(id, std::min(endpoint.rounds_received + 1, endpoint.rounds), now, scheduled);
    if (endpoint.role == Role::receives) pass_on(id, endpoint.rounds_received, now, scheduled);
    const PipelineGraph* pipeline = table_.pipeline_of(endpoint);
    if (endpoint.role == Role::sends && (pipeline == nullptr || pipeline->inputs[endpoint.position].empty()))
      schedule_rounds(id, 1, now, scheduled);
  }
  tasks_.start(task, now, scheduled);
}

void Endpoints::release_round(EndpointId id, Picoseconds now, LocalEvents& scheduled) {
  Endpoint& endpoint = endpoints_[id];
  const PipelineGraph* pipeline = table_.pipeline_of(endpoint);
  endpoint.rounds_released = std::min(endpoint.rounds_released + 1, endpoint.rounds);
  if (pipeline == nullptr || !pipeline->inputs[endpoint.position].empty()) return;
  const Stage& stage = program_.stages[endpoint.stage];
  const Picoseconds interval = stage.round_interval.picoseconds;
  if (interval == 0) endpoint.rounds_released = endpoint.rounds;
  if (endpoint.rounds_released == endpoint.rounds) return;
  // Each source's second round comes early by a share of its own, so that the sources do not all send together.
  const auto early =
      static_cast<Picoseconds>(endpoint.rounds_released == 1 ? mix(id) % static_cast<std::uint64_t>(interval) : 0);
  scheduled.push_back({now + interval - early, LocalEventKind::round_ready, id});
}

/// Called when an edge has made a round. If it is the last of its position's edges to do so, the round's buffer is
/// free, and each incoming edge earns a chunk credit.
void Endpoints::note_passed_on(EndpointId edge, std::vector<EndpointId>& credited_edges) {
  const Endpoint& endpoint = endpoints_[edge];
  const PipelineGraph* pipeline = table_.pipeline_of(endpoint);
  if (pipeline == nullptr || pipeline->inputs[endpoint.position].empty()) return;
  const EndpointId first_sender = endpoint.first_of_team + program_.stages[endpoint.stage].team_size;
  Endpoint& position = endpoints_[endpoint.first_of_team + endpoint.position];
  for (std::uint32_t other = pipeline->first_edge[endpoint.position + 1];
       other-- > pipeline->first_edge[endpoint.position];) {
    if (endpoints_[first_sender + other].rounds_made == position.rounds_passed_on) return;
  }
  ++position.rounds_passed_on;
  for (const std::uint32_t input : pipeline->inputs[endpoint.position]) credited_edges.push_back(first_sender + input);
}

/// Moves an endpoint on to its next peer, packet and round. A message has fewer packets on the tier with the larger
/// packets, so peers on that tier are skipped once they have had all of theirs.
void Endpoints::advance(EndpointId id) {
  Endpoint& endpoint = endpoints_[id];
  const std::uint32_t peers = table_.peers(endpoint);
  const auto counts = std::minmax(endpoint.message[0].count, endpoint.message[1].count);
  do {
    if (++endpoint.peers_done == peers) {
      endpoint.peers_done = 0;
      endpoint.peers_served = {};
      if (++endpoint.packet == counts.second) {
        endpoint.packet = 0;
        ++endpoint.rounds_made;
      }
    }
    if (peers > 1) endpoint.peer = table_.peer_at(endpoint, endpoint.peers_done);
  } while (counts.first > 0 &&
           endpoint.packet >=
               endpoint.message[index_of(fabric_.tier_between(endpoint.chip, table_.member(endpoint, endpoint.peer)))]
                   .count);
}

/// Reserves the next slot of one of `next_send_slots_` for sending `bytes` at `rate`. Returns when the slot begins.
Picoseconds Endpoints::book_send_slot(std::size_t sender, Bandwidth rate, std::uint32_t bytes, Picoseconds now) {
  const Picoseconds send_slot = std::max(now, next_send_slots_[sender]);
  next_send_slots_[sender] =
      send_slot + static_cast<Picoseconds>(std::ceil(std::min(rate.seconds_for({bytes}), 3600.0) * 1e12));
  return send_slot;
}

/// Whether a rate limit holds the endpoint's next packet back: a chip's send rate, or a switch's rate of sums. If so, a
/// slot is booked and an event is scheduled for it.
bool Endpoints::awaits_send_slot(EndpointId id, std::uint32_t bytes, Picoseconds now, LocalEvents& scheduled) {
  Endpoint& endpoint = endpoints_[id];
  const Stage& stage = program_.stages[endpoint.stage];
  Bandwidth rate = stage.costs.send_rate;
  std::size_t sender = endpoint.chip;
  if (endpoint.chip >= fabric_.chips()) {
    const PipelineEdge& edge = table_.pipeline_of(endpoint)->edges[id - endpoint.first_of_team - stage.team_size];
    rate = edge.carries_sum ? stage.costs.sum_rate : Bandwidth{};
    sender = fabric_.nodes() + table_.member(endpoint, edge.first_summand);
  }
  if (rate.bytes_per_second == 0) return false;
  if (endpoint.send_slot < 0) {
    endpoint.send_slot = book_send_slot(sender, rate, bytes, now);
    if (endpoint.send_slot > now) scheduled.push_back({endpoint.send_slot, LocalEventKind::send_slot, id});
  }
  if (endpoint.send_slot > now) return true;
  endpoint.send_slot = -1;
  return false;
}

/// Whether the connection rate holds back the endpoint's next turn among its peers. If so, an event is scheduled for
/// it.
bool Endpoints::is_paced(EndpointId id, Picoseconds now, LocalEvents& scheduled) {
  Endpoint& endpoint = endpoints_[id];
  if (endpoint.paced_until <= now || endpoint.peers_done > 0) return false;
  if (std::exchange(endpoint.pacing_wake, endpoint.paced_until) != endpoint.paced_until)
    scheduled.push_back({endpoint.paced_until, LocalEventKind::send_slot, id});
  return true;
}

/// Charges one packet to each peer against the connection rate. A transport's connections are paced by their NIC
/// instead.
void Endpoints::pace(Endpoint& endpoint, Picoseconds now) const {
  const ConnectionRates& rates = program_.stages[endpoint.stage].costs.connection_rate;
  double seconds = 0;
  for (const Tier tier : {Tier::scale_up, Tier::scale_out}) {
    const Segmentation& message = endpoint.message[index_of(tier)];
    if (rates[index_of(tier)].bytes_per_second > 0 && endpoint.packet < message.count && !table_.uses_transport(tier))
      seconds = std::max(seconds, rates[index_of(tier)].seconds_for({message.payload(endpoint.packet)}));
  }
  if (seconds > 0) endpoint.paced_until = next_paced_send(endpoint.paced_until, now, seconds);
}

SendRequest Endpoints::next_packet(EndpointId id, Picoseconds now, LocalEvents& scheduled,
                                   std::vector<EndpointId>& credited_edges) {
  Endpoint& endpoint = endpoints_[id];
  const std::uint32_t round = endpoint.rounds_made;
  if (endpoint.queued == endpoint.max_queued || round == std::min(endpoint.rounds_released, endpoint.rounds_credited))
    return {};
  if (endpoint.posted > 0 && endpoint.packet == 0 && endpoint.peers_done == 0) return {};
  if (endpoint.cut_off_until > now || is_paced(id, now, scheduled)) return {};
  const Node to = table_.member(endpoint, endpoint.peer);
  const Tier tier = fabric_.tier_between(endpoint.chip, to);
  std::uint32_t& served = endpoint.peers_served[index_of(tier)];

  SendRequest request;
  if (table_.uses_transport(tier)) {
    request = {SendRequest::Kind::message, nics_.post(endpoint.first_connection + served, now, scheduled)};
    ++endpoint.posted;
  } else {
    const Segmentation& message = endpoint.message[index_of(tier)];
    const std::uint32_t bytes = message.payload(endpoint.packet);
    if (awaits_send_slot(id, bytes, now, scheduled)) return {};
    const std::uint64_t sequence = std::uint64_t{round} * message.count + endpoint.packet;
    // The offsets start an exchange's peers, and a chip's endpoints, on different paths.
    const std::uint64_t entropy = sequence + served + std::uint64_t{endpoint.index_at_chip} * message.count;
    request = {SendRequest::Kind::packet,
               0,
               {program_.stages[endpoint.stage].folded ? id : endpoint.first_of_team + endpoint.peer, round, bytes}};
    endpoint.cut_off_until = timeline_.route(tier, {endpoint.chip, to, sequence, entropy, seed_}, now, request.packet);
    if (endpoint.cut_off_until > now) {
      scheduled.push_back({endpoint.cut_off_until, LocalEventKind::send_slot, id});
      return {};
    }
    request.link = timeline_.forward(endpoint.chip, request.packet);
    ++endpoint.queued;
  }
  ++served;
  if (endpoint.peers_done == 0) pace(endpoint, now);
  advance(id);
  if (endpoint.rounds_made == round) return request;
  if (endpoint.role == Role::sends) endpoint.round_ended_at = now + skipped_in_messages_;
  note_passed_on(id, credited_edges);
  return request;
}

void Endpoints::sent(EndpointId id, Picoseconds now, LocalEvents& scheduled) {
  --endpoints_[id].queued;
  end_if_done(endpoints_[id], now, scheduled);
}

/// A NIC books its slot after it has sent the packet, so that the wait overlaps the packet's time on the link.
void Endpoints::sent_by_nic(const Nics::Sent& sent, Picoseconds now, LocalEvents& scheduled) {
  Endpoint& endpoint = endpoints_[sent.endpoint];
  if (sent.rate_limited) {
    book_send_slot(endpoint.chip, program_.stages[endpoint.stage].costs.send_rate, sent.packet.bytes, now);
    nics_.hold_until(endpoint.chip, next_send_slots_[endpoint.chip]);
  }
  if (!sent.last) return;
  --endpoint.posted;
  end_if_done(endpoint, now, scheduled);
}

void Endpoints::receive(EndpointId id, std::uint32_t round, std::uint64_t bytes, Picoseconds now,
                        LocalEvents& scheduled) {
  Endpoint& endpoint = endpoints_[id];
  endpoint.reassembly.add(round - endpoint.rounds_received, bytes);
  while (endpoint.reassembly.take_round(endpoint.round_bytes)) {
    ++endpoint.rounds_received;
    endpoint.round_ended_at = now + skipped_in_messages_;
    const bool started = tasks_.has_started(endpoint.task);
    if (started && endpoint.role == Role::receives) pass_on(id, 1, now, scheduled);
    if (started && endpoint.role == Role::both && endpoint.rounds_received < endpoint.rounds)
      schedule_rounds(id, 1, now, scheduled);
    end_if_done(endpoint, now, scheduled);
  }
}

void Endpoints::end_if_done(Endpoint& endpoint, Picoseconds now, LocalEvents& scheduled) {
  if (endpoint.queued > 0 || endpoint.posted > 0) return;
  if (std::min(endpoint.rounds_received, endpoint.rounds_made) < endpoint.rounds) return;
  endpoint.done = true;
  tasks_.end_endpoint(endpoint.task, now, scheduled);
}

std::vector<TransportUse> Endpoints::transport_use() const {
  std::vector<TransportUse> uses(program_.stages.size(), TransportUse::none);
  if (!table_.uses_transport(Tier::scale_out)) return uses;
  for (const Endpoint& endpoint : endpoints_) {
    if (endpoint.message[index_of(Tier::scale_out)].count == 0) continue;
    TransportUse& use = uses[endpoint.stage];
    use = std::max(use, endpoint.has_retransmitted ? TransportUse::retransmitted : TransportUse::sent);
  }
  return uses;
}

std::string Endpoints::describe_waiting() const {
  const auto stuck = std::ranges::find(endpoints_, false, &Endpoint::done);
  if (stuck == endpoints_.end()) return "";
  const Stage& stage = program_.stages[stuck->stage];
  const std::string chip = fabric_.node_name(stuck->chip);
  if (stage.pattern == Pattern::transfer) {
    return fmt::format("chip{} waits for a transfer from chip{}", table_.member(*stuck, 1), table_.member(*stuck, 0));
  }
  if (stuck->rounds_received == stuck->rounds) return fmt::format("{} cannot send in stage {}", chip, stuck->stage);
  if (stage.pattern != Pattern::ring) return fmt::format("{} waits for its peers in stage {}", chip, stuck->stage);
  return fmt::format("{} waits for round {} of stage {} from chip{}", chip, stuck->rounds_received, stuck->stage,
                     table_.member(*stuck, (stuck->position + stage.team_size - 1) % stage.team_size));
}

}  // namespace podsim
