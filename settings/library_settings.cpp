#include "settings/library_settings.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include <fmt/format.h>

#include "collectives/algorithms.h"

namespace podsim {
namespace {

Bandwidth rate_if_set(const Point& point, std::string_view key) {
  return point.has(key) ? point.bandwidth(key) : Bandwidth{};
}

/// What all the scale-up links of a chip in a full domain can carry. A chip without any has its NIC's rate.
Bandwidth usable_by_a_chip(const std::optional<ScaleUp>& domain, Bandwidth nic_rate) {
  if (!domain) return nic_rate;
  double links = domain->links;
  if (domain->kind == "full-mesh") links *= std::max(1U, domain->chips) - 1;
  if (domain->kind == "torus") links *= 2 * (domain->slices.axes == 0 ? 3 : domain->slices.axes);
  if (domain->kind == "twin-switched") {
    links *= std::accumulate(domain->axis_rates.begin(), domain->axis_rates.end(),
                             3.0 - static_cast<double>(domain->axis_rates.size()));
  }
  return domain->cable.bandwidth * (links * domain->cable.efficiency);
}

/// Returns nothing unless the system sets one of the protocol's keys, which is how it says that it has the protocol.
std::optional<Protocol> read_protocol(const Point& point, std::string_view name, Bandwidth usable) {
  bool any = false;
  const auto key_if_set = [&](std::string_view last) {
    const std::string key = fmt::format("library.{}.{}", name, last);
    any |= point.find(key) != nullptr;
    return point.find(key) != nullptr ? key : "";
  };
  const auto latency = [&](std::string_view last) {
    const std::string key = key_if_set(last);
    return key.empty() ? Time{} : point.time(key);
  };
  const auto rate = [&](std::string_view last, Bandwidth otherwise) {
    const std::string key = key_if_set(last);
    return key.empty() ? otherwise : usable * point.number(key);
  };
  const Bandwidth inside = rate("rate", {});
  const std::string channel_rate = key_if_set("channel_rate");
  // A network profile sets this key on any system, so it does not give a library the protocol.
  const std::string network_channel_rate = fmt::format("library.{}.network_channel_rate", name);
  const Protocol protocol{
      latency("launch_latency"),
      latency("network_launch_latency"),
      {latency("step_latency"), latency("network_step_latency")},
      {inside, rate("network_rate", inside)},
      {channel_rate.empty() ? Bandwidth{} : point.bandwidth(channel_rate), rate_if_set(point, network_channel_rate)}};
  return any ? std::optional(protocol) : std::nullopt;
}

/// Where the system does not set a key of [library.experts], tokens pay what the library's sends do.
ExpertKernels read_expert_kernels(const Point& point, const LibraryParameters& library, Bandwidth usable) {
  const auto* const kind = std::ranges::find(protocol_kinds, ProtocolFamily::point_to_point, &ProtocolKind::family);
  const Protocol sends = library.protocols.at(kind - protocol_kinds.data()).value_or(Protocol{});
  const auto latency = [&](std::string_view key, Time otherwise) {
    return point.has(key) ? point.time(key) : otherwise;
  };
  return {.launch_latency = latency("library.experts.launch_latency",
                                    library.launch_latency + library.step_latency + sends.launch_latency),
          .network_latency =
              latency("library.experts.network_latency", library.network_latency + sends.network_launch_latency +
                                                             sends.step_latency[index_of(Tier::scale_out)]),
          .peer_latency = latency("library.experts.peer_latency", library.peer_latency),
          .send_rate = point.has("library.experts.rate") ? usable * point.number("library.experts.rate")
                                                         : sends.send_rate[index_of(Tier::scale_up)],
          .nic_share = point.has("library.experts.nic_share") ? point.number("library.experts.nic_share") : 1};
}

}  // namespace

LibraryParameters read_library(const Point& point, const Hardware& hardware) {
  LibraryParameters library{
      .launch_latency = point.time("library.launch_latency"),
      .step_latency = point.time("library.step_latency"),
      .peer_latency = point.time("library.peer_latency"),
      .copy_rate = rate_if_set(point, "library.copy_rate"),
      .in_switch_rate = rate_if_set(point, "library.in_switch_rate"),
      .chunk = point.bytes("library.chunk_bytes"),
      .p2p_ll_limit = point.bytes("library.p2p_ll_limit"),
      .one_ring = point.text("library.rings") == "one",
      .chained_trees = point.text("library.trees") == "chained",
      .network_latency = point.has("library.network_latency") ? point.time("library.network_latency") : Time{},
      .channels = point.small_count("library.channels"),
      .pxn_chips = point.small_count("library.pxn_chips"),
      .halves_between_domains = point.text("library.between_domains") == "halving-doubling"};
  if (point.has("library.channels_per_nic")) library.channels_per_nic = point.small_count("library.channels_per_nic");
  if (const auto& network = hardware.scale_out)
    library.nic_rate = network->cable.bandwidth * (network->cable.efficiency * network->planes);
  const Bandwidth usable = usable_by_a_chip(hardware.scale_up, library.nic_rate);
  for (std::size_t id = 0; id < protocol_kinds.size(); ++id)
    library.protocols.at(id) = read_protocol(point, protocol_kinds.at(id).name, usable);
  library.experts = read_expert_kernels(point, library, usable);
  const auto listed = point.list("library.algorithms");
  library.algorithms.assign(listed.begin(), listed.end());
  if (point.find("library.algorithms") == nullptr) {
    for (const std::string_view name : algorithm_names()) library.algorithms.emplace_back(name);
  }
  return library;
}

LibraryParameters sized_library(const Point& point, const LibraryParameters& library, const Blueprint& blueprint) {
  Hardware hardware = blueprint.hardware;
  if (!hardware.scale_up) return library;
  ScaleUp& domain = *hardware.scale_up;
  if (domain.kind == "full-mesh" && domain.chips == 0) {
    domain.chips = blueprint.domain_chips;
  } else if (blueprint.torus && domain.slices.axes == 0 && !domain.slices.cube) {
    domain.slices.axes = static_cast<std::uint32_t>(blueprint.torus->linked_axes().size());
  } else {
    return library;
  }
  LibraryParameters sized = read_library(point, hardware);
  sized.estimates = library.estimates;
  return sized;
}

}  // namespace podsim
