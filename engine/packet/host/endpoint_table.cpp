#include "engine/packet/host/endpoint_table.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/error.h"
#include "engine/members.h"
#include "engine/packet/host/transport_size.h"
#include "engine/packet/link/credits.h"

namespace podsim {
namespace {

/// An exchange visits its peers in steps of about the golden ratio of their number, which mixes near and far ones and
/// all directions evenly over any stretch of time.
std::uint32_t golden_stride(std::uint32_t peers) {
  auto stride = static_cast<std::uint32_t>(peers / std::numbers::phi);
  while (std::gcd(stride, peers) != 1) ++stride;
  return stride;
}

/// An upper limit on the program's endpoints. Throws an InputError if there are too many.
std::uint64_t count_endpoints(const Program& program) {
  const std::uint64_t endpoints = endpoints_in(program);
  if (endpoints > most_endpoints) throw InputError("too many connections for the packet engine; use --engine flow");
  return endpoints;
}

std::unique_ptr<PipelineGraph> make_pipeline_graph(const Stage& stage) {
  auto pipeline =
      std::make_unique<PipelineGraph>(PipelineGraph{*stage.edges, std::vector<std::uint32_t>(stage.team_size + 1),
                                                    std::vector<std::vector<std::uint32_t>>(stage.team_size)});
  std::ranges::stable_sort(pipeline->edges, {}, &PipelineEdge::from);
  for (std::uint32_t number = 0; number < pipeline->edges.size(); ++number) {
    pipeline->inputs[pipeline->edges[number].to].push_back(number);
    ++pipeline->first_edge[pipeline->edges[number].from + 1];
  }
  std::partial_sum(pipeline->first_edge.begin(), pipeline->first_edge.end(), pipeline->first_edge.begin());
  return pipeline;
}

}  // namespace

std::uint64_t endpoints_in(const Program& program) {
  std::uint64_t endpoints = 0;
  for (const Stage& stage : program.stages) {
    std::uint64_t senders = stage.edges ? stage.edges->size() : stage.pattern == Pattern::transfer ? 1 : 0;
    if (stage.pattern == Pattern::uneven) senders = std::uint64_t{stage.team_size} * (stage.team_size - 1);
    endpoints += stage.teams * (stage.simulated_members() + senders);
  }
  return endpoints;
}

EndpointTable::EndpointTable(const FabricTimeline& timeline, const Program& program, Nics& nics, std::uint32_t train)
    : timeline_(timeline),
      fabric_(timeline.at(0)),
      program_(program),
      nics_(nics),
      train_(train),
      uses_transport_(has_transport(fabric_)),
      tasks_(program, list_members()),
      stages_(program.stages.size()),
      senders_(fabric_.nodes()) {
  endpoints_.reserve(count_endpoints(program));
  if (const TransportSize size = transport_size(fabric_, program); size.queue_pairs <= Nics::most_queue_pairs)
    nics.reserve(size.connections, size.queue_pairs);
  std::uint32_t first_member = 0;
  for (StageId id = 0; id < stages_.size(); ++id) {
    const Stage& stage = program.stages[id];
    if (stage.pattern == Pattern::exchange) stages_[id].peers = stage.team_size - 1;
    if (stage.pattern == Pattern::exchange || stage.pattern == Pattern::uneven)
      stages_[id].stride = golden_stride(stage.team_size - 1);
    if (stage.edges) stages_[id].pipeline = make_pipeline_graph(stage);
    for (std::uint32_t team = 0; team < stage.teams; ++team, first_member += stage.team_size) {
      if (stage.pattern != Pattern::delay) add_team(id, first_member);
    }
  }
  index_by_task();
}

/// Fills `members_`. Returns, by stage, the members that are simulated.
std::vector<std::vector<Node>> EndpointTable::list_members() {
  count_endpoints(program_);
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

std::uint32_t EndpointTable::peer_at(const Endpoint& endpoint, std::uint32_t step) const {
  const Stage& stage = program_.stages[endpoint.stage];
  const auto offset =
      static_cast<std::uint32_t>(std::uint64_t{step} * stages_[endpoint.stage].stride % (stage.team_size - 1)) + 1;
  return stage.peer && stage.team_size > 2 ? stage.peer(endpoint.position, offset)
                                           : (endpoint.position + offset) % stage.team_size;
}

void EndpointTable::add_team(StageId id, std::uint32_t first_member) {
  const Stage& stage = program_.stages[id];
  const bool both = stage.pattern == Pattern::ring || stage.pattern == Pattern::exchange;
  const Endpoint first{.stage = id,
                       .first_of_team = static_cast<EndpointId>(endpoints_.size()),
                       .first_member = first_member,
                       .rounds = stage.rounds};
  for (std::uint32_t position = 0; position < stage.simulated_members(); ++position) {
    Endpoint endpoint = first;
    endpoint.position = position;
    endpoint.chip = member(endpoint, position);
    if (both) {
      endpoint.peer = peer_at(endpoint, 0);
      endpoint.round_bytes = stage.message.count * peers(endpoint);
      add_sender(std::move(endpoint), stage.message);
    } else {
      endpoint.role = Role::receives;
      endpoint.rounds_released = endpoint.rounds_made = stage.rounds;
      endpoints_.push_back(std::move(endpoint));
    }
  }
  if (both) return;
  if (stage.edges) {
    add_edges(first);
  } else {
    add_pairs(first);
  }
  for (Endpoint& endpoint : std::span(endpoints_).subspan(first.first_of_team, stage.team_size))
    endpoint.done = endpoint.round_bytes == 0;
}

/// Adds a sending endpoint for each edge of a pipeline's team. Each starts as a copy of `first`.
void EndpointTable::add_edges(const Endpoint& first) {
  const Stage& stage = program_.stages[first.stage];
  const PipelineGraph& pipeline = *pipeline_of(first);
  for (const PipelineEdge& edge : pipeline.edges) {
    Endpoint endpoint = first;
    endpoint.role = Role::sends;
    endpoint.position = edge.from;
    endpoint.peer = edge.to;
    if (pipeline.first_edge[edge.to] != pipeline.first_edge[edge.to + 1]) {
      endpoint.rounds_credited = chunk_credits_for(stage, member(endpoint, edge.from), member(endpoint, edge.to));
    }
    add_sender(std::move(endpoint), stage.message);
  }
}

/// Adds a sending endpoint for a transfer, or for each pair of an uneven exchange that has bytes to send.
void EndpointTable::add_pairs(const Endpoint& first) {
  const Stage& stage = program_.stages[first.stage];
  const bool single = stage.pattern == Pattern::transfer;
  Endpoint endpoint = first;
  endpoint.role = Role::sends;
  for (endpoint.position = 0; endpoint.position < (single ? 1 : stage.team_size); ++endpoint.position) {
    for (std::uint32_t step = 0; step + 1 < stage.team_size; ++step) {
      endpoint.peer = peer_at(endpoint, step);
      const Bytes size = single
                             ? stage.message
                             : stage.size_between(member(endpoint, endpoint.position), member(endpoint, endpoint.peer));
      if (size.count > 0) add_sender(endpoint, size);
    }
  }
}

/// How many chunks the receiver of a pipeline edge can buffer until it passes them on. That is enough for the full rate
/// over the longest round trip, yet keeps a pipeline's sources from running ahead and crowding out its later edges.
std::uint32_t EndpointTable::chunk_credits_for(const Stage& stage, Node from, Node to) const {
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

/// A train leaves at its link's rate, where its packets would have been paced. Returns how much later the last of them
/// would have left.
Picoseconds EndpointTable::pacing_lag(const Stage& stage, Tier tier, Bytes size) const {
  const Bandwidth rate = stage.costs.connection_rate[index_of(tier)];
  if (rate.bytes_per_second == 0) return 0;
  const Cable& cable = fabric_.cable(tier);
  const double packets = Segmentation(size, with_trains(cable, train_), true).size / cable.packet.real();
  const double lag_s = (packets - 1) * (rate.seconds_for(cable.packet) - packet_seconds(cable));
  return std::llround(std::clamp(lag_s, 0.0, 3600.0) * 1e12);
}

/// Completes and appends an endpoint that sends messages of `size`, and opens its NIC connections.
void EndpointTable::add_sender(Endpoint endpoint, Bytes size) {
  const Stage& stage = program_.stages[endpoint.stage];
  endpoint.chip = member(endpoint, endpoint.position);
  endpoint.index_at_chip = senders_[endpoint.chip]++;
  endpoint.first_connection = nics_.connections();
  if (endpoint.role == Role::sends) {
    endpoint.rounds_received = stage.rounds;
    endpoints_[endpoint.first_of_team + endpoint.peer].round_bytes += size.count;
  }
  for (std::uint32_t step = 0; step < peers(endpoint); ++step) {
    const std::uint32_t peer = step == 0 ? endpoint.peer : peer_at(endpoint, step);
    const Tier tier = fabric_.tier_between(endpoint.chip, member(endpoint, peer));
    Segmentation& message = endpoint.message[index_of(tier)];
    if (message.count == 0) {
      if (packets_in(size, fabric_.cable(tier)) >> 32 != 0)
        throw InputError("a message has over 2^32 packets; use --engine flow");
      message = Segmentation(size, with_trains(fabric_.cable(tier), train_), stage.edges != nullptr);
    }
    if (!uses_transport(tier)) continue;
    const std::uint32_t entropy_offset =
        nics_.connections() - endpoint.first_connection + endpoint.index_at_chip * message.count;
    nics_.connect({endpoint.chip, member(endpoint, peer), static_cast<EndpointId>(endpoints_.size()),
                   endpoint.first_of_team + peer, message, entropy_offset, stage.costs.send_rate.bytes_per_second > 0,
                   stage.costs.connection_rate[index_of(tier)]},
                  stage.rounds);
  }
  Segmentation& scale_out_message = endpoint.message[index_of(Tier::scale_out)];
  if (uses_transport_) scale_out_message.count = std::min(scale_out_message.count, 1U);
  const Tier widest = scale_out_message.count > 0 ? Tier::scale_out : Tier::scale_up;
  // The limit allows a queued packet for every link. In an exchange it is much higher, so that packets which wait for a
  // crowded detour do not use it up.
  endpoint.max_queued = stage.pattern == Pattern::exchange ? std::max(128 * timeline_.virtual_channels(widest) / train_,
                                                                      2 * fabric_.ports(endpoint.chip))
                                                           : 2 * fabric_.network(widest).stripes() - 1;
  if (endpoint.chip < fabric_.chips()) endpoint.step_latency = stage.costs.step_latency[index_of(widest)].picoseconds;
  if (train_ > 1) endpoint.step_latency += pacing_lag(stage, widest, size);
  endpoints_.push_back(std::move(endpoint));
}

/// Ties each endpoint to its task, and lists the endpoints of each task.
void EndpointTable::index_by_task() {
  first_task_endpoint_.resize(tasks_.size() + 1);
  for (Endpoint& endpoint : endpoints_) {
    endpoint.task = tasks_.find(endpoint.stage, endpoint.chip);
    ++first_task_endpoint_[endpoint.task];
    if (!endpoint.done) tasks_.add_endpoint(endpoint.task);
  }
  std::partial_sum(first_task_endpoint_.begin(), first_task_endpoint_.end(), first_task_endpoint_.begin());
  task_endpoints_.resize(endpoints_.size());
  for (auto id = static_cast<EndpointId>(endpoints_.size()); id-- > 0;)
    task_endpoints_[--first_task_endpoint_[endpoints_[id].task]] = id;
}

}  // namespace podsim
