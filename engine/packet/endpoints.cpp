#include "engine/packet/endpoints.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/error.h"
#include "engine/members.h"

namespace podsim {
namespace {

/// An exchange visits its peers in steps of about the golden ratio of their number, which mixes near and far ones and
/// all directions evenly over any stretch of time.
std::uint32_t golden_stride(std::uint32_t peers) {
  auto stride = static_cast<std::uint32_t>(peers / std::numbers::phi);
  while (std::gcd(stride, peers) != 1) ++stride;
  return stride;
}

/// A pipeline's chunks are cut into equal packets, or the short one of each would keep falling on the same paths.
std::uint32_t payload_of(const Stage& stage, const Cable& cable, std::uint64_t packets, std::uint64_t packet) {
  const std::uint64_t message = stage.message.count;
  if (stage.relays) return static_cast<std::uint32_t>((message + packet) / packets);
  return static_cast<std::uint32_t>(std::min(cable.packet.count, message - packet * cable.packet.count));
}

std::uint32_t hosts_of(const Fabric& fabric, const Program& program) {
  const auto uses_switches = [](const Stage& stage) {
    return stage.relays && std::ranges::max(stage.members(0)) >= switch_above;
  };
  return std::ranges::any_of(program.stages, uses_switches) ? fabric.nodes() : fabric.chips();
}

}  // namespace

Endpoints::Endpoints(const Fabric& fabric, const Program& program, std::uint64_t seed)
    : fabric_(fabric),
      program_(program),
      seed_(seed),
      successors_(program.successors()),
      plans_(program.stages.size()),
      chips_(hosts_of(fabric, program)),
      countdowns_(chips_.size() * program.stages.size()) {
  std::uint64_t seats = 0;
  for (const Stage& stage : program.stages) {
    seats += stage.teams * (stage.simulated_members() + (stage.relays ? stage.relays->size() : 0));
  }
  if (seats >> (Event::subject_bits - news_bits) != 0) {
    throw InputError("too many connections for the packet engine; use --engine flow");
  }
  seats_.reserve(seats);
  for (StageId id = 0; id < plans_.size(); ++id) add_stage(id);
}

void Endpoints::add_stage(StageId id) {
  const Stage& stage = program_.stages[id];
  Plan& plan = plans_[id];
  plan.first_seat = static_cast<SeatId>(seats_.size());
  plan.peers = stage.pattern == Pattern::exchange ? stage.team_size - 1 : 1;
  plan.stride = golden_stride(plan.peers);
  plan.packets = {packets_in(stage.message, fabric_.cable(Tier::scale_up)),
                  packets_in(stage.message, fabric_.cable(Tier::scale_out))};
  for (const LinkKind& kind : fabric_.kinds()) {
    plan.most_packets = std::max(plan.most_packets, plan.packets.at(index_of(kind.tier)));
  }
  if (stage.relays) {
    plan.relays = *stage.relays;
    std::ranges::stable_sort(plan.relays, {}, &Relay::from);
    plan.inputs.resize(stage.team_size);
    plan.first_relay.resize(stage.team_size + 1);
    for (const Relay& relay : plan.relays) {
      plan.inputs[relay.to].push_back(static_cast<std::uint32_t>(&relay - plan.relays.data()));
      ++plan.first_relay[relay.from + 1];
    }
    std::partial_sum(plan.first_relay.begin(), plan.first_relay.end(), plan.first_relay.begin());
  }
  for (Node host = 0; host < hosts(); ++host) {
    countdown(host, id).stages_before = static_cast<std::uint32_t>(stage.after.size());
  }
  for (std::uint32_t team = 0; team < stage.teams; ++team) add_team(id, nodes_of(fabric_, stage, team));
}

void Endpoints::add_team(StageId id, const std::vector<Node>& members) {
  const Stage& stage = program_.stages[id];
  Plan& plan = plans_[id];
  const auto first = static_cast<std::uint32_t>(plan.members.size());
  plan.members.insert(plan.members.end(), members.begin(), members.end());
  const auto ends = std::ranges::minmax(members);
  for (std::uint32_t position = 0; position < stage.simulated_members(); ++position) {
    Seat seat{members[position], id, first, position, stage.relays ? Role::position : Role::both};
    if (stage.relays) {
      seat.rounds_released = seat.rounds_made = stage.rounds;
      seat.done = plan.inputs[position].empty();
      add_seat(seat, std::nullopt);
    } else if (stage.pattern == Pattern::ring) {
      add_seat(seat, members[(position + 1) % stage.team_size]);
    } else {
      add_seat(seat, fabric_.tier_between(seat.chip, ends.min) == Tier::scale_out ? ends.min : ends.max);
    }
  }
  for (std::uint32_t number = 0; number < plan.relays.size(); ++number) {
    Seat seat{members[plan.relays[number].from], id, first, number, Role::relay};
    seat.rounds_received = stage.rounds;
    const std::uint32_t to = plan.relays[number].to;
    if (plan.first_relay[to] != plan.first_relay[to + 1]) {
      seat.rounds_with_room = room_for(stage, seat.chip, members[to]);
    }
    add_seat(seat, members[to]);
  }
}

/// How many chunks a relay's receiver holds until it passes them on. That is enough for the whole rate over the longest
/// wait, yet keeps a pipeline's sources from running ahead and crowding the rest of it.
std::uint32_t Endpoints::room_for(const Stage& stage, Node from, Node to) const {
  constexpr double most_hops = 8;
  const Tier tier = fabric_.tier_between(from, to);
  double rate = 0;
  Time latency;
  for (const LinkKind& kind : fabric_.kinds()) {
    if (kind.tier == tier) rate = std::max(rate, kind.usable().bytes_per_second * fabric_.network(tier).stripes());
    latency = std::max(latency, kind.cable.latency);
  }
  const double in_flight = rate * (most_hops * latency.seconds() + std::ranges::max(program_.step_latency).seconds());
  const double packets = most_hops * fabric_.cable(tier).packet.real() * fabric_.network(tier).stripes();
  return 2 + static_cast<std::uint32_t>(std::min(std::ceil((in_flight + packets) / stage.message.real()), 1e9));
}

/// A round leaves a position when the last of its relays has made it.
void Endpoints::note_passed_on(SeatId relay, std::vector<SeatId>& given_room) {
  const Seat& seat = seats_[relay];
  const Plan& plan = plans_[seat.stage];
  const SeatId first_relay = relay - seat.position;
  const std::uint32_t from = plan.relays[seat.position].from;
  Seat& position = seats_[first_relay - program_.stages[seat.stage].team_size + from];
  if (plan.inputs[from].empty()) return;
  for (std::uint32_t other = plan.first_relay[from + 1]; other-- > plan.first_relay[from];) {
    if (seats_[first_relay + other].rounds_made == position.rounds_passed_on) return;
  }
  ++position.rounds_passed_on;
  for (const std::uint32_t input : plan.inputs[from]) given_room.push_back(first_relay + input);
}

void Endpoints::add_seat(Seat seat, std::optional<Node> farthest_peer) {
  ChipState& chip = chips_[seat.chip];
  if (farthest_peer) {
    const Tier tier = fabric_.tier_between(seat.chip, *farthest_peer);
    const Network& network = fabric_.network(tier);
    // Enough waiting packets that every link has one. Those that wait for a crowded detour must not use up the window.
    seat.window = program_.stages[seat.stage].pattern == Pattern::exchange
                      ? std::max(128 * network.lanes(), 2 * fabric_.ports(seat.chip))
                      : 2 * network.stripes() - 1;
    seat.at_chip = chip.senders++;
    if (seat.chip < fabric_.chips()) seat.step_latency = program_.step_latency[index_of(tier)].picoseconds;
  }
  if (!seat.done) {
    chip.seats.push_back(static_cast<SeatId>(seats_.size()));
    ++countdown(seat.chip, seat.stage).seats;
  }
  seats_.push_back(std::move(seat));
}

std::uint32_t Endpoints::peer_of(const Seat& seat) const {
  const Stage& stage = program_.stages[seat.stage];
  const Plan& plan = plans_[seat.stage];
  if (seat.role == Role::relay) return plan.relays[seat.position].to;
  if (plan.peers == 1) return seat.position + 1 == stage.team_size ? 0 : seat.position + 1;
  const auto offset = static_cast<std::uint32_t>(std::uint64_t{seat.peer_step} * plan.stride % plan.peers) + 1;
  return stage.peer ? stage.peer(seat.position, offset) : (seat.position + offset) % stage.team_size;
}

void Endpoints::advance(Seat& seat) const {
  const Plan& plan = plans_[seat.stage];
  if (++seat.peer_step < plan.peers) return;
  seat.peer_step = 0;
  seat.peers_served = {};
  if (++seat.packet < plan.most_packets) return;
  seat.packet = 0;
  ++seat.rounds_made;
}

/// A message needs fewer packets on the network whose packets are larger, so the count passes over the rest.
void Endpoints::skip_to_next_packet(Seat& seat) const {
  const Plan& plan = plans_[seat.stage];
  while (seat.packet >= std::ranges::min(plan.packets)) {
    const Chip to = plan.members[seat.first_member + peer_of(seat)];
    if (seat.packet < plan.packets[index_of(fabric_.tier_between(seat.chip, to))]) break;
    advance(seat);
  }
}

void Endpoints::release(SeatId id) {
  Seat& seat = seats_[id];
  const Plan& plan = plans_[seat.stage];
  const bool is_source = seat.role == Role::relay && plan.inputs[plan.relays[seat.position].from].empty();
  seat.rounds_released += is_source ? program_.stages[seat.stage].rounds : 1;
}

/// When the packet may be made, if this call is the one that booked that time.
std::optional<Picoseconds> Endpoints::book_turn(Seat& seat, std::uint32_t bytes, Picoseconds now) {
  Bandwidth rate = program_.send_rate;
  if (seat.chip >= fabric_.chips()) {
    rate = plans_[seat.stage].relays[seat.position].carries_sum ? program_.sum_rate : Bandwidth{};
  }
  if (seat.turn || rate.bytes_per_second == 0) return std::nullopt;
  Picoseconds& next_turn = chips_[seat.chip].next_turn;
  seat.turn = std::max(now, next_turn);
  next_turn = *seat.turn + static_cast<Picoseconds>(std::ceil(std::min(rate.seconds_for({bytes}), 3600.0) * 1e12));
  return seat.turn;
}

Offer Endpoints::next_packet(SeatId id, Picoseconds now, std::vector<SeatId>& given_room) {
  Seat& seat = seats_[id];
  if (seat.waiting == seat.window || seat.rounds_made == std::min(seat.rounds_released, seat.rounds_with_room)) {
    return {};
  }
  const Stage& stage = program_.stages[seat.stage];
  const Plan& plan = plans_[seat.stage];
  const std::uint32_t peer = peer_of(seat);
  const Node to = plan.members[seat.first_member + peer];
  const Tier tier = fabric_.tier_between(seat.chip, to);
  const std::uint32_t bytes = payload_of(stage, fabric_.cable(tier), plan.packets[index_of(tier)], seat.packet);
  const std::optional<Picoseconds> booked = book_turn(seat, bytes, now);
  if (seat.turn > now) return {std::nullopt, booked};
  seat.turn.reset();

  const Network& network = fabric_.network(tier);
  const std::uint64_t sequence = seat.rounds_made * plan.packets[index_of(tier)] + seat.packet;
  // An exchange staggers its peers, and a chip its connections.
  const std::uint64_t stagger = seat.peers_served[index_of(tier)]++ + seat.at_chip * plan.packets[index_of(tier)];
  const SeatId first_of_team = id - seat.position - (seat.role == Role::relay ? stage.team_size : 0);
  Packet packet{network.route({seat.chip, to, sequence, sequence + stagger, seed_}),
                stage.folded ? id : first_of_team + peer, seat.rounds_made, bytes};
  const LinkId link = network.forward(fabric_, seat.chip, packet.route);
  ++seat.waiting;
  advance(seat);
  skip_to_next_packet(seat);
  if (seat.role == Role::relay && seat.rounds_made > packet.round) note_passed_on(id, given_room);
  return {Outgoing{packet, link}, std::nullopt};
}

void Endpoints::sent(SeatId id, Picoseconds now, Ready& ready) {
  --seats_[id].waiting;
  end_if_done(seats_[id], now, ready);
}

/// Lets each relay of a pipeline's position send that many more rounds.
void Endpoints::pass_on(SeatId id, std::uint32_t rounds, Ready& ready) const {
  const Seat& seat = seats_[id];
  const Plan& plan = plans_[seat.stage];
  const SeatId first_relay = id - seat.position + program_.stages[seat.stage].team_size;
  for (std::uint32_t relay = plan.first_relay[seat.position]; relay < plan.first_relay[seat.position + 1]; ++relay) {
    ready.insert(ready.end(), rounds, first_relay + relay);
  }
}

void Endpoints::receive(const Packet& packet, Picoseconds now, Ready& ready) {
  Seat& seat = seats_[packet.receiver];
  const Stage& stage = program_.stages[seat.stage];
  const Plan& plan = plans_[seat.stage];
  seat.inbox.add(packet.round - seat.rounds_received, packet.bytes);
  while (seat.inbox.take_round(stage.message.count *
                               (seat.role == Role::both ? plan.peers : plan.inputs[seat.position].size()))) {
    ++seat.rounds_received;
    if (seat.started && seat.role == Role::position) pass_on(packet.receiver, 1, ready);
    if (seat.started && seat.role == Role::both && seat.rounds_received < stage.rounds) {
      ready.push_back(packet.receiver);
    }
  }
  end_if_done(seat, now, ready);
}

void Endpoints::launch(Node chip, Picoseconds now, Ready& ready) {
  chips_[chip].finish = now;
  for (StageId stage = 0; stage < plans_.size(); ++stage) {
    if (program_.stages[stage].after.empty()) start_stage(chip, stage, ready);
  }
}

void Endpoints::start_stage(Chip chip, StageId stage, Ready& ready) {
  const Plan& plan = plans_[stage];
  const std::uint32_t rounds = program_.stages[stage].rounds;
  const std::vector<SeatId>& seats = chips_[chip].seats;
  for (auto id = std::ranges::lower_bound(seats, plan.first_seat); id != seats.end() && seats_[*id].stage == stage;
       ++id) {
    Seat& seat = seats_[*id];
    seat.started = true;
    // Rounds that came in before the start are answered at once.
    if (seat.role == Role::both) ready.insert(ready.end(), std::min(seat.rounds_received + 1, rounds), *id);
    if (seat.role == Role::position) pass_on(*id, seat.rounds_received, ready);
    if (seat.role == Role::relay && plan.inputs[plan.relays[seat.position].from].empty()) ready.push_back(*id);
  }
  if (countdown(chip, stage).seats == 0) end_stage(chip, stage, ready);
}

void Endpoints::end_stage(Chip chip, StageId stage, Ready& ready) {
  for (const StageId next : successors_[stage]) {
    if (--countdown(chip, next).stages_before == 0) start_stage(chip, next, ready);
  }
}

void Endpoints::end_if_done(Seat& seat, Picoseconds now, Ready& ready) {
  const std::uint32_t rounds = program_.stages[seat.stage].rounds;
  if (seat.rounds_received < rounds || seat.rounds_made < rounds || seat.waiting > 0) return;
  seat.done = true;
  chips_[seat.chip].finish = now;
  if (--countdown(seat.chip, seat.stage).seats == 0 && seat.started) end_stage(seat.chip, seat.stage, ready);
}

std::string Endpoints::describe_waiting() const {
  const auto stuck = std::ranges::find(seats_, false, &Seat::done);
  if (stuck == seats_.end()) return "";
  const Stage& stage = program_.stages[stuck->stage];
  const std::string chip = fabric_.node_name(stuck->chip);
  if (stuck->rounds_received == stage.rounds) return fmt::format("{} cannot send in stage {}", chip, stuck->stage);
  if (stage.pattern != Pattern::ring) return fmt::format("{} waits for its peers in stage {}", chip, stuck->stage);
  const std::uint32_t before = stuck->first_member + (stuck->position + stage.team_size - 1) % stage.team_size;
  return fmt::format("{} waits for round {} of stage {} from chip{}", chip, stuck->rounds_received, stuck->stage,
                     plans_[stuck->stage].members[before]);
}

}  // namespace podsim
