// The commands that load a study and run its sweep, and `podsim show`, which prints a stored one.
#include <algorithm>
#include <iostream>

#include "cli/commands.h"
#include "cli/terminal_table.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/quantity.h"
#include "settings/graphs/graph_export.h"
#include "settings/values.h"
#include "sweep/columns.h"
#include "sweep/run.h"
#include "sweep/session/session.h"
#include "sweep/store/results_reader.h"
#include "sweep/store/results_store.h"
#include "sweep/study_loader.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

std::vector<Settings> load_plain_study(const Invocation& invocation) {
  Study study = load_study(invocation.operand, invocation.settings);
  refuse_mix(study);
  refuse_phases(study);
  return std::move(study.systems);
}

/// Loads the study of `run` or `scale`, whose flag --model only describes tokens and experts. A model in the study
/// file may also ask for a training step.
std::vector<Settings> load_collective_study(const Invocation& invocation) {
  std::vector<Settings> systems = load_plain_study(invocation);
  if (invocation.settings.contains("model") && !takes_key(Point(systems.front(), all_keys()), "collective"))
    throw InputError("--model: needs --collective dispatch or combine; for a training step, use `podsim train`");
  return systems;
}

SessionOptions session_options(const Invocation& invocation, Console& console, const Point& point) {
  const RunOptions reporting = console.start_work(point);
  // The settings move into the session, so the stream is found now.
  std::ostream& remarks = Console::remarks(point);
  return {.resume = invocation.is_on("resume"),
          .force = invocation.is_on("force"),
          .timeline = invocation.option("trace"),
          .msccl_file = invocation.option("export"),
          .communicator = invocation.communicator,
          .warn = reporting.warn,
          .note = [&console](const std::string& message) { console.note(message); },
          .show_inventory =
              [&](const Inventory& inventory) {
                console.clear_progress();
                write_inventory(remarks, inventory);
              },
          .progress = reporting.progress};
}

/// Runs the sweep that the systems make, and prints its rows. Returns the exit status.
int run_study(const Invocation& invocation, Console& console, std::vector<Settings> systems) {
  SessionOptions options = session_options(invocation, console, Point(systems.front()));
  Session session(std::move(systems), std::move(options));
  if (invocation.defers_mpi && !session.is_one_run()) throw SweepNeedsMpi();
  if (invocation.communicator != nullptr && !invocation.communicator->is_leader()) {
    session.serve();
    return 0;
  }

  const Point& point = session.first_point();
  SessionResults results;
  try {
    results = session.run();
  } catch (...) {
    const Salvage& salvage = session.salvage();
    if (salvage.advice) console.note("podsim: " + *salvage.advice);
    if (salvage.rows.rows() > 0) console.print(salvage.rows, point);
    std::cout.flush();
    throw;
  }
  for (const std::size_t row : console.print_results(results.rows, point)) {
    if (const auto found = results.explanations.find(row); found != results.explanations.end())
      write_explanation(Console::remarks(point), results.rows, row, found->second);
  }
  return report_failed_rows(results.rows);
}

/// The terminal shows one fabric's bill tier by tier, and the bills of several fabrics as columns.
void print_survey(Console& console, const Table& table, const std::vector<Bill>& bills, const Point& point) {
  const bool has_costs = std::ranges::any_of(bills, [](const Bill& bill) { return !bill.by_role.empty(); });
  if (point.text("format") != "table" || (has_costs && bills.size() > 1)) {
    console.print(table, point);
    return;
  }
  console.print(without(table, {"scale_out_switches", "transceivers", "network_usd", "network_watts"}), point);
  if (!has_costs) return;
  std::cout << '\n';
  console.print(bill_table(bills.front()), point);
}

}  // namespace

int run_command(const Invocation& invocation, Console& console) {
  return run_study(invocation, console, load_collective_study(invocation));
}

int replay_command(const Invocation& invocation, Console& console) {
  if (!invocation.operand)
    throw InputError(
        "name the traffic table, Chakra trace or MSCCL algorithm, as in `podsim replay traffic.csv --system roce`");
  if (invocation.operand->ends_with(".toml"))
    throw InputError("{} is a study file; use `podsim run`", quote(*invocation.operand));
  Settings flags = invocation.settings;
  flags["traffic"] = make_setting(all_keys().at("traffic"), {*invocation.operand}, "what to replay");
  return run_study(invocation, console, load_study(std::nullopt, flags).systems);
}

int scale_command(const Invocation& invocation, Console& console) {
  std::vector<Settings> systems = load_collective_study(invocation);
  const Point point(systems.front(), all_keys());
  if (!point.has("ranks") && !point.has("shape") && !point.has("nodes")) {
    throw InputError("give the rank counts to scale over, such as --ranks 8..1024");
  }
  // A workload that takes no `compute` has its own computation, and its own measure of efficiency.
  if (!takes_key(point, "compute")) return run_study(invocation, console, std::move(systems));
  if (!point.has("compute") && point.list("ranks").size() > 1 && std::ranges::count(point.list("ranks"), "1") > 0) {
    console.warn("one rank takes no time, so without --compute every other row has an efficiency of 0");
  }
  for (Settings& system : systems) system.try_emplace("compute", Setting{{"0 s"}, "--compute"});
  return run_study(invocation, console, std::move(systems));
}

int train_command(const Invocation& invocation, Console& console) {
  std::vector<Settings> systems = load_plain_study(invocation);
  if (!systems.front().contains("model"))
    throw InputError("no model is named; give --model with a config.json, or a built-in name such as llama-3.1-70b");
  return run_study(invocation, console, std::move(systems));
}

int topology_command(const Invocation& invocation, Console& console) {
  const Sweep sweep(load_plain_study(invocation));
  const RunOptions options = console.start_work(sweep.point(0));
  for (const std::string_view key : {"ranks", "ranks_per_domain"}) {
    if (const Point point = sweep.point(0); point.has("slurm_topology") && point.has(key))
      console.warn(point.origin(key) + " has no effect, since the Slurm topology gives the whole fabric");
  }
  GraphWriter write = nullptr;
  std::optional<OutputFile> output;
  if (const auto path = invocation.option("export")) {
    if (sweep.rows() > 1) throw InputError("--export writes one fabric, but the lists give {}", sweep.rows());
    write = at_place("--export", [&] { return graph_writer_for(*path); });
    output.emplace(*path, invocation.is_on("force"));
  }
  std::vector<Bill> bills;
  const Table table = survey_sweep(sweep, options, [&](const Fabric& fabric, const Bill& bill) {
    if (output) output->write([&](std::ostream& out) { write(out, fabric); });
    bills.push_back(bill);
  });
  output.reset();
  print_survey(console, table, bills, sweep.point(0));
  return 0;
}

int show_command(const Invocation& invocation, Console& console) {
  if (!invocation.operand) throw InputError("name the file to print, as in `podsim show results.h5`");
  if (const auto row = invocation.option("scenario")) {
    require_finished(*invocation.operand);
    std::cout << read_stored_scenario(*invocation.operand, at_place("--scenario", [&] { return parse_count(*row); }));
  } else {
    const auto warn = [&](const std::string& message) { console.warn(message); };
    const Table rows = read_rows_so_far(*invocation.operand, warn);
    if (const Point point(invocation.settings); point.has("cheapest_within")) {
      console.print_results(rows, point);
    } else {
      console.print(rows, point);
    }
  }
  return 0;
}

}  // namespace podsim
