// The part of Partition for plain switches (NetworkState::is_plain_switch), where most hops of a large run are made.
//
// These switches have an event loop of their own, with the same effect as the general one. It leaves out the tests for
// what cannot happen at such a switch: credits, faults, loss, trains, and packets of the node's own.
#include "engine/packet/partition.h"

namespace podsim {

/// Occupies a link with a packet's header and that much payload, and posts the packet's arrival.
[[gnu::always_inline]] inline void Partition::put_on_wire(LinkId link, const Packet& packet, std::uint32_t payload) {
  const LinkParameters& parameters = links_[link];
  const Picoseconds arrival = occupy(link, (parameters.header + payload) * parameters.picoseconds_per_byte);
  events_for(parameters.partition, arrival).append(arrival, parameters.target, parameters.arrival_key, packet);
}

/// As `transmit`, for a data packet.
[[gnu::always_inline]] inline void Partition::transmit_plain(LinkId link, const Packet& packet) {
  ports_[link].bytes += packet.bytes;
  ++counters_.packet_hops;
  put_on_wire(link, packet, packet.bytes);
}

/// As `send_next`, on a link that PFC is not concerned with.
template <Partition::Buffering buffering>
[[gnu::always_inline]] inline void Partition::send_at_switch(LinkId link) {
  EgressPort& port = ports_[link];
  if (!port.injection.empty()) {
    const bool is_turn_of_data =
        buffering == Buffering::by_output && net_.output_queues->take_turn_for_data(link, false);
    if (!is_turn_of_data || port.queued_bytes == 0) {
      if (buffering == Buffering::by_output) net_.output_queues->note_control_sent(link);
      put_on_wire(link, pool_.pop(port.injection).packet, 0);
      return;
    }
  }
  if (port.queued_bytes == 0) return;
  QueuedPacket& next = pool_.pop(port.first_vc.straight);
  port.queued_bytes -= next.packet.bytes;
  if (buffering == Buffering::by_output || net_.roce.dcqcn) mark_ecn(link, next.packet);
  transmit_plain(link, next.packet);
  if (buffering == Buffering::shared) leave_shared_buffer(next.origin >> net_.vc_bits, next.packet);
}

/// As `serve_by_transport`.
template <Partition::Buffering buffering>
[[gnu::always_inline]] inline void Partition::serve_at_switch(LinkId link) {
  const EgressPort& port = ports_[link];
  if (port.free_at <= now_) {
    if (buffering == Buffering::shared && (port.pfc_frame_due || port.xoff_received)) [[unlikely]] {
      serve_by_transport(link);
      return;
    }
    send_at_switch<buffering>(link);
  }
  if (!port.idle()) wake_when_free(link);
}

/// As `switch_packet`, for a reply or a trimmed header that has been routed to `link`.
template <Partition::Buffering buffering>
[[gnu::always_inline]] inline void Partition::switch_control(LinkId link, const Packet& packet) {
  EgressPort& port = ports_[link];
  if (buffering == Buffering::shared || net_.output_queues->admit_control(link, 1)) {
    pool_.push(port.injection, packet, 0);
  } else {
    count(link, &Congestion::drops);
  }
  if (port.free_at <= now_ || !port.wake_pending) serve_at_switch<buffering>(link);
}

/// As `switch_packet`, for a data packet that has been routed to `link`.
template <Partition::Buffering buffering>
[[gnu::always_inline]] inline void Partition::switch_data(LinkId ingress, LinkId link, const Packet& packet) {
  EgressPort& port = ports_[link];
  if (port.free_at <= now_ && port.idle() && !port.xoff_received) {
    transmit_plain(link, packet);
    return;
  }
  if constexpr (buffering == Buffering::shared) {
    if (!enter_shared_buffer(ingress, link, packet)) return;
  } else if (!net_.output_queues->holds(link, 1, port.queued_bytes + packet.bytes)) {
    overflow(ingress, link, packet);
    return;
  }
  pool_.push(port.first_vc.straight, packet, net_.vc_id(ingress, packet.vc));
  port.queued_bytes += packet.bytes;
  if (port.free_at <= now_ || !port.wake_pending) serve_at_switch<buffering>(link);
  note_queue(link, port.queued_bytes);
}

/// As `handle`.
template <Partition::Buffering buffering>
[[gnu::always_inline]] inline void Partition::handle_at_switch(std::uint64_t order, Packet& packet) {
  const auto key = static_cast<std::uint32_t>(order);
  if (Event::type_of(key) != EventType::arrival || !packet.scale_out || packet.route == 0) [[unlikely]] {
    handle_rare(order, packet);
    return;
  }
  begin_event(order);
  const LinkId ingress = Event::subject_of(key);
  const LinkId link = net_.is_adaptive ? forward(ingress, packet) : scale_out_->forward(fabric_, node_, packet.route);
  if (packet.kind == PacketKind::data) {
    switch_data<buffering>(ingress, link, packet);
  } else {
    switch_control<buffering>(link, packet);
  }
  if (buffering == Buffering::shared && !pfc_pending_.empty()) process_pending();
}

/// As `handle`, for a `wake` event.
template <Partition::Buffering buffering>
[[gnu::always_inline]] inline void Partition::wake_at_switch(std::uint64_t order) {
  begin_event(order);
  const LinkId link = Event::subject_of(static_cast<std::uint32_t>(order));
  ports_[link].wake_pending = false;
  serve_at_switch<buffering>(link);
  if (buffering == Buffering::shared && !pfc_pending_.empty()) process_pending();
}

/// As `run_any_node`. A plain switch schedules nothing for itself but `wake` events.
template <Partition::Buffering buffering>
void Partition::run_switch(std::span<const DueEvent> events) {
  for (const DueEvent& due : events) {
    __builtin_prefetch((&due)[Calendar::lookahead - 1].packet);
    while (agenda_.first() <= due.order) wake_at_switch<buffering>(agenda_.pop());
    handle_at_switch<buffering>(due.order, *due.packet);
  }
  while (agenda_.first() != Agenda::none) wake_at_switch<buffering>(agenda_.pop());
}

void Partition::run_plain_switch(std::span<const DueEvent> events) {
  net_.output_queues ? run_switch<Buffering::by_output>(events) : run_switch<Buffering::shared>(events);
}

}  // namespace podsim
