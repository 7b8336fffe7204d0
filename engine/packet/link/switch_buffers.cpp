#include "engine/packet/link/switch_buffers.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"

namespace podsim {
namespace {

/// The default buffer, as seconds of all ports' traffic: a 51.2 Tb/s switch has about 160 MB.
constexpr double usual_buffer_s = 25e-6;

Bytes full_packet(const Cable& cable) { return on_the_wire(cable.packet, cable); }

std::uint64_t headroom_of(const LinkKind& kind, const Roce& roce) {
  if (roce.flow_control != FlowControl::pfc) return 0;
  return std::min<std::uint64_t>(roce.headroom.value_or(headroom_needed(kind, roce)).count, (1U << 31) - 1);
}

/// The size of a switch's shared pool: its buffer, less each port's headroom and the packet that triggers its XOFF.
std::int64_t shared_bytes(const Fabric& fabric, const ScaleOut& network, Node node) {
  const Bytes packet = full_packet(network.cable);
  const bool is_imported = fabric.blueprint().hardware.graph != nullptr;
  std::uint64_t reserved = 0;
  std::uint32_t links = 0;
  std::uint32_t width = 1;  // a link of several cables stands for as many switches side by side
  Bandwidth port_rate;
  for (const LinkId link : fabric.links_from(node)) {
    const LinkKind& kind = fabric.kind_of(link);
    if (kind.tier != Tier::scale_out) continue;
    reserved += headroom_of(kind, network.roce) + packet.count;
    ++links;
    width = std::max(width, kind.width);
    port_rate = std::max(port_rate, is_imported ? kind.cable.bandwidth : network.cable.bandwidth);
  }
  if (const auto& given = network.roce.switch_buffer) {
    const std::uint64_t buffer = given->count * width;
    if (buffer > reserved) return static_cast<std::int64_t>(buffer - reserved);
    throw InputError("scale_out.switch_buffer is {}, but {} needs more than {} for the headroom of its {} ports",
                     format_bytes(*given), fabric.node_name(node), format_bytes({reserved / width}), links);
  }
  const double ports = std::max(network.ports, links);
  const double usual = ports * std::max(usual_buffer_s * port_rate.bytes_per_second * width, 48 * packet.real());
  return static_cast<std::int64_t>(std::max(usual - static_cast<double>(reserved), usual / 2));
}

/// Calls `visit(node, shared_bytes)` for each node with a scale-out link, unless the network has no shared buffers.
/// The chips come last. They use their buffers only for what they relay.
template <typename Visit>
void for_each_switch(const Fabric& fabric, const Visit& visit) {
  const auto& network = fabric.blueprint().hardware.scale_out;
  if (!network || network->ultra_ethernet || network->roce.flow_control == FlowControl::credits) return;
  const auto is_scale_out = [&](LinkId link) { return fabric.kind_of(link).tier == Tier::scale_out; };
  for (Node index = 0; index < fabric.nodes(); ++index) {
    const Node node = (index + fabric.chips()) % fabric.nodes();
    if (std::ranges::any_of(fabric.links_from(node), is_scale_out)) visit(node, shared_bytes(fabric, *network, node));
  }
}

}  // namespace

/// Besides the round trip, the PFC frame waits for one packet, and the paused sender finishes another.
Bytes headroom_needed(const LinkKind& kind, const Roce& roce) {
  const Time loop = kind.cable.latency * 2 + roce.pause_response;
  return {2 * full_packet(kind.cable).count + pause_frame_bytes +
          static_cast<std::uint64_t>(std::ceil(kind.usable().bytes_per_second * loop.seconds()))};
}

void check_switch_buffers(const Fabric& fabric) {
  for_each_switch(fabric, [](Node, std::int64_t) {});
}

SwitchBuffers::SwitchBuffers(const Fabric& fabric, const Roce& roce) : roce_(roce) {
  for_each_switch(fabric, [&](Node node, std::int64_t shared) {
    ports_.resize(fabric.links().size());
    pools_.resize(fabric.nodes());
    pools_[node].free = shared;
    for (const LinkId link : fabric.links_from(node)) {
      ports_[link].headroom_left = static_cast<std::uint32_t>(headroom_of(fabric.kind_of(link), roce));
    }
  });
}

double queue_that_pauses(const ScaleOut& network) {
  constexpr double ports = 8;
  const Roce& roce = network.roce;
  if (roce.xoff) return ports * roce.xoff->real();
  const double usual =
      std::max<double>(network.ports, ports) * usual_buffer_s * network.cable.bandwidth.bytes_per_second;
  return (roce.switch_buffer ? roce.switch_buffer->real() : usual) * ports * roce.pause_share /
         (1 + ports * roce.pause_share);
}

std::vector<BufferUse> SwitchBuffers::take_use() {
  std::vector<BufferUse> uses;
  uses.reserve(ports_.size());
  for (Port& port : ports_)
    uses.push_back({std::exchange(port.peak, port.shared), std::exchange(port.has_paused, port.pausing)});
  return uses;
}

}  // namespace podsim
