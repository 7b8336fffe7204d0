// A program laid out for the packet engine. A seat is one chip's place in one team of one stage.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "collectives/program.h"
#include "engine/packet/nics.h"
#include "engine/packet/rank_tasks.h"
#include "engine/packet/reassembly.h"

namespace podsim {

/// In a ring or an exchange a seat does both. Otherwise each position has a seat that only receives, and after those
/// come the team's seats that only send, one for each connection.
enum class Role : std::uint8_t { both, receives, sends };

struct Endpoint {
  Node chip = 0;
  StageId stage = 0;
  TaskId task = 0;
  EndpointId first_of_team = 0;
  std::uint32_t first_member = 0;  // of its team, in the plan's members
  std::uint32_t position = 0;
  std::uint32_t peer = 0;  // the position that it sends to next
  Role role = Role::both;
  bool done = false;
  std::uint32_t index_at_chip = 0;  // its place among its chip's sending seats
  ConnectionId first_connection = 0;
  std::uint32_t max_queued = 0;  // packets that it may have waiting
  std::uint32_t queued = 0;
  std::uint32_t posted = 0;  // messages that its NIC has yet to send
  std::uint32_t rounds_released = 0;
  std::uint32_t rounds_made = 0;
  std::uint32_t rounds_received = 0;
  std::uint32_t rounds_credited = std::numeric_limits<std::uint32_t>::max();  // at a edge's receiver
  std::uint32_t rounds_passed_on = 0;                                         // by all of a position's edges
  std::uint32_t peer_step = 0;                                                // how many peers have had this packet
  std::array<std::uint32_t, tiers> peers_served{};                            // of those, by network
  std::uint32_t packet = 0;                                                   // within the message
  std::array<Segmentation, tiers>
      message;                    // of no packets on a network that it does not use, and one where NICs cut it
  std::uint64_t round_bytes = 0;  // that it receives
  Picoseconds step_latency = 0;
  Picoseconds send_slot = -1;  // that it has booked at its chip's send rate
  Reassembly reassembly;
};

/// Of a pipeline.
struct PipelineGraph {
  std::vector<PipelineEdge> edges;                 // sorted by sender, as their seats are
  std::vector<std::uint32_t> first_edge;           // by position, and one past the last
  std::vector<std::vector<std::uint32_t>> inputs;  // by position, the edges that feed it
};

class EndpointTable {
 public:
  /// Connects the NICs too. Throws an InputError if there are too many seats.
  EndpointTable(const FabricTimeline& timeline, const Program& program, Nics& nics);

  std::vector<Endpoint>& endpoints() { return endpoints_; }
  RankTasks& tasks() { return tasks_; }
  std::span<const EndpointId> endpoints_of(TaskId task) const {
    return std::span(task_endpoints_).first(first_task_endpoint_[task + 1]).subspan(first_task_endpoint_[task]);
  }

  bool by_nic(Tier tier) const { return by_nic_ && tier == Tier::scale_out; }
  std::uint32_t peers(const Endpoint& endpoint) const { return stages_[endpoint.stage].peers; }
  Node member(const Endpoint& endpoint, std::uint32_t position) const {
    return members_[endpoint.first_member + position];
  }

  /// The position that an exchange's seat visits at a step.
  std::uint32_t peer_at(const Endpoint& endpoint, std::uint32_t step) const;

  /// Null unless the seat is in a pipeline.
  const PipelineGraph* pipeline_of(const Endpoint& endpoint) const { return stages_[endpoint.stage].pipeline.get(); }

 private:
  struct StageInfo {
    std::uint32_t peers = 1;
    std::uint32_t stride = 1;
    std::unique_ptr<PipelineGraph> pipeline;
  };

  std::vector<std::vector<Node>> list_members();
  void add_team(StageId id, std::uint32_t first_member);
  void add_edges(const Endpoint& first);
  void add_pairs(const Endpoint& first);
  void add_sender(Endpoint endpoint, Bytes size);
  std::uint32_t chunk_credits_for(const Stage& stage, Node from, Node to) const;
  void index_by_task();

  const FabricTimeline& timeline_;
  const Fabric& fabric_;
  const Program& program_;
  Nics& nics_;
  bool by_nic_;
  std::vector<Node> members_;  // by stage, team and position
  RankTasks tasks_;
  std::vector<StageInfo> stages_;
  std::vector<Endpoint> endpoints_;
  std::vector<std::uint32_t> senders_;  // by node, so far
  std::vector<EndpointId> task_endpoints_;
  std::vector<std::uint32_t> first_task_endpoint_;  // by duty, and one past the last
};

}  // namespace podsim
