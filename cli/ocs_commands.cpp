// The commands of `podsim ocs`.
#include <cmath>
#include <iostream>

#include "cli/commands.h"
#include "cli/engineer_commands.h"
#include "cli/pod_map.h"
#include "cli/terminal_table.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/limits.h"
#include "core/quantity.h"
#include "settings/evidence.h"
#include "settings/pod.h"
#include "settings/pod_file.h"
#include "studies/ocs/mix.h"
#include "studies/ocs/ocs_studies.h"
#include "sweep/study_loader.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// The values of a repeatable flag, each of which may be a list.
std::vector<std::string> items_of(const Invocation& invocation, std::string_view flag) {
  std::vector<std::string> items;
  for (const std::string& list : invocation.repeated(flag)) {
    for (const std::string_view item : split(list, ",")) items.emplace_back(item);
  }
  return items;
}

Outages read_outages(const Invocation& invocation, std::string_view flag) {
  Outages outages;
  for (const std::string& item : items_of(invocation, flag)) {
    at_place(fmt::format("--{} {}", flag, quote(item)), [&] {
      const auto parts = split(item, ":");
      const auto kind = find_name(parts.front(), {"cube", "ocs"});
      if (parts.size() != 2 || !kind) throw InputError("write cube:N or ocs:N");
      const std::uint64_t number = parse_count(parts.back());
      if (number > limits::ranks) throw InputError("no pod has that many");
      (*kind == 0 ? outages.cubes : outages.switches).insert(static_cast<std::uint32_t>(number));
    });
  }
  return outages;
}

PodChanges read_changes(const Invocation& invocation) {
  PodChanges changes{
      {}, items_of(invocation, "release"), read_outages(invocation, "down"), read_outages(invocation, "up")};
  for (const std::string& item : items_of(invocation, "slice")) {
    const auto sides = split(item, "=");
    if (sides.size() != 2) {
      throw InputError("--slice {}: write NAME=SHAPE, such as a=4x4x8 or a=4x4x8:twist", quote(item));
    }
    changes.slices.push_back(
        {std::string(sides[0]), at_place("--slice", [&] { return parse_slice_shape(sides[1]); }), {}});
  }
  return changes;
}

PodFile read_start(const Invocation& invocation) {
  if (Point(invocation.settings).list("network").size() > 1)
    throw InputError("--network: a plan takes one network, not a list");
  const auto from = invocation.option("from");
  if (!from) {
    if (!invocation.settings.contains("system")) {
      throw InputError("give --system NAME for a new pod, or --from FILE to change one");
    }
    return {load_study(std::nullopt, invocation.settings).systems.at(0), {}};
  }
  PodFile file = read_pod_file(*from, invocation.settings, all_keys());
  const Point point(file.system);
  if (point.has("system") && !find_name(point.text("system"), {point.text("name")})) {
    throw InputError("--system: {} is a pod of {}; leave --system out", quote(*from), point.text("name"));
  }
  return file;
}

/// Changing a pod file in place is what --from is for, so that needs no --force.
bool may_replace(const Invocation& invocation, const std::filesystem::path& output) {
  std::error_code ignored;
  return invocation.is_on("force") ||
         std::filesystem::equivalent(invocation.option("from").value_or(""), output, ignored);
}

void write_conclusion(const Table& job) {
  const std::size_t last = job.rows() - 1;
  const double gain_s = to_number(job.at("fixed_time_s", last)) - to_number(job.at("time_s", last));
  const double break_even = to_number(job.at("break_even_repeats", last));
  const std::string fixed =
      to_text(job.at("fixed_shape", last)) + (to_number(job.at("fixed_twist", last)) == 1 ? ":twist" : "");
  std::cout << fmt::format("\nThe best fixed shape is {}. These phases {} {} against it", fixed,
                           gain_s < 0 ? "lose" : "save", format_seconds(std::abs(gain_s)));
  std::cout << (std::isnan(break_even) ? "; switching never pays.\n"
                                       : fmt::format("; switching pays from {:.0f} repeats in all.\n", break_even));
}

Study load_ocs_study(const Invocation& invocation) {
  Study study = load_study(invocation.operand, invocation.settings);
  const Point point(study.systems.front());
  if (point.has("output")) {
    throw InputError("{}: this command writes no HDF5; use --format json or csv", point.origin("output"));
  }
  return study;
}

