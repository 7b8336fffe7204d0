#include "cli/commands.h"

#include <iostream>

#include "cli/progress_line.h"
#include "cli/study_run.h"
#include "cli/support.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/quantity.h"
#include "settings/graphs/graph_export.h"
#include "settings/system_files.h"
#include "settings/values.h"
#include "sweep/run.h"
#include "sweep/store/results_reader.h"
#include "sweep/store/results_store.h"
#include "sweep/study_loader.h"

namespace podsim {
namespace {

std::vector<Settings> load_plain_study(const Invocation& invocation) {
  Study study = load_study(invocation.operand, invocation.settings);
  refuse_mix(study.workload);
  refuse_phases(study.workload);
  return std::move(study.systems);
}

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
  const Settings settings = load_system(std::string(preset.name), {}, "system");
  const Point point(settings);
  const Hardware hardware = read_system(point).hardware;
  const auto& up = hardware.scale_up;
  const auto& out = hardware.scale_out;
  const std::string domain = !up ? "1" : up->chips == 0 ? "any" : format_count(up->chips);
  return {{"system", std::string(preset.name)},
          {"domain", domain},
          {"scale_up", up ? describe_domain(*up) : "none"},
          {"scale_out", out ? describe_links(point.text("scale_out.wiring"), out->planes, out->cable) : "none"},
          {"evidence", std::string(point.text("evidence"))},
          {"description", std::string(point.text("description"))}};
}

}  // namespace

int run_command(const Invocation& invocation) { return run_study(invocation, load_plain_study(invocation)); }

int replay_command(const Invocation& invocation) {
  if (!invocation.operand)
    throw InputError(
        "name the traffic table, Chakra trace or MSCCL algorithm, as in `podsim replay traffic.csv --system roce`");
  if (invocation.operand->ends_with(".toml"))
    throw InputError("{} is a study file; use `podsim run`", quote(*invocation.operand));
  Settings flags = invocation.settings;
  flags["traffic"] = make_setting(key_named("traffic"), {*invocation.operand}, "what to replay");
  return run_study(invocation, load_study(std::nullopt, flags).systems);
}

int scale_command(const Invocation& invocation) {
  std::vector<Settings> systems = load_plain_study(invocation);
  const Point point(systems.front());
  if (!point.has("ranks") && !point.has("shape")) {
    throw InputError("give the rank counts to scale over, such as --ranks 8..1024");
  }
  if (point.has("model")) return run_study(invocation, std::move(systems));  // a step has its own computation
  if (!point.has("compute") && point.list("ranks").size() > 1 && std::ranges::count(point.list("ranks"), "1") > 0) {
    ProgressLine().warn("one rank takes no time, so without --compute every other row has an efficiency of 0");
  }
  for (Settings& system : systems) system.try_emplace("compute", Setting{{"0 s"}, "--compute"});
  return run_study(invocation, std::move(systems));
}

int train_command(const Invocation& invocation) {
  std::vector<Settings> systems = load_plain_study(invocation);
  if (!systems.front().contains("model"))
    throw InputError("no model is named; give --model with a config.json, or a built-in name such as llama-3.1-70b");
  return run_study(invocation, std::move(systems));
}

int topology_command(const Invocation& invocation) {
  const Sweep sweep(load_plain_study(invocation));
  ProgressLine line;
  std::function<void(const Fabric&)> visit;
  std::optional<OutputFile> output;
  if (const auto path = invocation.option("export")) {
    if (sweep.rows() > 1) throw InputError("--export writes one fabric, but the lists give {}", sweep.rows());
    const GraphWriter write = at_place("--export", [&] { return graph_writer_for(*path); });
    visit = [write, &file = output.emplace(*path, forced(invocation))](const Fabric& fabric) {
      file.write([&](std::ostream& out) { write(out, fabric); });
    };
  }
  const Table table = survey_sweep(sweep, options_for(sweep.point(0), line), visit);
  line.clear();
  output.reset();
  print(table, sweep.point(0));
  return 0;
}

int systems_command(const Invocation& invocation) {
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
    print(table, point);
    return 0;
  }
  print(without(table, {"description"}), point);
  std::cout
      << "\nA domain is in chips, and rates are per link and direction. Errors are from 512 MiB / at all sizes.\n";
  return 0;
}

int show_command(const Invocation& invocation) {
  if (!invocation.operand) throw InputError("name the file to print, as in `podsim show results.h5`");
  if (const auto row = invocation.option("scenario")) {
    require_finished(*invocation.operand);
    std::cout << read_stored_scenario(*invocation.operand, at_place("--scenario", [&] { return parse_count(*row); }));
  } else {
    const auto warn = [](const std::string& message) { ProgressLine().warn(message); };
    print(read_rows_so_far(*invocation.operand, warn), Point(invocation.settings));
  }
  return 0;
}

}  // namespace podsim
