#include "engine/packet/seat_plan.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/error.h"
#include "engine/members.h"

namespace podsim {
namespace {

constexpr std::uint64_t most_seats = 1U << 25;

/// An exchange visits its peers in steps of about the golden ratio of their number, which mixes near and far ones and
/// all directions evenly over any stretch of time.
std::uint32_t golden_stride(std::uint32_t peers) {
  auto stride = static_cast<std::uint32_t>(peers / std::numbers::phi);
  while (std::gcd(stride, peers) != 1) ++stride;
  return stride;
}

std::uint64_t count_seats(const Program& program) {
  std::uint64_t seats = 0;
  for (const Stage& stage : program.stages) {
    std::uint64_t senders = stage.edges ? stage.edges->size() : stage.pattern == Pattern::transfer ? 1 : 0;
    if (stage.pattern == Pattern::uneven) senders = std::uint64_t{stage.team_size} * (stage.team_size - 1);
    seats += stage.teams * (stage.simulated_members() + senders);
  }
  if (seats > most_seats) throw InputError("too many connections for the packet engine; use --engine flow");
  return seats;
}

std::unique_ptr<RelayPlan> plan_relays(const Stage& stage) {
  auto plan = std::make_unique<RelayPlan>(RelayPlan{*stage.edges, std::vector<std::uint32_t>(stage.team_size + 1),
                                                    std::vector<std::vector<std::uint32_t>>(stage.team_size)});
  std::ranges::stable_sort(plan->edges, {}, &PipelineEdge::from);
  for (std::uint32_t number = 0; number < plan->edges.size(); ++number) {
    plan->inputs[plan->edges[number].to].push_back(number);
    ++plan->first_relay[plan->edges[number].from + 1];
  }
  std::partial_sum(plan->first_relay.begin(), plan->first_relay.end(), plan->first_relay.begin());
  return plan;
}

}  // namespace

SeatPlan::SeatPlan(const Timeline& timeline, const Program& program, Nics& nics)
    : timeline_(timeline),
      fabric_(timeline.at(0)),
      program_(program),
      nics_(nics),
      by_nic_(has_transport(fabric_)),
      duties_(program, list_members()),
      stages_(program.stages.size()),
      senders_(fabric_.nodes()) {
  seats_.reserve(count_seats(program));
  std::uint32_t first_member = 0;
  for (StageId id = 0; id < stages_.size(); ++id) {
    const Stage& stage = program.stages[id];
    if (stage.pattern == Pattern::exchange) stages_[id].peers = stage.team_size - 1;
    if (stage.pattern == Pattern::exchange || stage.pattern == Pattern::uneven)
      stages_[id].stride = golden_stride(stage.team_size - 1);
    if (stage.edges) stages_[id].edges = plan_relays(stage);
    for (std::uint32_t team = 0; team < stage.teams; ++team, first_member += stage.team_size) {
      if (stage.pattern != Pattern::delay) add_team(id, first_member);
    }
  }
  index_by_duty();
}

/// Fills `members_`, and returns those of each stage that are simulated.
std::vector<std::vector<Node>> SeatPlan::list_members() {
  count_seats(program_);
  std::vector<std::vector<Node>> by_stage;
  for (const Stage& stage : program_.stages) {
    std::vector<Node>& simulated = by_stage.emplace_back();
    for (std::uint32_t team = 0; team < stage.teams; ++team) {
      const std::vector<Node> nodes = nodes_of(fabric_, stage, team);
      members_.insert(members_.end(), nodes.begin(), nodes.end());
      simulated.insert(simulated.end(), nodes.begin(), nodes.begin() + stage.simulated_members());
    }
  }
  return by_stage;
}

std::uint32_t SeatPlan::peer_at(const Seat& seat, std::uint32_t step) const {
  const Stage& stage = program_.stages[seat.stage];
  const auto offset =
      static_cast<std::uint32_t>(std::uint64_t{step} * stages_[seat.stage].stride % (stage.team_size - 1)) + 1;
  return stage.peer && stage.team_size > 2 ? stage.peer(seat.position, offset)
                                           : (seat.position + offset) % stage.team_size;
}

void SeatPlan::add_team(StageId id, std::uint32_t first_member) {
  const Stage& stage = program_.stages[id];
  const bool both = stage.pattern == Pattern::ring || stage.pattern == Pattern::exchange;
  const Seat first{.stage = id, .first_of_team = static_cast<SeatId>(seats_.size()), .first_member = first_member};
  for (std::uint32_t position = 0; position < stage.simulated_members(); ++position) {
    Seat seat = first;
    seat.position = position;
    seat.chip = member(seat, position);
    if (both) {
      seat.peer = peer_at(seat, 0);
      seat.round_bytes = stage.message.count * peers(seat);
      add_sender(std::move(seat), stage.message);
    } else {
      seat.role = Role::receives;
      seat.rounds_released = seat.rounds_made = stage.rounds;
      seats_.push_back(std::move(seat));
    }
  }
  if (both) return;
  if (stage.edges) {
    add_relays(first);
  } else {
    add_pairs(first);
  }
  for (Seat& seat : std::span(seats_).subspan(first.first_of_team, stage.team_size)) seat.done = seat.round_bytes == 0;
}

void SeatPlan::add_relays(const Seat& first) {
  const Stage& stage = program_.stages[first.stage];
  const RelayPlan& plan = *edges(first);
  for (const PipelineEdge& edge : plan.edges) {
    Seat seat = first;
    seat.role = Role::sends;
    seat.position = edge.from;
    seat.peer = edge.to;
    if (plan.first_relay[edge.to] != plan.first_relay[edge.to + 1]) {
      seat.rounds_with_room = room_for(stage, member(seat, edge.from), member(seat, edge.to));
    }
    add_sender(std::move(seat), stage.message);
  }
}

void SeatPlan::add_pairs(const Seat& first) {
  const Stage& stage = program_.stages[first.stage];
  const bool single = stage.pattern == Pattern::transfer;
  Seat seat = first;
  seat.role = Role::sends;
  for (seat.position = 0; seat.position < (single ? 1 : stage.team_size); ++seat.position) {
    for (std::uint32_t step = 0; step + 1 < stage.team_size; ++step) {
      seat.peer = peer_at(seat, step);
      const Bytes size =
          single ? stage.message : stage.size_between(member(seat, seat.position), member(seat, seat.peer));
      if (size.count > 0) add_sender(seat, size);
    }
  }
}

/// How many chunks a edge's receiver holds until it passes them on. That is enough for the whole rate over the longest
/// wait, yet keeps a pipeline's sources from running ahead and crowding the rest of it.
std::uint32_t SeatPlan::room_for(const Stage& stage, Node from, Node to) const {
  constexpr double most_hops = 8;
  const Tier tier = fabric_.tier_between(from, to);
  double rate = 0;
  Time latency;
  for (const LinkKind& kind : fabric_.kinds()) {
    if (kind.tier == tier) rate = std::max(rate, kind.usable().bytes_per_second * fabric_.network(tier).stripes());
    latency = std::max(latency, kind.cable.latency);
  }
  const double in_flight =
      rate * (most_hops * latency.seconds() + std::ranges::max(stage.costs.step_latency).seconds());
  const double packets = most_hops * fabric_.cable(tier).packet.real() * fabric_.network(tier).stripes();
  return 2 + static_cast<std::uint32_t>(std::min(std::ceil((in_flight + packets) / stage.message.real()), 1e9));
}

void SeatPlan::add_sender(Seat seat, Bytes size) {
  const Stage& stage = program_.stages[seat.stage];
  seat.chip = member(seat, seat.position);
  seat.at_chip = senders_[seat.chip]++;
  seat.first_connection = nics_.connections();
  if (seat.role == Role::sends) {
    seat.rounds_received = stage.rounds;
    seats_[seat.first_of_team + seat.peer].round_bytes += size.count;
  }
  for (std::uint32_t step = 0; step < peers(seat); ++step) {
    const std::uint32_t peer = step == 0 ? seat.peer : peer_at(seat, step);
    const Tier tier = fabric_.tier_between(seat.chip, member(seat, peer));
    Packets& message = seat.message[index_of(tier)];
    if (message.count == 0) {
      if (packets_in(size, fabric_.cable(tier)) >> 32 != 0)
        throw InputError("a message has over 2^32 packets; use --engine flow");
      message = Packets(size, fabric_.cable(tier), stage.edges != nullptr);
    }
    if (!by_nic(tier)) continue;
    const std::uint32_t stagger = nics_.connections() - seat.first_connection + seat.at_chip * message.count;
    nics_.connect({seat.chip, member(seat, peer), static_cast<SeatId>(seats_.size()), seat.first_of_team + peer,
                   message, stagger, stage.costs.send_rate.bytes_per_second > 0},
                  stage.rounds);
  }
  Packets& distant = seat.message[index_of(Tier::scale_out)];
  if (by_nic_) distant.count = std::min(distant.count, 1U);
  const Tier widest = distant.count > 0 ? Tier::scale_out : Tier::scale_up;
  // Enough waiting packets that every link has one. Those that wait for a crowded detour must not use up the window.
  seat.window = stage.pattern == Pattern::exchange
                    ? std::max(128 * timeline_.lanes(widest), 2 * fabric_.ports(seat.chip))
                    : 2 * fabric_.network(widest).stripes() - 1;
  if (seat.chip < fabric_.chips()) seat.step_latency = stage.costs.step_latency[index_of(widest)].picoseconds;
  seats_.push_back(std::move(seat));
}

void SeatPlan::index_by_duty() {
  first_duty_seat_.resize(duties_.size() + 1);
  for (Seat& seat : seats_) {
    seat.duty = duties_.find(seat.stage, seat.chip);
    ++first_duty_seat_[seat.duty];
    if (!seat.done) duties_.add_task(seat.duty);
  }
  std::partial_sum(first_duty_seat_.begin(), first_duty_seat_.end(), first_duty_seat_.begin());
  duty_seats_.resize(seats_.size());
  for (auto id = static_cast<SeatId>(seats_.size()); id-- > 0;) duty_seats_[--first_duty_seat_[seats_[id].duty]] = id;
}

}  // namespace podsim
