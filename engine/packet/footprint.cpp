#include "engine/packet/footprint.h"

#include <fmt/format.h>

#include "engine/packet/fast_forward.h"
#include "engine/packet/host/transport_size.h"
#include "engine/packet/network_state.h"

namespace podsim {

std::optional<std::string> why_too_large(const Fabric& fabric, const Program& program, Bytes memory,
                                         bool fast_forward) {
  constexpr std::string_view advice = "use the flow engine (--engine flow) or fewer ranks";
  const std::uint64_t endpoints = endpoints_in(program);
  if (endpoints > most_endpoints) {
    return fmt::format(
        "too many connections for the packet engine: {} senders and receivers, past the limit of 2^25; {}",
        format_count(endpoints), advice);
  }
  const TransportSize transport = transport_size(fabric, program);
  if (transport.queue_pairs > Nics::most_queue_pairs) {
    return fmt::format("the packet engine would need {} queue pairs, past the limit of 2^26 queue pairs; {}",
                       format_count(transport.queue_pairs), advice);
  }
  const Bytes needed{
      fabric.links().size() * (sizeof(EgressPort) + sizeof(LinkParameters)) + endpoints * sizeof(Endpoint) +
      Nics::bytes_for(fabric, transport.connections, transport.queue_pairs) +
      (fast_forward ? FastForward::bytes_for(fabric.links().size(), endpoints + transport.queue_pairs) : 0)};
  if (needed <= memory) return std::nullopt;
  return fmt::format(
      "the packet engine would need at least {:.3g} GB of memory, but this process may use {:.3g} GB; {}",
      needed.real() / 1e9, memory.real() / 1e9, advice);
}

}  // namespace podsim
