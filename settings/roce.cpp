#include "settings/roce.h"

#include <cmath>

#include "core/error.h"
#include "core/names.h"
#include "engine/packet/link/credits.h"
#include "engine/packet/link/switch_buffers.h"

namespace podsim {
namespace {

void require_order(const Point& point, std::string_view lower, Bytes low, std::string_view upper, Bytes high) {
  if (low <= high) return;
  throw InputError("{}: {} is {}, but must not be above {}, which is {}",
                   point.origin(point.has(lower) ? lower : upper), lower, format_bytes(low), upper, format_bytes(high));
}

/// Depths and steps that are not given are those of the DCQCN paper, scaled from its 40 Gb/s.
Dcqcn read_dcqcn(const Point& point, Bandwidth nic_rate) {
  const double scale = nic_rate.bytes_per_second / 5e9;
  const auto key = [](std::string_view name) { return fmt::format("scale_out.dcqcn.{}", name); };
  const auto depth = [&](std::string_view name, double bytes) {
    return point.has(key(name)) ? point.bytes(key(name)) : Bytes{static_cast<std::uint64_t>(std::ceil(bytes * scale))};
  };
  const auto step = [&](std::string_view name, Bandwidth usual) {
    return point.has(key(name)) ? point.bandwidth(key(name)) : usual;
  };
  const Bandwidth additive = step("additive_increase", {5e6 * scale});
  const Dcqcn rules{depth("kmin", 5e3),
                    depth("kmax", 200e3),
                    point.number(key("pmax")),
                    point.number(key("g")),
                    point.time(key("notify_interval")),
                    point.time(key("alpha_interval")),
                    point.time(key("increase_interval")),
                    point.bytes(key("increase_bytes")),
                    point.small_count(key("recovery_steps")),
                    additive,
                    step("hyper_increase", additive * 10),
                    point.bandwidth(key("min_rate"))};
  require_order(point, key("kmin"), rules.k_min, key("kmax"), rules.k_max);
  return rules;
}

}  // namespace

std::string_view flow_control_of(const Point& point) {
  constexpr std::string_view key = "scale_out.flow_control";
  return point.has("graph") && point.find(key) == nullptr ? "credits" : point.text(key);
}

std::optional<UltraEthernet> read_ultra_ethernet(const Point& point) {
  if (point.text("scale_out.transport") != "ultra-ethernet") return std::nullopt;
  return UltraEthernet{point.flag("scale_out.trimming")};
}

Roce read_roce(const Point& point, Bandwidth nic_rate) {
  const auto size = [&](std::string_view key) {
    return point.has(key) ? std::optional(point.bytes(key)) : std::nullopt;
  };
  Roce roce{
      flow_control_of(point) == "credits" ? FlowControl::credits : point.choice<FlowControl>("scale_out.flow_control"),
      size("scale_out.switch_buffer"),
      size("scale_out.headroom"),
      point.number("scale_out.pause_share"),
      size("scale_out.pause_at"),
      size("scale_out.resume_at"),
      point.time("scale_out.pause_response"),
      point.number("scale_out.loss_rate"),
      point.small_count("scale_out.ack_interval"),
      point.time("scale_out.retransmit_timeout")};
  if (roce.xon && !roce.xoff) throw InputError("{}: needs scale_out.pause_at too", point.origin("scale_out.resume_at"));
  if (roce.xon) require_order(point, "scale_out.resume_at", *roce.xon, "scale_out.pause_at", *roce.xoff);
  if (point.text("scale_out.congestion_control") == "dcqcn") roce.dcqcn = read_dcqcn(point, nic_rate);
  return roce;
}

std::vector<std::string> check_buffers(const Fabric& fabric) {
  const ScaleOut network = fabric.blueprint().hardware.scale_out.value_or(ScaleOut{});
  const Roce& roce = network.roce;
  std::vector<std::string> warnings;
  if (network.balancing == Balancing::reps && !network.ultra_ethernet && fabric.blueprint().domains() > 1) {
    warnings.emplace_back(
        "scale_out.balancing is \"reps\", which needs the acknowledgements of scale_out.transport = "
        "\"ultra-ethernet\"; "
        "without them the packet engine sprays evenly");
  }
  Bytes headroom;
  for (const LinkKind& kind : fabric.kinds()) {
    if (kind.tier == Tier::scale_out && network.flow_control() != FlowControl::credits) {
      headroom = std::max(headroom, headroom_needed(kind, roce));
    } else if (const std::uint32_t needed = credits_for_full_rate(kind.cable);
               kind.cable.credits != 0 && kind.cable.credits < needed) {
      warnings.push_back(fmt::format("{}.credits is {}, but a link needs {} to run at full rate in the packet engine",
                                     kind.tier == Tier::scale_up ? "scale_up" : "scale_out", kind.cable.credits,
                                     needed));
    }
  }
  if (network.flow_control() == FlowControl::pfc && roce.headroom && *roce.headroom < headroom) {
    warnings.push_back(
        fmt::format("scale_out.headroom is {}, but a port needs {} for two packets, the round trip and the pause "
                    "response; PFC may lose packets",
                    format_bytes(*roce.headroom), format_bytes(headroom)));
  }
  check_switch_buffers(fabric);
  return warnings;
}

}  // namespace podsim
