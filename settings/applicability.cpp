#include "settings/applicability.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "settings/graph_system.h"
#include "settings/roce.h"
#include "settings/system.h"

namespace podsim {
namespace {

/// "scale_up" or "scale_out" for a key of that table, and otherwise nothing. `network` stands for keys of the second.
std::string_view network_table_of(const Key& key) {
  if (key.name == "network") return "scale_out";
  const std::string_view table = key.name.substr(0, key.name.find('.'));
  return table == "scale_up" || table == "scale_out" ? table : "";
}

std::string kind_key_of(const Key& key) { return fmt::format("{}.kind", network_table_of(key)); }

bool has_blocks(const Point& point) { return !graph_in(point) && point.text("scale_out.kind") == "direct-connect"; }

/// A graph's first role is that of its chips.
bool has_third_tier(const Blueprint& blueprint) {
  return blueprint.hardware.graph ? blueprint.hardware.graph->roles.size() > 3 : blueprint.pods() != 1;
}

/// Returns why a need is not met, or nothing if it is met.
std::string_view why_unmet(Need need, const Point& point, const Blueprint& blueprint) {
  const auto unless = [](bool is_met, std::string_view reason) { return is_met ? "" : reason; };
  const std::string_view flow_control = flow_control_of(point);
  const bool is_ultra_ethernet = point.text("scale_out.transport") == "ultra-ethernet";
  constexpr std::array of_roce{Need::roce_transport, Need::dcqcn, Need::pfc, Need::shared_buffer, Need::credits};
  if (is_ultra_ethernet && std::ranges::count(of_roce, need) > 0) return "scale_out.transport is \"ultra-ethernet\"";
  switch (need) {
    case Need::nothing:
    case Need::roce_transport:
      break;
    case Need::rails:
      return unless(point.text("scale_out.wiring") != "top-of-rack",
                    "scale_out.wiring is not \"rails\" or \"rail-only\"");
    case Need::hashing:
      return unless(point.text("scale_out.balancing") == "ecmp", "packets are sprayed");
    case Need::several_leaves:
      if (blueprint.leaves() > 1 && blueprint.leaves() == blueprint.scale_out.value().networks)
        return "each rail fits one switch";
      return unless(blueprint.leaves() != 1,
                    blueprint.is_direct_connect() ? "the ranks fit one block" : "the ranks fit one switch");
    case Need::third_tier:
      return unless(has_third_tier(blueprint), "these ranks need no third tier");
    case Need::packet_engine:
      return unless(std::ranges::count(point.list("engine"), "packet") > 0, "only --engine packet models it");
    case Need::ultra_ethernet:
      return unless(is_ultra_ethernet, "scale_out.transport is not \"ultra-ethernet\"");
    case Need::dcqcn:
      return unless(point.text("scale_out.congestion_control") == "dcqcn",
                    "scale_out.congestion_control is not \"dcqcn\"");
    case Need::pfc:
      return unless(flow_control == "pfc", "scale_out.flow_control is not \"pfc\"");
    case Need::dynamic_xoff:
      return unless(!point.has("scale_out.pause_at"), "scale_out.pause_at is given");
    case Need::shared_buffer:
      return unless(flow_control != "credits", "scale_out.flow_control is \"credits\"");
    case Need::credits:
      return unless(flow_control == "credits", "scale_out.flow_control is not \"credits\"");
  }
  return "";
}

/// Returns why a scale-out key changes nothing on this fabric, or nothing if it changes something.
std::string_view why_unused(const Key& key, const Point& point, const Blueprint& blueprint, WorkloadUse use) {
  if (key.name == "scale_out.reconfigure_time" && !use.is_ocs_study) return "only `podsim ocs schedule` reads it";
  // A graph has its switches, and they are priced, whichever of its chips are ranks.
  if (blueprint.hardware.graph && (is_price_key(key.name) || key.name == "scale_out.ports")) return "";
  if (blueprint.hardware.graph && key.name == "scale_out.relay") return "only a generated Clos relays round a dead NIC";
  if (blueprint.hardware.graph && key.generator == "clos" && !key.name.ends_with("oversubscription"))
    return "the Slurm topology gives the wiring";
  if (blueprint.domains() == 1) return "the ranks fit one domain";
  if (key.name == "scale_out.wiring" && blueprint.domain_chips == 1 && !point.has("scale_out.rails"))
    return "domains of one chip make one rail";
  if (key.name == "scale_out.relay" && blueprint.domain_chips == 1) return "a domain has no other chip";
  if (key.name == "scale_out.relay" && std::ranges::count(blueprint.faults, 0.0, &Fault::capacity) == 0)
    return "no fault takes a link down";
  if (key.name == "scale_out.balancing" && blueprint.has_planes_apart()) return "";
  for (const Need need : key.needs) {
    if (const std::string_view reason = why_unmet(need, point, blueprint); !reason.empty()) return reason;
  }
  return "";
}

/// A system file describes a whole cluster, so it is normal that a small run leaves some of its keys unused.
bool is_meant_for_this_run(const Key& key, const Setting& setting, const Point& point) {
  return setting.values.size() != 1 || setting.source == Source::flag ||
         (key.warns_in_files && setting.source != Source::preset && point.text(key.name) != key.fallback);
}

/// Returns why a key of [library] changes nothing in the point's library, or nothing if it may change something.
std::string_view why_library_ignores(const Key& key, const Point& point) {
  if (key.name == "library.nvls.channel_rate") return "whose in-switch reduction has no rate for each channel";
  // A network profile gives any library its network_channel_rate, and a stored scenario repeats it.
  const bool is_profiled = key.name.ends_with(".network_channel_rate") && point.has("network");
  const bool needs_channels = key.name.ends_with("channel_rate") || key.name == "library.channels_per_nic";
  if (needs_channels && !is_profiled && point.small_count("library.channels") == 0)
    return "which has no library.channels";
  if (key.name == "library.pxn_chips" && point.find("library.algorithms") != nullptr &&
      std::ranges::none_of(point.list("library.algorithms"), [](const auto& name) { return name.ends_with("pxn"); }))
    return "whose library.algorithms lack \"pxn\"";
  return "";
}

}  // namespace

bool applies(const Key& key, const Point& point) {
  const std::string_view table = network_table_of(key);
  const auto graph = graph_in(point);
  if (table.empty()) return true;
  if (graph) return key.on_graphs && has_links_in(*graph, table == "scale_up" ? Tier::scale_up : Tier::scale_out);
  if (!key.name.ends_with(".kind") && !has_network(point, table)) return false;
  // A direct-connect network deals packets over its paths by their weights.
  if (key.name == "scale_out.balancing" || key.name == "scale_out.queue_pairs") return !has_blocks(point);
  return key.generator.empty() || key.generator == each_generator || key.generator == point.text(kind_key_of(key));
}

std::vector<std::string> inapplicable_keys(const Point& point) {
  std::vector<std::string> warnings;
  for (const Key& key : core_keys()) {
    const Setting* setting = point.find(key.name);
    if (setting == nullptr || setting->source == Source::preset) continue;
    if (const std::string_view ignored = why_library_ignores(key, point); !ignored.empty())
      warnings.push_back(fmt::format("{} has no effect on {}, {}", setting->origin, point.text("name"), ignored));
    if (applies(key, point)) continue;
    const std::string reason = graph_in(point)
                                   ? "links are given by a graph"
                                   : fmt::format("{} is \"{}\"", kind_key_of(key), point.text(kind_key_of(key)));
    warnings.push_back(fmt::format("{} has no effect on {}, whose {}", setting->origin, point.text("name"), reason));
  }
  if (point.has("network") && graph_in(point) && applies(core_keys().at("network"), point)) {
    warnings.push_back(fmt::format("{}: its link latency has no effect on {}, whose links are given by a graph",
                                   point.origin("network"), point.text("name")));
  }
  if (point.has("network") && has_blocks(point) && point.text("scale_out.balancing") != "spray") {
    warnings.push_back(
        fmt::format("{}: its balancing has no effect on {}, whose blocks spray packets by the paths' weights",
                    point.origin("network"), point.text("name")));
  }
  return warnings;
}

void UnusedKeys::add(const Point& point, const Blueprint& blueprint, WorkloadUse use) {
  if (point.flag("fast_forward") && point.text("engine") != "packet" &&
      std::ranges::count(point.list("engine"), "packet") == 0)
    reasons_[point.find("fast_forward")->origin] = "only --engine packet has anything to skip";
  for (const Key& key : core_keys()) {
    const Setting* setting = point.find(key.name);
    if (setting == nullptr || (key.scope != Scope::system && key.name != "network")) continue;
    if (!is_meant_for_this_run(key, *setting, point) || !applies(key, point)) continue;
    if (!why_library_ignores(key, point).empty()) continue;
    const std::string_view reason = network_table_of(key) == "scale_out" ? why_unused(key, point, blueprint, use)
                                                                         : why_run_ignores(key, point, blueprint, use);
    if (!reasons_.contains(setting->origin) || reason.empty()) reasons_[setting->origin] = reason;
  }
}

std::vector<std::string> UnusedKeys::warnings() const {
  std::vector<std::string> warnings;
  for (const auto& entry : reasons_) {
    if (!entry.second.empty()) warnings.push_back(fmt::format("{} has no effect, since {}", entry.first, entry.second));
  }
  return warnings;
}

}  // namespace podsim
