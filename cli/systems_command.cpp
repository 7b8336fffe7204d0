// `podsim systems`, which lists the presets or prints one.
#include <iostream>
#include <span>

#include "cli/commands.h"
#include "settings/system.h"
#include "settings/system_files.h"

namespace podsim {
namespace {

std::string describe_links(std::string_view wiring, std::uint32_t count, const Cable& cable) {
  return fmt::format("{}, {}{:g} GB/s", wiring, count == 1 ? "" : fmt::format("{} x ", count),
                     cable.bandwidth.gigabytes_per_second());
}

std::string describe_domain(const ScaleUp& domain) {
  if (domain.axis_rates.empty()) return describe_links(domain.kind, domain.links, domain.cable);
  std::string rates;
  for (const double rate : domain.axis_rates) {
    rates += fmt::format("{}{:g}", rates.empty() ? "" : "/", rate * domain.cable.bandwidth.gigabytes_per_second());
  }
  return fmt::format("{}, {} GB/s", domain.kind, rates);
}

std::vector<Field> system_row(const Preset& preset) {
  const Settings settings = load_system(std::string(preset.name), {}, "system", core_keys());
  const Point point(settings);
  const Hardware hardware = read_system(point).hardware;
  const auto& up = hardware.scale_up;
  const auto& out = hardware.scale_out;
  const std::string domain = !up ? "1" : up->chips == 0 ? "any" : format_count(up->chips);
  const std::string_view wiring = point.text(out && out->kind != "clos" ? "scale_out.kind" : "scale_out.wiring");
  return {{"system", std::string(preset.name)},
          {"domain", domain},
          {"scale_up", up ? describe_domain(*up) : "none"},
          {"scale_out", out ? describe_links(wiring, out->planes, out->cable) : "none"},
          {"basis", std::string(point.text("basis"))},
          {"evidence", std::string(point.text("evidence"))},
          {"description", std::string(point.text("description"))}};
}

}  // namespace

int systems_command(const Invocation& invocation, Console& console) {
  const Point point(invocation.settings);
  if (invocation.operand && point.text("format") == "table") {
    std::cout << find_preset(*invocation.operand).toml;
    return 0;
  }
  Table table;
  for (const Preset& preset : invocation.operand ? std::span(&find_preset(*invocation.operand), 1) : presets()) {
    table.add_row(system_row(preset));
  }
  if (point.text("format") != "table") {
    console.print(table, point);
    return 0;
  }
  console.print(without(table, {"basis", "description"}), point);
  std::cout << "\nA domain is in chips, and rates are per link and direction.\n";
  return 0;
}

}  // namespace podsim
