#include "engine/packet/endpoints.h"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "core/error.h"

namespace podsim {
namespace {

/// An exchange visits its peers in steps of about the golden ratio of their number, which mixes near and far ones and
/// all directions evenly over any stretch of time.
std::uint32_t golden_stride(std::uint32_t peers) {
  auto stride = static_cast<std::uint32_t>(peers / std::numbers::phi);
  while (std::gcd(stride, peers) != 1) ++stride;
  return stride;
}

}  // namespace

Endpoints::Endpoints(const Fabric& fabric, const Program& program, std::uint64_t seed)
    : fabric_(fabric),
      program_(program),
      seed_(seed),
      successors_(program.successors()),
      plans_(program.stages.size()),
      chips_(fabric.chips()),
      countdowns_(fabric.chips() * program.stages.size()) {
  std::uint64_t seats = 0;
  for (const Stage& stage : program.stages) seats += std::uint64_t{stage.teams} * stage.simulated_members();
  if (seats >> Event::subject_bits != 0)
    throw InputError("too many connections for the packet engine; use --engine flow");
  seats_.reserve(seats);
  for (StageId id = 0; id < plans_.size(); ++id) add_stage(id);
}

void Endpoints::add_stage(StageId id) {
  const Stage& stage = program_.stages[id];
  Plan& plan = plans_[id];
  plan.first_seat = static_cast<SeatId>(seats_.size());
  plan.peers = stage.pattern == Pattern::ring ? 1 : stage.team_size - 1;
  plan.stride = golden_stride(plan.peers);
  plan.packets = {packets_in(stage.message, fabric_.cable(Tier::scale_up)),
                  packets_in(stage.message, fabric_.cable(Tier::scale_out))};
  for (const LinkKind& kind : fabric_.kinds()) {
    plan.most_packets = std::max(plan.most_packets, plan.packets.at(index_of(kind.tier)));
  }
  for (Chip chip = 0; chip < fabric_.chips(); ++chip) {
    countdown(chip, id).stages_before = static_cast<std::uint32_t>(stage.after.size());
  }
  for (std::uint32_t team = 0; team < stage.teams; ++team) {
    const std::vector<Chip> members = stage.members(team);
    for (std::uint32_t position = 0; position < stage.simulated_members(); ++position) {
      const Chip chip = members[position];
      const auto at_chip = static_cast<std::uint32_t>(chips_[chip].seats.size());
      chips_[chip].seats.push_back(static_cast<SeatId>(seats_.size()));
      ++countdown(chip, id).seats;
      seats_.push_back({chip, id, team * stage.team_size + position, position, at_chip,
                        window_for(stage, chip, members[(position + 1) % stage.team_size])});
    }
    plan.members.insert(plan.members.end(), members.begin(), members.end());
  }
}

/// Enough waiting packets that every link the seat uses has one.
std::uint32_t Endpoints::window_for(const Stage& stage, Chip chip, Chip next) const {
  const Network& network = fabric_.network(fabric_.tier_between(chip, next));
  if (stage.pattern == Pattern::ring) return 2 * network.stripes() - 1;
  // Detours crowd some outputs, and the packets that wait there must not use up the window.
  return std::max(128 * network.lanes(), 2 * fabric_.ports(chip));
}

std::uint32_t Endpoints::peer_of(const Seat& seat) const {
  const Stage& stage = program_.stages[seat.stage];
  const Plan& plan = plans_[seat.stage];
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
    const Chip to = plan.members[seat.member - seat.position + peer_of(seat)];
    if (seat.packet < plan.packets[index_of(fabric_.tier_between(seat.chip, to))]) break;
    advance(seat);
  }
}

