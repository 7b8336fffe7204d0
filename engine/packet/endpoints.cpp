#include "engine/packet/endpoints.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace podsim {

Endpoints::Endpoints(const Timeline& timeline, const Program& program, Nics& nics, std::uint64_t seed)
    : timeline_(timeline),
      fabric_(timeline.at(0)),
      program_(program),
      nics_(nics),
      seed_(seed),
      plan_(timeline, program, nics),
      seats_(plan_.seats()),
      duties_(plan_.duties()),
      uses_switches_(std::ranges::any_of(seats_, [&](const Seat& seat) { return seat.chip >= fabric_.chips(); })),
      next_turns_(fabric_.nodes()) {}

void Endpoints::let_send(SeatId id, std::uint32_t rounds, Picoseconds now, Reminders& reminders) const {
  reminders.insert(reminders.end(), rounds, {now + seats_[id].step_latency, News::round, id});
}

/// Lets each edge of a pipeline's position send that many more rounds.
void Endpoints::pass_on(SeatId id, std::uint32_t rounds, Picoseconds now, Reminders& reminders) const {
  const Seat& seat = seats_[id];
  const RelayPlan* plan = plan_.edges(seat);
  if (plan == nullptr) return;
  const SeatId first_relay = seat.first_of_team + program_.stages[seat.stage].team_size;
  for (std::uint32_t edge = plan->first_relay[seat.position]; edge < plan->first_relay[seat.position + 1]; ++edge) {
    let_send(first_relay + edge, rounds, now, reminders);
  }
}

void Endpoints::start(DutyId duty, Picoseconds now, Reminders& reminders) {
  for (const SeatId id : plan_.seats_of(duty)) {
    const Seat& seat = seats_[id];
    // Rounds that came in before the start are answered at once.
    if (seat.role == Role::both)
      let_send(id, std::min(seat.rounds_received + 1, program_.stages[seat.stage].rounds), now, reminders);
    if (seat.role == Role::receives) pass_on(id, seat.rounds_received, now, reminders);
    const RelayPlan* plan = plan_.edges(seat);
    if (seat.role == Role::sends && (plan == nullptr || plan->inputs[seat.position].empty()))
      let_send(id, 1, now, reminders);
  }
  duties_.start(duty, now, reminders);
}

void Endpoints::release(SeatId id) {
  Seat& seat = seats_[id];
  const RelayPlan* plan = plan_.edges(seat);
  seat.rounds_released +=
      plan != nullptr && plan->inputs[seat.position].empty() ? program_.stages[seat.stage].rounds : 1;
}

/// A round leaves a position when the last of its edges has made it.
void Endpoints::note_passed_on(SeatId edge, std::vector<SeatId>& given_room) {
  const Seat& seat = seats_[edge];
  const RelayPlan* plan = plan_.edges(seat);
  if (plan == nullptr || plan->inputs[seat.position].empty()) return;
  const SeatId first_relay = seat.first_of_team + program_.stages[seat.stage].team_size;
  Seat& position = seats_[seat.first_of_team + seat.position];
  for (std::uint32_t other = plan->first_relay[seat.position + 1]; other-- > plan->first_relay[seat.position];) {
    if (seats_[first_relay + other].rounds_made == position.rounds_passed_on) return;
  }
  ++position.rounds_passed_on;
  for (const std::uint32_t input : plan->inputs[seat.position]) given_room.push_back(first_relay + input);
}

/// On to the next packet. A message needs fewer on the network whose packets are larger, so it passes over the rest.
void Endpoints::advance(SeatId id) {
  Seat& seat = seats_[id];
  const std::uint32_t peers = plan_.peers(seat);
  const auto counts = std::minmax(seat.message[0].count, seat.message[1].count);
  do {
    if (++seat.peer_step == peers) {
      seat.peer_step = 0;
      seat.peers_served = {};
      if (++seat.packet == counts.second) {
        seat.packet = 0;
        ++seat.rounds_made;
      }
    }
    if (peers > 1) seat.peer = plan_.peer_at(seat, seat.peer_step);
  } while (counts.first > 0 &&
           seat.packet >= seat.message[index_of(fabric_.tier_between(seat.chip, plan_.member(seat, seat.peer)))].count);
}

/// Returns when the turn begins.
Picoseconds Endpoints::book_turn(const Seat& seat, Bandwidth rate, std::uint32_t bytes, Picoseconds now) {
  const Picoseconds turn = std::max(now, next_turns_[seat.chip]);
  next_turns_[seat.chip] =
      turn + static_cast<Picoseconds>(std::ceil(std::min(rate.seconds_for({bytes}), 3600.0) * 1e12));
  return turn;
}

