// A program laid out for the packet engine, as a table of endpoints. An endpoint is one node's sender, receiver or
// both, in one team of one stage. endpoints.h runs the table.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "collectives/program.h"
#include "engine/packet/host/nics.h"
#include "engine/packet/host/rank_tasks.h"
#include "engine/packet/host/reassembly.h"

namespace podsim {

/// What an endpoint does. In a ring or an exchange, each position of a team has one endpoint that does both. In other
/// stages each position has an endpoint that only receives, and those are followed in the table by one endpoint for
/// each of the team's connections, which only sends.
enum class Role : std::uint8_t { both, receives, sends };

/// One endpoint's place in the program, and its progress. Each `rounds_` member counts from the start of the stage.
struct Endpoint {
  Node chip = 0;  // the node that it runs on, which is a switch for in-switch reduction
  StageId stage = 0;
  TaskId task = 0;                 // the task that waits for this endpoint
  EndpointId first_of_team = 0;    // the endpoint of position 0 of its team
  std::uint32_t first_member = 0;  // where its team begins in the table's list of members
  std::uint32_t position = 0;      // its position in the team
  std::uint32_t peer = 0;          // the position that it sends to next
  Role role = Role::both;
  bool done = false;                  // whether it has sent and received every round
  bool has_retransmitted = false;     // whether its NIC has sent any of its packets again
  std::uint32_t index_at_chip = 0;    // its index among the node's sending endpoints
  ConnectionId first_connection = 0;  // its first NIC connection; the others follow in the order of its peers
  std::uint32_t max_queued = 0;       // how many of its packets may wait at egress ports
  std::uint32_t queued = 0;           // how many of its packets wait at egress ports
  std::uint32_t posted = 0;           // messages posted to the NIC and not yet sent in full
  std::uint32_t rounds = 0;           // the stage's rounds, less those that fast-forwarding has taken out
  std::uint32_t rounds_released = 0;  // rounds whose inputs have arrived and whose step latency is over
  std::uint32_t rounds_made = 0;      // rounds that have been cut into packets or posted to the NIC
  std::uint32_t rounds_received = 0;

  /// For a pipeline edge, the rounds that its receiver has granted buffer space for.
  std::uint32_t rounds_credited = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t rounds_passed_on = 0;  // for a pipeline position, the rounds that all its outgoing edges have made
  std::uint32_t peers_done = 0;        // how many peers have been sent the current packet
  std::array<std::uint32_t, tiers> peers_served{};  // the same count, by tier
  std::uint32_t packet = 0;                         // the index of the current packet in its message
  std::uint32_t packets_skipped = 0;                // how far fast-forwarding has advanced `packet`, over all rounds

  /// By tier, the packets of one message. The count is 0 on a tier that the endpoint does not use, and 1 where it posts
  /// whole messages to the NIC.
  std::array<Segmentation, tiers> message;

  std::uint64_t round_bytes = 0;  // the bytes that it receives in each round
  Picoseconds step_latency = 0;   // the software latency before each round that it sends
  Picoseconds send_slot = -1;     // when its node's send rate lets its next packet go; -1 until that is booked
  Picoseconds paced_until = 0;    // before this, its connection rate allows no further packet to each peer
  Picoseconds pacing_wake = 0;    // the `paced_until` for which an event has been scheduled
  Picoseconds cut_off_until = 0;  // before this, dead links leave its next packet no route
  Reassembly reassembly;          // the bytes that have arrived of each unfinished round

  /// When it last received a round in full or, if it only sends, made one. This includes time skipped within messages.
  Picoseconds round_ended_at = 0;
};

/// The edges of a pipeline stage, indexed by the positions at both their ends.
struct PipelineGraph {
  std::vector<PipelineEdge> edges;                 // sorted by sending position, as their endpoints are
  std::vector<std::uint32_t> first_edge;           // by position, and one past the last: its first outgoing edge
  std::vector<std::vector<std::uint32_t>> inputs;  // by position: the indices of its incoming edges
};

inline constexpr std::uint64_t most_endpoints = 1U << 25;

/// How many endpoints the table makes room for. An uneven exchange may use fewer.
std::uint64_t endpoints_in(const Program& program);

/// Builds and owns the endpoints and the tasks of a run.
class EndpointTable {
 public:
  /// Also opens the NIC connections in `nics`. Throws an InputError if the program is too large for the engine.
  EndpointTable(const FabricTimeline& timeline, const Program& program, Nics& nics, std::uint32_t train);

  std::vector<Endpoint>& endpoints() { return endpoints_; }
  RankTasks& tasks() { return tasks_; }
  std::span<const EndpointId> endpoints_of(TaskId task) const {
    return std::span(task_endpoints_).first(first_task_endpoint_[task + 1]).subspan(first_task_endpoint_[task]);
  }

  /// Whether the transport (nics.h) carries a tier's traffic.
  bool uses_transport(Tier tier) const { return uses_transport_ && tier == Tier::scale_out; }

  /// How many peers the endpoint sends to: all the other members in an exchange, and otherwise one.
  std::uint32_t peers(const Endpoint& endpoint) const { return stages_[endpoint.stage].peers; }

  /// The node at a position of the endpoint's team.
  Node member(const Endpoint& endpoint, std::uint32_t position) const {
    return members_[endpoint.first_member + position];
  }

  /// The position of the endpoint's peer number `step`, in the order in which it serves its peers.
  std::uint32_t peer_at(const Endpoint& endpoint, std::uint32_t step) const;

  /// The graph of the endpoint's stage, or null if the stage is not a pipeline.
  const PipelineGraph* pipeline_of(const Endpoint& endpoint) const { return stages_[endpoint.stage].pipeline.get(); }

 private:
  /// What all endpoints of one stage share.
  struct StageInfo {
    std::uint32_t peers = 1;   // how many peers each endpoint sends to
    std::uint32_t stride = 1;  // the distance in the team between peers that are served one after the other
    std::unique_ptr<PipelineGraph> pipeline;  // null if the stage is not a pipeline
  };

  std::vector<std::vector<Node>> list_members();
  void add_team(StageId id, std::uint32_t first_member);
  void add_edges(const Endpoint& first);
  void add_pairs(const Endpoint& first);
  void add_sender(Endpoint endpoint, Bytes size);

  /// How many chunks a pipeline edge may send before its receiver has passed them on.
  std::uint32_t chunk_credits_for(const Stage& stage, Node from, Node to) const;
  Picoseconds pacing_lag(const Stage& stage, Tier tier, Bytes size) const;
  void index_by_task();

  const FabricTimeline& timeline_;
  const Fabric& fabric_;
  const Program& program_;
  Nics& nics_;
  std::uint32_t train_;        // the packets that messages are cut into as one
  bool uses_transport_;        // whether scale-out traffic uses the transport
  std::vector<Node> members_;  // by stage, team and position
  RankTasks tasks_;
  std::vector<StageInfo> stages_;
  std::vector<Endpoint> endpoints_;
  std::vector<std::uint32_t> senders_;              // by node: how many sending endpoints it has been given so far
  std::vector<EndpointId> task_endpoints_;          // all endpoints, grouped by task
  std::vector<std::uint32_t> first_task_endpoint_;  // by task, and one past the last: an offset into the above
};

}  // namespace podsim
