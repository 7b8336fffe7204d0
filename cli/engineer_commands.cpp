#include "cli/engineer_commands.h"

#include <cmath>
#include <iostream>

#include "cli/terminal_table.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/files/text_file.h"
#include "settings/evidence.h"
#include "settings/values.h"
#include "studies/ocs/ocs_engineer.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// The operand is a study file, or else what `podsim replay` takes.
Study load_engineered_study(const Invocation& invocation) {
  Settings flags = invocation.settings;
  std::optional<std::string> file = invocation.operand;
  if (file && !lower_case(*file).ends_with(".toml"))
    flags["traffic"] = make_setting(all_keys().at("traffic"), {*std::exchange(file, std::nullopt)}, "what to replay");
  Study study = load_study(file, flags);
  refuse_mix(study);
  refuse_phases(study);
  if (const Point point(study.systems.front()); point.has("output") && !flags.contains("output"))
    throw InputError("{}: this command writes no HDF5; give -o FILE.json for the circuits", point.origin("output"));
  return study;
}

void check_circuit_file_name(const std::filesystem::path& path) {
  if (path == "-" || find_name(path.extension().string(), {".h5", ".hdf5", ".hdf", ".csv", ".toml"})) {
    throw InputError(
        "-o: cannot write {}: the circuits are JSON, so name it FILE.json; for the table, use --format csv or json",
        quote(path.string()));
  }
}

std::optional<SwitchSettings> read_old_circuits(const Invocation& invocation) {
  const auto path = invocation.option("from");
  if (!path) return std::nullopt;
  const std::string text = read_text_file(*path);
  return at_place(printable(*path), [&] { return parse_circuit_file(text).settings; });
}

/// Starts a terminal table with the system, the ranks and any `more`.
void write_study_heading(Console& console, const Table& table, std::string_view more) {
  console.clear_progress();
  const std::string evidence = to_text(table.at("evidence", table.rows() - 1));
  const std::string_view doubt = doubt_of(evidence);
  std::cout << fmt::format("# {}, {} ranks{}{}{}\n", printable(to_text(table.at("system", 0))),
                           to_text(table.at("ranks", 0)), more, doubt.empty() ? "" : ", ", doubt);
}

void write_rewiring_conclusion(const Table& job) {
  const std::size_t last = job.rows() - 1;
  const double gain_s = to_number(job.at("fixed_time_s", last)) - to_number(job.at("time_s", last));
  const double break_even = to_number(job.at("break_even_repeats", last));
  std::cout << fmt::format("\nThe best fixed circuits of those tried are {}. Rewiring {} {} against them",
                           quote(to_text(job.at("fixed_circuits", last))), gain_s < 0 ? "loses" : "saves",
                           format_seconds(std::abs(gain_s)));
  std::cout << (std::isnan(break_even) ? "; it never pays.\n"
                                       : fmt::format("; it pays from {:.0f} repeats in all.\n", break_even));
}

}  // namespace

int ocs_engineer_command(const Invocation& invocation, Console& console) {
  const Study study = load_engineered_study(invocation);
  const std::optional<SwitchSettings> from = read_old_circuits(invocation);
  const Point point(study.systems.front());
  const RunOptions options = console.start_work(point);
  std::optional<OutputFile> output;
  if (point.has("output")) {
    check_circuit_file_name(point.text("output"));
    std::error_code ignored;
    const bool is_in_place =
        std::filesystem::equivalent(invocation.option("from").value_or(""), point.text("output"), ignored);
    output.emplace(point.text("output"), invocation.is_on("force") || is_in_place);
  }
  const EngineeredNetwork network = engineer_network(study.systems, from, options);
  if (output) output->write([&](std::ostream& out) { write_circuit_file(out, network.file); });
  if (point.text("format") == "table") {
    const OpticalLayer& layer = network.file.settings.layer;
    write_study_heading(console, network.designs,
                        fmt::format(", {} blocks of {} ports on {} optical switch{}", layer.blocks,
                                    layer.ports_per_block, layer.switches(), layer.switches() == 1 ? "" : "es"));
    console.print(without(network.designs, {"system", "ranks", "evidence"}), point);
  } else {
    console.print(network.designs, point);
  }
  if (!network.note.empty()) Console::remarks(point) << "# " << network.note << '\n';
  return 0;
}

bool rewires_blocks(const Study& study) {
  return Point(study.systems.front()).text("scale_out.kind") == "direct-connect" &&
         std::ranges::none_of(study.ocs_tables.phases,
                              [](const JobPhase& phase) { return phase.own.settings.contains("shape"); });
}

int print_rewiring(const Study& study, const RunOptions& options, Console& console) {
  const Point point(study.systems.front());
  Table table = schedule_rewiring(study.systems, study.ocs_tables.phases, options);
  table.add_column({"evidence", "", std::vector<Cell>(table.rows(), std::string(evidence_of_basis(point)))});
  if (point.text("format") != "table") {
    console.print(table, point);
    return 0;
  }
  write_study_heading(console, table, "");
  console.print(without(table, {"system", "ranks", "fixed_circuits", "evidence"}), point);
  write_rewiring_conclusion(table);
  return 0;
}

}  // namespace podsim
