// What the NICs (host/nics.h) and the transports say to each other.
//
// A transport keeps both ends of each queue pair, and decides what a queue pair sends next and when. The NICs decide
// whose turn it is, and route the packets. Each call touches the state of one chip only. A transport has these members:
//
//   open(id)                              adds the queue pairs of a new connection
//   post(id, packets)                     lets the connection send that many packets, counted from its first
//   has_packet(qp), next_send(qp)         whether the queue pair has a packet that its window allows, and from when
//   next_route(qp, now)                   the route that this packet wants; it stays the same until the packet is made
//   make_packet(qp, now, scheduled, out)  fills in the packet, and returns whether it was sent before
//   receive(packet, now, received)        handles a packet at either end
//   check_timer(qp, now, scheduled)       handles a `retransmit_timeout` event
//   counts(qp)                            how far both ends have come; called only between windows, as is the next
//   skip(qp, packets)                     takes posted packets, which have not been sent, out of the current message
//
// Skipped packets use no PSNs, so a packet's place in its messages is its PSN plus the packets skipped so far.
#pragma once

#include <cstdint>

#include <boost/container/static_vector.hpp>

#include "engine/packet/kernel/event.h"
#include "engine/packet/transport/segmentation.h"

namespace podsim {

/// The index of a connection, in the order of the calls to Nics::connect.
using ConnectionId = std::uint32_t;

/// A one-way flow of equal messages, one for each round, from one endpoint to another.
struct Connection {
  Chip from = 0;
  Chip to = 0;
  EndpointId sender = 0;
  EndpointId receiver = 0;
  Segmentation message;              // the packets of each message
  std::uint32_t entropy_offset = 0;  // added to RouteRequest::entropy, to start connections on different paths
  bool rate_limited = false;         // whether the sending chip's send rate (Costs::send_rate) applies
  Bandwidth rate;                    // the most that the connection may send; zero for no limit
  std::uint32_t first_qp = 0;        // the first of its consecutive queue pairs; set by Nics::connect
  std::uint32_t qps = 0;             // how many queue pairs it has; set by Nics::connect
  std::uint32_t packets = 0;         // in all its rounds, less those skipped; set by Nics::connect
};

/// The packets of one queue pair, over all its messages. Only the last count includes skipped ones.
struct QueuePairCounts {
  std::uint32_t posted = 0;
  std::uint32_t sent = 0;  // at least once
  std::uint32_t received = 0;
  std::uint32_t acknowledged = 0;  // without a gap from the first
  std::uint32_t skipped = 0;
};

/// A packet for the sender, and the route that it wants.
struct Reply {
  Packet packet{};
  RouteRequest route;
};

/// The effects of a packet that has reached a NIC.
struct Received {
  const Connection* connection = nullptr;
  std::uint32_t round = 0;
  std::uint64_t bytes = 0;    // payload to hand to the receiving endpoint, as part of `round`
  bool acknowledged = false;  // whether the packet acknowledges data for the first time
  bool may_send = false;      // whether the packet may have given its queue pair something to send

  /// To send back: a CNP, an ACK or a NAK, or a CNP and one of the others.
  boost::container::static_vector<Reply, 2> replies;
};

}  // namespace podsim