bool Endpoints::awaits_turn(SeatId id, std::uint32_t bytes, Picoseconds now, Reminders& reminders) {
  Seat& seat = seats_[id];
  const Stage& stage = program_.stages[seat.stage];
  Bandwidth rate = stage.costs.send_rate;
  if (seat.chip >= fabric_.chips()) {
    rate = plan_.edges(seat)->edges[id - seat.first_of_team - stage.team_size].carries_sum ? stage.costs.sum_rate
                                                                                           : Bandwidth{};
  }
  if (rate.bytes_per_second == 0) return false;
  if (seat.turn < 0) {
    seat.turn = book_turn(seat, rate, bytes, now);
    if (seat.turn > now) reminders.push_back({seat.turn, News::turn, id});
  }
  if (seat.turn > now) return true;
  seat.turn = -1;
  return false;
}

Offer Endpoints::next_packet(SeatId id, Picoseconds now, Reminders& reminders, std::vector<SeatId>& given_room) {
  Seat& seat = seats_[id];
  const std::uint32_t round = seat.rounds_made;
  if (seat.waiting == seat.window || round == std::min(seat.rounds_released, seat.rounds_with_room)) return {};
  if (seat.posted > 0 && seat.packet == 0 && seat.peer_step == 0) return {};
  const Node to = plan_.member(seat, seat.peer);
  const Tier tier = fabric_.tier_between(seat.chip, to);
  std::uint32_t& served = seat.peers_served[index_of(tier)];

  Offer offer;
  if (plan_.by_nic(tier)) {
    nics_.post(seat.first_connection + served);
    ++seat.posted;
    offer = {Offer::Kind::message, fabric_.links_from(seat.chip).back()};
  } else {
    const Packets& message = seat.message[index_of(tier)];
    const std::uint32_t bytes = message.payload(seat.packet);
    if (awaits_turn(id, bytes, now, reminders)) return {};
    const std::uint64_t sequence = std::uint64_t{round} * message.count + seat.packet;
    // An exchange staggers its peers, and a chip its connections.
    const std::uint64_t entropy = sequence + served + std::uint64_t{seat.at_chip} * message.count;
    offer = {Offer::Kind::packet,
             0,
             {program_.stages[seat.stage].folded ? id : seat.first_of_team + seat.peer, round, bytes}};
    timeline_.route(tier, {seat.chip, to, sequence, entropy, seed_}, now, offer.packet);
    offer.link = timeline_.forward(tier, seat.chip, offer.packet);
    ++seat.waiting;
  }
  ++served;
  advance(id);
  if (seat.rounds_made > round) note_passed_on(id, given_room);
  return offer;
}

void Endpoints::sent(SeatId id, Picoseconds now, Reminders& reminders) {
  --seats_[id].waiting;
  end_if_done(seats_[id], now, reminders);
}

/// A NIC pays for its turn at the send rate afterwards, so that waiting for it overlaps the packet's time on the link.
void Endpoints::sent_by_nic(const Nics::Sent& sent, Picoseconds now, Reminders& reminders) {
  Seat& seat = seats_[sent.seat];
  if (sent.metered) {
    book_turn(seat, program_.stages[seat.stage].costs.send_rate, sent.packet.bytes, now);
    nics_.hold_until(seat.chip, next_turns_[seat.chip]);
  }
  if (!sent.last) return;
  --seat.posted;
  end_if_done(seat, now, reminders);
}

void Endpoints::receive(SeatId id, std::uint32_t round, std::uint64_t bytes, Picoseconds now, Reminders& reminders) {
  Seat& seat = seats_[id];
  seat.inbox.add(round - seat.rounds_received, bytes);
  while (seat.inbox.take_round(seat.round_bytes)) {
    ++seat.rounds_received;
    const bool started = duties_.has_started(seat.duty);
    if (started && seat.role == Role::receives) pass_on(id, 1, now, reminders);
    if (started && seat.role == Role::both && seat.rounds_received < program_.stages[seat.stage].rounds)
      let_send(id, 1, now, reminders);
    end_if_done(seat, now, reminders);
  }
}

void Endpoints::end_if_done(Seat& seat, Picoseconds now, Reminders& reminders) {
  if (seat.waiting > 0 || seat.posted > 0) return;
  if (std::min(seat.rounds_received, seat.rounds_made) < program_.stages[seat.stage].rounds) return;
  seat.done = true;
  duties_.end_task(seat.duty, now, reminders);
}

std::string Endpoints::describe_waiting() const {
  const auto stuck = std::ranges::find(seats_, false, &Seat::done);
  if (stuck == seats_.end()) return "";
  const Stage& stage = program_.stages[stuck->stage];
  const std::string chip = fabric_.node_name(stuck->chip);
  if (stage.pattern == Pattern::transfer) {
    return fmt::format("chip{} waits for a transfer from chip{}", plan_.member(*stuck, 1), plan_.member(*stuck, 0));
  }
  if (stuck->rounds_received == stage.rounds) return fmt::format("{} cannot send in stage {}", chip, stuck->stage);
  if (stage.pattern != Pattern::ring) return fmt::format("{} waits for its peers in stage {}", chip, stuck->stage);
  return fmt::format("{} waits for round {} of stage {} from chip{}", chip, stuck->rounds_received, stuck->stage,
                     plan_.member(*stuck, (stuck->position + stage.team_size - 1) % stage.team_size));
}

}  // namespace podsim
