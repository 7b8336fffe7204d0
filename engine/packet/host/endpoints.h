// The hosts' side of the packet engine: which endpoint may send what, and when a stage is over.
//
// An endpoint makes packets only as fast as links take them, and in an exchange it interleaves its peers packet by
// packet. Where a transport carries a connection, the endpoint posts whole messages to the NIC instead, one round at a
// time. Each call touches the state of one node only, so partitions share one Endpoints without locks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/packet/host/endpoint_table.h"

namespace podsim {

/// What an endpoint asks of the network: nothing, to queue `packet` on `link`, or to serve the NIC on `link`, to which
/// it has posted a message.
struct SendRequest {
  enum class Kind : std::uint8_t { nothing, packet, message };

  Kind kind = Kind::nothing;
  LinkId link = 0;
  Packet packet{};
};

/// How far some work has used the transport.
enum class TransportUse : std::uint8_t { none, sent, retransmitted };

/// Runs the endpoints of an EndpointTable. Functions append the local events that they cause to `scheduled`.
class Endpoints {
 public:
  Endpoints(const FabricTimeline& timeline, const Program& program, Nics& nics, std::uint64_t seed,
            std::uint32_t train);

  /// Whether any endpoint is on a switch, to reduce or to multicast.
  bool uses_switches() const { return uses_switches_; }
  const RankTasks& tasks() const { return tasks_; }

  /// Starts a task, and schedules the rounds that its endpoints can already send.
  void start(TaskId task, Picoseconds now, LocalEvents& scheduled);

  /// Lets an endpoint send its next round, or all its rounds if it is a source of a pipeline without an interval.
  void release_round(EndpointId id, Picoseconds now, LocalEvents& scheduled);

  /// Makes the endpoint's next packet, or posts its next message. Returns Kind::nothing if it has no round to send, has
  /// enough packets queued, or must wait for a slot at its node's send rate or for a dead link to come back. Adds to
  /// `credited_edges` the upstream pipeline edges that have earned a chunk credit by this.
  SendRequest next_packet(EndpointId id, Picoseconds now, LocalEvents& scheduled,
                          std::vector<EndpointId>& credited_edges);

  /// Lets a pipeline edge send one more round, because its receiver has passed one on.
  void add_chunk_credit(EndpointId edge) { ++endpoints_[edge].rounds_credited; }
  Node node_of(EndpointId endpoint) const { return endpoints_[endpoint].chip; }

  /// Records that a link has begun to send one of the endpoint's queued packets.
  void sent(EndpointId id, Picoseconds now, LocalEvents& scheduled);

  /// Records that a NIC has sent a packet that is rate-limited or is the last of its message.
  void sent_by_nic(const Nics::Sent& sent, Picoseconds now, LocalEvents& scheduled);

  /// Counts received bytes of a round, and schedules the sends that a completed round allows.
  void receive(EndpointId id, std::uint32_t round, std::uint64_t bytes, Picoseconds now, LocalEvents& scheduled);

  /// Records that an ACK for the endpoint's data has arrived.
  void acknowledge(EndpointId id, Picoseconds now) { tasks_.note_acknowledgement(endpoints_[id].task, now); }

  /// Records that a NIC has sent one of the endpoint's packets again.
  void note_retransmission(EndpointId id) { endpoints_[id].has_retransmitted = true; }

  /// By stage, the most that any of its endpoints has used the transport.
  std::vector<TransportUse> transport_use() const;

  /// Says what the first unfinished endpoint waits for. Empty if all are done.
  std::string describe_waiting() const;

  // The members below serve fast-forwarding (endpoints_skipping.cpp), and are called only between windows. A sender is
  // an endpoint that makes its own packets, or a queue pair. Senders are numbered in that order.

  std::size_t senders() const { return endpoints_.size() + nics_.queue_pairs(); }

  /// By sender, how far its current message has come.
  std::vector<MessageProgress> message_progress(Picoseconds now) const;

  /// The teams that have begun to send and have not finished.
  std::vector<TeamProgress> team_progress() const;

  /// If the whole program is like stages that run side by side, every link carries the same in each round. The result
  /// is then the program's rounds over those that are left after skips.
  std::optional<double> round_scale() const;

  /// Counts that many `packets` of each sender's message as sent and received in `length`.
  void skip_packets(std::span<const std::uint32_t> packets, Picoseconds length);

  /// Counts that many `rounds` of each of the teams as sent and received in `length`.
  void skip_rounds(std::span<const TeamProgress> teams, std::span<const std::uint32_t> rounds, Picoseconds length);

 private:
  std::span<Endpoint> team_from(EndpointId first) const;
  bool has_like_rounds() const;
  bool is_buffered_in_domain(const Endpoint& receiver) const;
  MessageProgress progress_of(const Endpoint& endpoint, Picoseconds now) const;
  void skip_own_packets(EndpointId id, std::uint32_t packets);
  void count_as_received(EndpointId id, std::uint32_t round, std::uint64_t bytes);
  Picoseconds book_send_slot(std::size_t sender, Bandwidth rate, std::uint32_t bytes, Picoseconds now);
  bool is_paced(EndpointId id, Picoseconds now, LocalEvents& scheduled);
  void pace(Endpoint& endpoint, Picoseconds now) const;
  bool awaits_send_slot(EndpointId id, std::uint32_t bytes, Picoseconds now, LocalEvents& scheduled);
  void note_passed_on(EndpointId edge, std::vector<EndpointId>& credited_edges);
  void schedule_rounds(EndpointId id, std::uint32_t rounds, Picoseconds now, LocalEvents& scheduled) const;
  void pass_on(EndpointId id, std::uint32_t rounds, Picoseconds now, LocalEvents& scheduled) const;
  void advance(EndpointId id);
  void end_if_done(Endpoint& endpoint, Picoseconds now, LocalEvents& scheduled);

  const FabricTimeline& timeline_;
  const Fabric& fabric_;
  const Program& program_;
  Nics& nics_;
  std::uint64_t seed_;
  EndpointTable table_;
  std::vector<Endpoint>& endpoints_;
  RankTasks& tasks_;
  bool uses_switches_;
  Picoseconds skipped_in_messages_ = 0;  // the total length of the calls to `skip_packets`

  /// When a send rate allows the next packet: by node, and then by the first chip of a group for the group's sums.
  std::vector<Picoseconds> next_send_slots_;
};

}  // namespace podsim
