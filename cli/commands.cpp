#include "cli/commands.h"

#include <algorithm>
#include <fstream>
#include <iostream>

#include "cli/progress_line.h"
#include "cli/terminal_table.h"
#include "core/error.h"
#include "core/quantity.h"
#include "io/graph_export.h"
#include "io/results_reader.h"
#include "io/results_writer.h"
#include "io/study_loader.h"
#include "io/table_formats.h"
#include "io/text_file.h"
#include "io/toml.h"
#include "study/results.h"
#include "study/run.h"

namespace podsim {
namespace {

void print(const Table& table, const Point& point) {
  if (point.text("format") == "json") {
    write_json(std::cout, table);
  } else if (point.text("format") == "csv") {
    write_csv(std::cout, table);
  } else {
    write_terminal_table(std::cout, table);
  }
}

bool forced(const Invocation& invocation) {
  return at_place("--force", [&] { return parse_flag(invocation.option("force").value_or("false")); });
}

RunOptions options_for(const Point& point, ProgressLine& line) {
  RunOptions options{.warn = [&line](const std::string& message) { line.warn(message); },
                     .progress = [&line](double share) { line.show(share); }};
  if (point.has("threads")) options.threads = static_cast<int>(point.count("threads"));
  return options;
}

/// A flag overrides the file, whichever of the two names each uses.
bool wants_detail(const Invocation& invocation, const Sweep& sweep) {
  for (const Point& point : {Point(invocation.settings), sweep.point(0)}) {
    if (point.has("detail") && point.has("no_detail")) {
      throw InputError("{} and {} are both given; keep one", point.origin("detail"), point.origin("no_detail"));
    }
    if (point.has("detail")) return point.flag("detail");
    if (point.has("no_detail")) return !point.flag("no_detail");
  }
  return sweep.rows() == 1;
}

int report_failed_rows(const Table& results) {
  const std::vector<Cell>& statuses = results.find("status")->cells;
  const auto failed = [](const Cell& status) { return to_text(status) != status_ok; };
  const auto first = std::ranges::find_if(statuses, failed);
  if (first == statuses.end()) return 0;
  std::cerr << fmt::format("podsim: {} of {} rows could not finish; row {}: {}\n",
                           std::ranges::count_if(statuses, failed), statuses.size(), first - statuses.begin(),
                           to_text(*first));
  return 1;
}

int run_study(const Invocation& invocation, std::vector<Settings> systems) {
  const Sweep sweep(std::move(systems));
  const Point point = sweep.point(0);
  ProgressLine line;
  RunOptions options = options_for(point, line);
  const bool detail = wants_detail(invocation, sweep);
  std::optional<ResultsWriter> writer;
  if (point.has("output")) writer.emplace(point.text("output"), forced(invocation));
  if (writer && detail) options.detail = std::bind_front(&ResultsWriter::add_detail, &*writer);

  const Table results = run_sweep(sweep, options);
  line.clear();
  // The file is stored before printing, which a closed pipe can end. The rows are printed even if storing fails.
  try {
    if (writer) {
      writer->finish(results, [&](std::size_t row) { return format_toml(resolved_scenario(sweep, results, row)); });
    }
  } catch (const RunError&) {
    print(results, point);
    throw;
  }
  writer.reset();
  print(results, point);
  return report_failed_rows(results);
}

std::string describe_rate(Bandwidth rate) { return fmt::format("{:g} GB/s", rate.gigabytes_per_second()); }

std::vector<Field> system_row(const Preset& preset) {
  const Settings settings = load_system(preset.name);
  const Point point(settings);
  const Hardware hardware = read_system(point).hardware;
  const auto& up = hardware.scale_up;
  const auto& out = hardware.scale_out;
  const std::string domain = !up ? "1" : up->chips == 0 ? "any" : format_count(up->chips);
  return {{"system", std::string(preset.name)},
          {"domain", domain},
          {"scale_up", up ? fmt::format("{}, {}", up->kind, describe_rate(up->cable.bandwidth)) : "none"},
          {"scale_out",
           out ? fmt::format("{}, {}", point.text("scale_out.wiring"), describe_rate(out->cable.bandwidth)) : "none"},
          {"description", std::string(point.text("description"))}};
}

}  // namespace

int run_command(const Invocation& invocation) {
  return run_study(invocation, load_study(invocation.operand, invocation.settings));
}

int scale_command(const Invocation& invocation) {
  std::vector<Settings> systems = load_study(invocation.operand, invocation.settings);
  for (Settings& system : systems) system.try_emplace("compute", Setting{{"0 s"}, "--compute"});
  return run_study(invocation, std::move(systems));
}

int topology_command(const Invocation& invocation) {
  const Sweep sweep(load_study(std::nullopt, invocation.settings));
  ProgressLine line;
  std::function<void(const Fabric&)> visit;
  std::optional<OutputFile> output;
  if (const auto path = invocation.option("export")) {
    if (sweep.rows() > 1) throw InputError("--export writes one fabric, but the lists give {}", sweep.rows());
    const GraphWriter write = at_place("--export", [&] { return graph_writer_for(*path); });
    visit = [write, &file = output.emplace(*path, forced(invocation))](const Fabric& fabric) {
      std::ofstream out(file.draft());
      write(out, fabric);
      if (!out.flush()) throw RunError("cannot write {}: {}", quote(file.path().string()), system_error_text());
      file.commit();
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
  print(table, point);
  if (point.text("format") == "table") std::cout << "\nA domain is in chips; rates are per link and direction.\n";
  return 0;
}

int show_command(const Invocation& invocation) {
  if (!invocation.operand) throw InputError("name the file to print, as in `podsim show results.h5`");
  if (const auto row = invocation.option("scenario")) {
    std::cout << read_stored_scenario(*invocation.operand, at_place("--scenario", [&] { return parse_count(*row); }));
  } else {
    print(read_results(*invocation.operand), Point(invocation.settings));
  }
  return 0;
}

}  // namespace podsim