std::optional<Outgoing> Endpoints::next_packet(SeatId id) {
  Seat& seat = seats_[id];
  if (seat.waiting == seat.window || seat.rounds_made == seat.rounds_released) return std::nullopt;
  const Stage& stage = program_.stages[seat.stage];
  const Plan& plan = plans_[seat.stage];
  const std::uint32_t peer = peer_of(seat);
  const Chip to = plan.members[seat.member - seat.position + peer];
  const Tier tier = fabric_.tier_between(seat.chip, to);
  const Network& network = fabric_.network(tier);
  const std::uint64_t full = fabric_.cable(tier).packet.count;

  const std::uint64_t sequence = seat.rounds_made * plan.packets[index_of(tier)] + seat.packet;
  // An exchange staggers its peers, and a chip its rings.
  const std::uint64_t stagger = seat.peers_served[index_of(tier)]++ + seat.at_chip * plan.packets[index_of(tier)];
  Packet packet{network.route({seat.chip, to, sequence, sequence + stagger, seed_}),
                stage.folded ? id : id - seat.position + peer, seat.rounds_made,
                static_cast<std::uint32_t>(std::min(full, stage.message.count - seat.packet * full))};
  const LinkId link = network.forward(fabric_, seat.chip, packet.route);
  ++seat.waiting;
  advance(seat);
  skip_to_next_packet(seat);
  return Outgoing{packet, link};
}

void Endpoints::sent(SeatId id, Picoseconds now, Ready& ready) {
  --seats_[id].waiting;
  end_if_done(seats_[id], now, ready);
}

void Endpoints::receive(const Packet& packet, Picoseconds now, Ready& ready) {
  Seat& seat = seats_[packet.receiver];
  if (const std::uint32_t ahead = packet.round - seat.rounds_received; ahead > 0) {
    if (seat.bytes_early.size() < ahead) seat.bytes_early.resize(ahead);
    seat.bytes_early[ahead - 1] += packet.bytes;
    return;
  }
  const Stage& stage = program_.stages[seat.stage];
  seat.bytes_received += packet.bytes;
  while (seat.bytes_received == stage.message.count * plans_[seat.stage].peers) {
    seat.bytes_received = seat.bytes_early.empty() ? 0 : seat.bytes_early.front();
    if (!seat.bytes_early.empty()) seat.bytes_early.erase(seat.bytes_early.begin());
    if (++seat.rounds_received < stage.rounds && seat.started) ready.push_back(packet.receiver);
  }
  end_if_done(seat, now, ready);
}

void Endpoints::launch(Chip chip, Picoseconds now, Ready& ready) {
  chips_[chip].finish = now;
  for (StageId stage = 0; stage < plans_.size(); ++stage) {
    if (program_.stages[stage].after.empty()) start_stage(chip, stage, ready);
  }
}

void Endpoints::start_stage(Chip chip, StageId stage, Ready& ready) {
  if (countdown(chip, stage).seats == 0) end_stage(chip, stage, ready);
  const std::vector<SeatId>& seats = chips_[chip].seats;
  for (auto id = std::ranges::lower_bound(seats, plans_[stage].first_seat);
       id != seats.end() && seats_[*id].stage == stage; ++id) {
    seats_[*id].started = true;
    // Rounds that came in before the start are answered at once.
    ready.insert(ready.end(), std::min(seats_[*id].rounds_received + 1, program_.stages[stage].rounds), *id);
  }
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
  if (--countdown(seat.chip, seat.stage).seats == 0) end_stage(seat.chip, seat.stage, ready);
}

std::string Endpoints::describe_waiting() const {
  const auto stuck = std::ranges::find(seats_, false, &Seat::done);
  if (stuck == seats_.end()) return "";
  const Stage& stage = program_.stages[stuck->stage];
  const std::string chip = fabric_.node_name(stuck->chip);
  if (stuck->rounds_received == stage.rounds) return fmt::format("{} cannot send in stage {}", chip, stuck->stage);
  if (stage.pattern == Pattern::exchange) return fmt::format("{} waits for its peers in stage {}", chip, stuck->stage);
  const std::uint32_t before =
      stuck->member - stuck->position + (stuck->position + stage.team_size - 1) % stage.team_size;
  return fmt::format("{} waits for round {} of stage {} from chip{}", chip, stuck->rounds_received, stuck->stage,
                     plans_[stuck->stage].members[before]);
}

}  // namespace podsim
