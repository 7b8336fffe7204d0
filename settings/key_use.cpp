#include "settings/key_use.h"

#include <algorithm>

#include <fmt/format.h>

#include "collectives/library_parameters.h"

namespace podsim {
namespace {

bool mentions(std::string_view name, const Names& parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

/// Whether the key has that value in any row of the sweep.
bool ever_is(const Point& point, std::string_view key, std::string_view value) {
  return point.text(key) == value || std::ranges::count(point.list(key), value) > 0;
}

std::string_view why_workload_ignores(std::string_view name, const Point& point, WorkloadUse use) {
  if (use.is_ocs_study) return "";
  if (mentions(name, {".ocs_", ".reconfigure_time", ".chips_per_host"})) return "only `podsim ocs` reads it";
  if ((name.starts_with("chip.") && name != "chip.name" && name != "chip.inherit") || name.starts_with("training.")) {
    if (use.trains)
      return mentions(name, {".fp8_"}) && !ever_is(point, "precision", "fp8") ? "no row has --precision fp8" : "";
    const bool times_operators = mentions(name, {"chip.tflops", "chip.memory_", "chip.matmul_efficiency"});
    return use.replays_operators && times_operators ? "" : "this run is not a training step";
  }
  if (name.starts_with("library.") && use.bypasses_library && point.find(name)->source == Source::flag)
    return "these transfers do not go through the library";
  if (name.starts_with("library.experts.") && !use.trains && !ever_is(point, "collective", "dispatch") &&
      !ever_is(point, "collective", "combine"))
    return "no row runs dispatch or combine";
  if (name == "scale_up.credits" && !ever_is(point, "engine", "packet")) return "only --engine packet models it";
  return "";
}

std::string_view why_fabric_ignores(std::string_view name, const Blueprint& blueprint) {
  const auto& domain = blueprint.hardware.scale_up;
  if (name.starts_with("scale_up.")) {
    const bool sizes_domain = name == "scale_up.kind" || name == "scale_up.chips";
    return blueprint.domain_chips == 1 && !sizes_domain ? "each domain has one rank" : "";
  }
  if (name == "training.shards_in_slice" && (!blueprint.torus || blueprint.domains() == 1))
    return "the ranks do not span several tori";
  if (!name.starts_with("library.")) return "";
  if (name == "library.rings" && blueprint.domains() == 1 && domain && domain->kind == "switched")
    return "one ring uses every port of a switched domain";
  if (blueprint.domains() == 1 &&
      mentions(name, {"network_", "nic", "peer_latency", "pxn_", "between_domains", "host_latency", ".pat_"}))
    return "the ranks fit one domain";
  const bool reduces_in_switch = domain && domain->switches_reduce && blueprint.domain_chips > 1;
  if (!reduces_in_switch && mentions(name, {".nvls.", "in_switch"})) return "no switch of these domains can reduce";
  if (blueprint.domain_chips == 1 && mentions(name, {"library.rings", "library.trees", "pxn_", "p2p_ll_limit"}))
    return "each domain has one rank";
  return "";
}

/// Whether the key is the only one that is set of a protocol's table. It then gives the library that protocol.
bool adds_protocol(std::string_view name, const Point& point) {
  const std::string_view table = name.substr(0, name.rfind('.') + 1);
  const auto is_its_table = [&](const ProtocolKind& kind) {
    return kind.family != ProtocolFamily::in_switch && table == fmt::format("library.{}.", kind.name);
  };
  const auto gives_protocol = [&](const Key& key) {
    return key.name.starts_with(table) && !key.name.ends_with(".network_channel_rate") &&
           point.find(key.name) != nullptr;
  };
  return std::ranges::any_of(protocol_kinds, is_its_table) && gives_protocol(core_keys().at(name)) &&
         std::ranges::count_if(core_keys(), gives_protocol) == 1;
}

std::string_view why_choice_ignores(std::string_view name, const Point& point) {
  if (name.starts_with("library.estimates.") && !point.has("library.estimates.rules"))
    return "the library has no library.estimates.rules";
  if (name == "library.nvls.network_channel_rate") return "in-switch reduction has no rate for each channel";
  const auto reduces_directly = [](const std::string& algorithm) {
    return algorithm.ends_with("direct") && !algorithm.starts_with("all-to-all:") &&
           !algorithm.starts_with("send-recv:");
  };
  if (name == "library.estimates.direct_limit" && point.find("library.algorithms") != nullptr &&
      std::ranges::none_of(point.list("library.algorithms"), reduces_directly))
    return "library.algorithms lack \"direct\"";
  const auto has_key_in = [&](std::string_view table) {
    return std::ranges::any_of(
        core_keys(), [&](const Key& key) { return key.name.starts_with(table) && point.find(key.name) != nullptr; });
  };
  if (name == "library.p2p_ll_limit" && !(has_key_in("library.ll.") && has_key_in("library.p2p.")))
    return "the library lacks [library.ll] or [library.p2p]";
  if (name == "library.channels" && !has_key_in("library.ll") && !has_key_in("library.simple.") &&
      !has_key_in("library.p2p.") && !has_key_in("library.nvls."))
    return "the library has no protocol";
  return "";
}

}  // namespace

std::string_view why_run_ignores(const Key& key, const Point& point, const Blueprint& blueprint, WorkloadUse use) {
  if (adds_protocol(key.name, point)) return "";
  for (const std::string_view reason : {why_workload_ignores(key.name, point, use),
                                        why_fabric_ignores(key.name, blueprint), why_choice_ignores(key.name, point)}) {
    if (!reason.empty()) return reason;
  }
  return "";
}

}  // namespace podsim