RunOptions start_ocs_study(Console& console, const Point& point) {
  RunOptions options = console.start_work(point);
  options.is_ocs_study = true;
  return options;
}

}  // namespace

int ocs_plan_command(const Invocation& invocation, Console& console) {
  const PodChanges changes = read_changes(invocation);
  const PodFile start = read_start(invocation);
  if (split(Point(start.system).text("system"), ",").size() > 1) {
    throw InputError("--system: a plan takes one system, not a list");
  }
  without_lists({start.system}, "a plan");
  const Point point(start.system);
  const CubePod pod = read_cube_pod(point);
  const Plan plan = plan_pod(pod, start.state, changes);
  if (point.has("output")) {
    OutputFile(point.text("output"), may_replace(invocation, point.text("output"))).write([&](std::ostream& out) {
      write_pod_file(out, start.system, plan);
    });
  }

  const auto count = [](std::size_t number) { return static_cast<std::int64_t>(number); };
  std::size_t free_cubes = pod.cubes() - plan.state.down.cubes.size();
  for (const Slice& slice : plan.state.slices) free_cubes -= slice.cubes.size();
  Table table;
  table.add_row({{"system", std::string(point.text("name"))},
                 {"slices", count(plan.state.slices.size()), "1"},
                 {"free_cubes", count(free_cubes), "1"},
                 {"circuits", count(plan.state.circuits.size()), "1"},
                 {"moved_circuits", count(plan.moved_circuits), "1"},
                 {"reconfigure_s", plan.reconfigure_time.seconds(), "s"}});
  if (point.text("format") == "table") write_pod_map(std::cout, pod, start.state, plan.state);
  console.print(table, point);
  return 0;
}

int ocs_search_command(const Invocation& invocation, Console& console) {
  const Study study = load_ocs_study(invocation);
  refuse_phases(study);
  for (const Entry& entry : study.ocs_tables.mix) {
    for (const char* key : {"collective", "size", "algorithm", "group_size", "group_stride"}) {
      if (!invocation.settings.contains(key)) continue;
      throw InputError("{}: the mix at {} says what runs; change it there", invocation.settings.at(key).origin,
                       entry.origin);
    }
  }
  const Point point(study.systems.front());
  const Table table = search_shapes(study.systems, study.ocs_tables.mix, start_ocs_study(console, point));
  console.print_results(table, point);
  return report_failed_rows(table);
}

int ocs_schedule_command(const Invocation& invocation, Console& console) {
  if (!invocation.operand) throw InputError("name the job's file, as in `podsim ocs schedule job.toml`");
  const Study study = load_ocs_study(invocation);
  refuse_mix(study);
  if (study.ocs_tables.phases.empty()) throw InputError("{} has no [[phase]] tables", quote(*invocation.operand));
  const Point point(study.systems.front());
  if (rewires_blocks(study)) return print_rewiring(study, start_ocs_study(console, point), console);
  Table table = schedule_job(study.systems, study.ocs_tables.phases, start_ocs_study(console, point));
  const std::string evidence(evidence_of_basis(point));
  table.add_column({"evidence", "", std::vector<Cell>(table.rows(), evidence)});
  if (point.text("format") != "table") {
    console.print(table, point);
    return 0;
  }
  console.clear_progress();
  const std::string_view doubt = doubt_of(evidence);
  std::cout << fmt::format("# {}, {} ranks{}{}\n", point.text("name"), to_text(table.at("ranks", 0)),
                           doubt.empty() ? "" : ", ", doubt);
  Table shown = without(table, {"system", "ranks", "twist", "fixed_shape", "fixed_twist", "evidence"});
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (to_number(table.at("twist", row)) == 1) shown.set("shape", row, to_text(table.at("shape", row)) + ":twist");
  }
  console.print(shown, point);
  write_conclusion(table);
  return 0;
}

int ocs_goodput_command(const Invocation& invocation, Console& console) {
  const Study study = load_ocs_study(invocation);
  console.print(goodput_table(study.systems), Point(study.systems.front()));
  return 0;
}

}  // namespace podsim
