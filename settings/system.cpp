#include "settings/system.h"

#include <algorithm>

#include "core/error.h"
#include "core/quantity.h"
#include "settings/direct_connect_settings.h"
#include "settings/estimate_settings.h"
#include "settings/graph_system.h"
#include "settings/library_settings.h"
#include "settings/roce.h"

namespace podsim {
namespace {

/// Throws an InputError if `table` has any key, but lacks the key `name`.
void require(const Point& point, std::string_view table, std::string_view name, std::string_view example) {
  if (point.has(fmt::format("{}.{}", table, name))) return;
  for (const Key& key : core_keys()) {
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
  ScaleOut network{.cable = read_cable(point, "scale_out"),
                   .rails = point.text("scale_out.wiring") == "top-of-rack" ? 1 : point.small_count("scale_out.rails"),
                   .rail_only = point.text("scale_out.wiring") == "rail-only",
                   .relay = point.flag("scale_out.relay"),
                   .ports = point.small_count("scale_out.ports"),
                   .chips_per_leaf = point.small_count("scale_out.chips_per_leaf"),
                   .leaves_per_pod = point.small_count("scale_out.leaves_per_pod"),
                   .oversubscription = point.number("scale_out.oversubscription"),
                   .core_oversubscription = point.number("scale_out.core_oversubscription"),
                   .balancing = point.choice<Balancing>("scale_out.balancing"),
                   .queue_pairs = point.small_count("scale_out.queue_pairs"),
                   .planes = point.small_count("scale_out.planes"),
                   .roce = read_roce(point, point.bandwidth("scale_out.bandwidth") * point.number("scale_out.planes")),
                   .ultra_ethernet = read_ultra_ethernet(point)};
  network.kind = point.text("scale_out.kind");
  if (network.ports == 1) {
    throw InputError("{}: 1 is too few; give 2 or more, or 0 for no limit", point.origin("scale_out.ports"));
  }
  if (network.kind == "direct-connect") read_direct_connect(point, network);
  return network;
}

System system_on(const Point& point, const Hardware& hardware) {
  System system{std::string(point.text("name")), hardware, read_library(point, hardware)};
  system.library.estimates = read_estimates(point, hardware);
  return system;
}

}  // namespace

bool has_network(const Point& point, std::string_view table) {
  const std::string_view kind = point.text(fmt::format("{}.kind", table));
  return !kind.empty() && kind != "none";
}

System read_system(const Point& point) {
  if (graph_in(point)) return system_on(point, read_graph_hardware(point));
  require(point, "scale_up", "kind", "switched");
  require(point, "scale_out", "kind", "clos");
  Hardware hardware;
  if (has_network(point, "scale_up")) hardware.scale_up = read_scale_up(point);
  if (has_network(point, "scale_out")) hardware.scale_out = read_scale_out(point);
  if (!hardware.scale_up && !hardware.scale_out) {
    throw InputError("system {} has no network; give it a [scale_up] or [scale_out] table, or extend a preset",
                     quote(point.text("name")));
  }
  return system_on(point, hardware);
}

System read_system(const Point& point, const Blueprint& blueprint) {
  System system = read_system(point);
  system.library = sized_library(point, system.library, blueprint);
  return system;
}

}  // namespace podsim
