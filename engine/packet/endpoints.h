// The chips' side of the packet engine: who may send what, and when a stage is over.
//
// A seat makes packets only as links take them, and an exchange interleaves its peers packet by packet. Where NICs
// carry a connection, the seat hands over whole messages instead, a round at a time. Each call touches the state of one
// chip only, so partitions share one Endpoints without locks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/packet/endpoint_table.h"

namespace podsim {

/// What a seat does when asked for a packet.
struct SendRequest {
  enum class Kind : std::uint8_t { nothing, packet, message };

  Kind kind = Kind::nothing;
  LinkId link = 0;
  Packet packet;
};

class Endpoints {
 public:
  Endpoints(const FabricTimeline& timeline, const Program& program, Nics& nics, std::uint64_t seed);

  /// Whether any switch adds or multicasts.
  bool uses_switches() const { return uses_switches_; }
  const RankTasks& tasks() const { return tasks_; }

  void start(TaskId task, Picoseconds now, LocalEvents& scheduled);
  void release_round(EndpointId id);

  /// Nothing if the seat has no packet or enough already wait for their links. A chip's seats take turns at its send
  /// rate. Adds to `given_room` the edges, at other hosts, for which this has made room.
  SendRequest next_packet(EndpointId id, Picoseconds now, LocalEvents& scheduled,
                          std::vector<EndpointId>& credited_edges);

  /// A edge's receiver has passed on one more round, which frees room for another.
  void add_chunk_credit(EndpointId edge) { ++endpoints_[edge].rounds_credited; }
  Node node_of(EndpointId endpoint) const { return endpoints_[endpoint].chip; }

  /// A link has taken one of the seat's packets.
  void sent(EndpointId id, Picoseconds now, LocalEvents& scheduled);

  /// A NIC has made a packet for the seat that is metered, or ends a message.
  void sent_by_nic(const Nics::Sent& sent, Picoseconds now, LocalEvents& scheduled);

  void receive(EndpointId id, std::uint32_t round, std::uint64_t bytes, Picoseconds now, LocalEvents& scheduled);
  void acknowledge(EndpointId id, Picoseconds now) { tasks_.note_acknowledgement(endpoints_[id].task, now); }

  /// Who still waits, and for whom; empty if all are done.
  std::string describe_waiting() const;

 private:
  Picoseconds book_send_slot(const Endpoint& endpoint, Bandwidth rate, std::uint32_t bytes, Picoseconds now);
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
  std::vector<Picoseconds> next_send_slots_;  // by node, at its send rate
};

}  // namespace podsim
