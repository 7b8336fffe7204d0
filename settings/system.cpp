#include "settings/system.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/limits.h"
#include "core/quantity.h"
#include "settings/graph_system.h"
#include "settings/roce.h"
#include "topology/builder/builder.h"
#include "topology/faults/damage.h"
#include "workloads/chakra/replay.h"
#include "workloads/jobs/job_ranks.h"
#include "workloads/traffic/traffic.h"

namespace podsim {
namespace {

bool has_network(const Point& point, std::string_view table) {
  const std::string_view kind = point.text(fmt::format("{}.kind", table));
  return !kind.empty() && kind != "none";
}

void require(const Point& point, std::string_view table, std::string_view name, std::string_view example) {
  if (point.has(fmt::format("{}.{}", table, name))) return;
  for (const Key& key : keys()) {
    if (key.name.starts_with(table) && point.find(key.name) != nullptr) {
      throw InputError("{}: [{}] also needs {}, such as {} = \"{}\"", point.origin(key.name), table, name, name,
                       example);
    }
  }
}

Cable read_cable(const Point& point, std::string_view table) {
  require(point, table, "bandwidth", "400 Gb/s");
  const auto key = [table](std::string_view name) { return fmt::format("{}.{}", table, name); };
  return {point.bandwidth(key("bandwidth")), point.time(key("latency")),      point.number(key("efficiency")),
          point.bytes(key("packet_size")),   point.bytes(key("header_size")), point.small_count(key("credits"))};
}

void read_torus(const Point& point, ScaleUp& domain) {
  SliceRules& rules = domain.slices;
  rules.axes = point.small_count("scale_up.axes");
  rules.wrap_from = point.small_count("scale_up.wrap_from");
  if (point.has("scale_up.cube")) rules.cube = parse_shape(point.text("scale_up.cube"));
  for (const std::string& text : point.list("scale_up.shapes")) rules.shapes.push_back(parse_shape(text));
  for (const std::string& text : point.list("scale_up.wrap")) rules.wrap.push_back(parse_flag(text));
  for (const std::string& text : point.list("scale_up.axis_rates")) domain.axis_rates.push_back(parse_number(text));
  for (const std::string_view key : {"scale_up.wrap", "scale_up.axis_rates"}) {
    const std::size_t axes = rules.axes == 0 ? max_axes : rules.axes;
    if (point.list(key).size() > axes) {
      throw InputError("{}: has {} values for at most {} axes", point.origin(key), point.list(key).size(), axes);
    }
  }
  if (domain.chips == 0 && !rules.cube) {
    for (const Shape& shape : rules.shapes) domain.chips = std::max(domain.chips, chips_in(shape));
  }
  if (point.has("scale_up.ocs_ports")) {
    require(point, "scale_up", "reconfigure_time", "10 s");
    domain.ocs = {point.small_count("scale_up.ocs_ports"), point.small_count("scale_up.ocs_spare_ports"),
                  point.time("scale_up.reconfigure_time"), std::max(1U, point.small_count("scale_up.chips_per_host"))};
  }
  if (domain.cable.credits == 1) {
    throw InputError("{}: 1 is too few; a torus needs 2 to stay free of deadlock", point.origin("scale_up.credits"));
  }
}

ScaleUp read_scale_up(const Point& point) {
  ScaleUp domain{std::string(point.text("scale_up.kind")), read_cable(point, "scale_up"),
                 point.small_count("scale_up.chips")};
  if (domain.kind == "switched") {
    domain.switches = point.small_count("scale_up.switches");
    domain.switches_reduce = point.flag("scale_up.switches_reduce");
  }
  domain.links = point.has("scale_up.links") ? point.small_count("scale_up.links") : domain.switches;
  if (domain.links < domain.switches) {
    throw InputError("{}: {} cannot reach {} switches ({}); a chip needs a link to each",
                     point.origin("scale_up.links"), domain.links, domain.switches, point.origin("scale_up.switches"));
  }
  if (domain.kind == "torus") read_torus(point, domain);
  if (domain.kind == "twin-switched") {
    domain.server_chips = point.small_count("scale_up.server_chips");
    for (const std::string& text : point.list("scale_up.link_rates")) domain.axis_rates.push_back(parse_number(text));
    if (domain.axis_rates.size() > 3) {
      throw InputError("{}: has {} values for a chip's 3 links", point.origin("scale_up.link_rates"),
                       domain.axis_rates.size());
    }
  }
  return domain;
}

ScaleOut read_scale_out(const Point& point) {
  const ScaleOut network{.cable = read_cable(point, "scale_out"),
                         .rails = point.text("scale_out.wiring") == "rails" ? point.small_count("scale_out.rails") : 1,
                         .ports = point.small_count("scale_out.ports"),
                         .chips_per_leaf = point.small_count("scale_out.chips_per_leaf"),
                         .leaves_per_pod = point.small_count("scale_out.leaves_per_pod"),
                         .oversubscription = point.number("scale_out.oversubscription"),
                         .core_oversubscription = point.number("scale_out.core_oversubscription"),
                         .spray = point.text("scale_out.balancing") == "spray",
                         .queue_pairs = point.small_count("scale_out.queue_pairs"),
                         .planes = point.small_count("scale_out.planes"),
                         .roce = read_roce(point)};
  if (network.ports == 1) {
    throw InputError("{}: 1 is too few; give 2 or more, or 0 for no limit", point.origin("scale_out.ports"));
  }
  return network;
}

/// What all the scale-up links of a chip in a full domain can carry. Zero if there are none, or no limit to them.
Bandwidth usable_by_a_chip(const std::optional<ScaleUp>& domain) {
  if (!domain) return {};
  double links = domain->links;
  if (domain->kind == "full-mesh") links *= std::max(1U, domain->chips) - 1;
  if (domain->kind == "torus") links *= 2 * (domain->slices.axes == 0 ? 3 : domain->slices.axes);
  if (domain->kind == "twin-switched") {
    links *= std::accumulate(domain->axis_rates.begin(), domain->axis_rates.end(),
                             3.0 - static_cast<double>(domain->axis_rates.size()));
  }
  return domain->cable.bandwidth * (links * domain->cable.efficiency);
}

/// A library has the protocols that it sets a key of.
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
  const Protocol protocol{latency("launch_latency"),
                          latency("network_launch_latency"),
                          {latency("step_latency"), latency("network_step_latency")},
                          {inside, rate("network_rate", inside)}};
  return any ? std::optional(protocol) : std::nullopt;
}

LibraryParameters read_library(const Point& point, const Hardware& hardware) {
  const auto rate_if_set = [&](std::string_view key) { return point.has(key) ? point.bandwidth(key) : Bandwidth{}; };
  LibraryParameters library{.launch_latency = point.time("library.launch_latency"),
                            .step_latency = point.time("library.step_latency"),
                            .peer_latency = point.time("library.peer_latency"),
                            .copy_rate = rate_if_set("library.copy_rate"),
                            .in_switch_rate = rate_if_set("library.in_switch_rate"),
                            .chunk = point.bytes("library.chunk_bytes"),
                            .p2p_ll_limit = point.bytes("library.p2p_ll_limit"),
                            .one_ring = point.text("library.rings") == "one",
                            .chained_trees = point.text("library.trees") == "chained"};
  for (std::size_t id = 0; id < protocol_kinds.size(); ++id) {
    library.protocols.at(id) = read_protocol(point, protocol_kinds.at(id).name, usable_by_a_chip(hardware.scale_up));
  }
  const auto listed = point.list("library.algorithms");
  library.algorithms.assign(listed.begin(), listed.end());
  if (point.find("library.algorithms") == nullptr) {
    for (const std::string_view name : algorithm_names()) library.algorithms.emplace_back(name);
  }
  return library;
}

/// By what is replayed, a matrix or jobs; otherwise 0.
std::uint32_t ranks_needed(const Point& point) {
  if (is_replay(point)) return ranks_of_replay(point);
  if (const auto* traffic = point.contents<Traffic>("traffic")) return traffic->ranks;
  if (const auto* matrix = point.contents<Matrix>("matrix"); matrix != nullptr && !point.has("job"))
    return matrix->ranks;
  std::uint32_t ranks = 0;
  for (const JobRanks& job : ranks_of_jobs(point)) ranks = std::max(ranks, job.last() + 1);
  return ranks;
}

/// A torus comes only in some sizes.
Blueprint smallest_blueprint(const Hardware& hardware, SizeRequest request, std::uint32_t needed) {
  const std::uint32_t tries = hardware.scale_up && hardware.scale_up->kind == "torus" ? std::max(needed, 128U) : 0;
  for (request.ranks = needed; request.ranks < std::min(needed + tries, limits::ranks); ++*request.ranks) {
    try {
      return draw_blueprint(hardware, request);
    } catch (const InputError&) {
      continue;
    }
  }
  request.ranks = needed;
  return draw_blueprint(hardware, request);
}

}  // namespace

System read_system(const Point& point) {
  if (graph_in(point) != nullptr) {
    const Hardware hardware = read_graph_hardware(point);
    return {std::string(point.text("name")), hardware, read_library(point, hardware)};
  }
  require(point, "scale_up", "kind", "switched");
  require(point, "scale_out", "kind", "clos");
  System system{std::string(point.text("name")), {}, {}};
  if (has_network(point, "scale_up")) system.hardware.scale_up = read_scale_up(point);
  if (has_network(point, "scale_out")) system.hardware.scale_out = read_scale_out(point);
  if (!system.hardware.scale_up && !system.hardware.scale_out) {
    throw InputError("system {} has no network; give it a [scale_up] or [scale_out] table, or extend a preset",
                     quote(system.name));
  }
  system.library = read_library(point, system.hardware);
  return system;
}

Blueprint read_blueprint(const Point& point, const System& system) {
  SizeRequest request{.twist = point.flag("twist")};
  if (point.has("ranks")) request.ranks = point.small_count("ranks");
  if (point.has("ranks_per_domain")) request.ranks_per_domain = point.small_count("ranks_per_domain");
  if (point.has("shape")) request.shape = parse_shape(point.text("shape"));

  std::string place;
  for (const std::string_view key : {"ranks", "ranks_per_domain", "shape", "twist"}) {
    if (point.find(key) == nullptr || point.text(key) == "false") continue;
    place += (place.empty() ? "" : ", ") + point.origin(key);
    if (key != "twist") place += fmt::format(" {}", point.text(key));
  }
  Blueprint blueprint = at_place(fmt::format("{}{}{}", place, place.empty() ? "" : " on ", system.name), [&] {
    const std::uint32_t needed = request.ranks || request.shape ? 0 : ranks_needed(point);
    return needed == 0 ? draw_blueprint(system.hardware, request)
                       : smallest_blueprint(system.hardware, request, needed);
  });
  for (const std::string& text : point.list("faults")) {
    if (Fault fault = parse_fault(text); fault.target != Fault::Target::rank)
      blueprint.faults.push_back(std::move(fault));
  }
  return blueprint;
}

std::vector<std::string> check_faults(const Point& point, const Blueprint& blueprint) {
  if (blueprint.faults.empty()) return {};
  Blueprint designed = blueprint;
  designed.faults.clear();
  const Fabric healthy = build_fabric(designed);
  std::vector<std::string> warnings;
  for (const Fault& fault : blueprint.faults) {
    const std::string place = fmt::format("{} {}", point.origin("faults"), fault.text);
    const std::size_t links = at_place(place, [&] { return links_hit(healthy, fault).size(); });
    if (fault.target != Fault::Target::link || links == 1) continue;
    warnings.push_back(fmt::format("{} covers all {} links between them; for one, write {}-{}.0", place, links,
                                   fault.one, fault.other));
  }
  at_place(point.origin("faults"), [&] { build_fabric(blueprint); });
  return warnings;
}

bool applies(const Key& key, const Point& point) {
  if (const ImportedGraph* graph = graph_in(point)) return applies_to_graph(key.name, *graph);
  for (const std::string_view table : {"scale_up", "scale_out"}) {
    if (key.name.starts_with(table) && !key.name.ends_with(".kind") && !has_network(point, table)) return false;
  }
  return key.kinds.empty() || std::ranges::count(key.kinds, point.text("scale_up.kind")) > 0;
}

std::string_view why_unused(std::string_view key, const Point& point, const Blueprint& blueprint) {
  if (blueprint.domains() == 1) return "the ranks fit one domain";
  if (key == "scale_out.rails" && point.text("scale_out.wiring") != "rails") return "scale_out.wiring is not \"rails\"";
  if (key == "scale_out.queue_pairs" && point.text("scale_out.balancing") == "spray") return "packets are sprayed";
  if (key == "scale_out.core_oversubscription" && blueprint.pods() == 1) return "these ranks need no third tier";
  const bool above_leaves =
      key.ends_with(".oversubscription") || key.ends_with(".balancing") || key.ends_with(".queue_pairs");
  return above_leaves && blueprint.leaves() == 1 ? "the ranks fit one switch" : "";
}

std::vector<std::string> idle_keys(const Point& point) {
  std::vector<std::string> messages;
  for (const Key& key : keys()) {
    const Setting* setting = point.find(key.name);
    if (setting == nullptr || setting->from_preset || applies(key, point)) continue;
    if (graph_in(point) != nullptr) {
      messages.push_back(
          fmt::format("{} has no effect on {}, whose links are given by a graph", setting->origin, point.text("name")));
      continue;
    }
    const std::string kind = fmt::format("{}.kind", key.name.substr(0, key.name.find('.')));
    messages.push_back(fmt::format("{} has no effect on {}, whose {} is \"{}\"", setting->origin, point.text("name"),
                                   kind, point.text(kind)));
  }
  return messages;
}

}  // namespace podsim
