#include "sweep/columns.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.h"
#include "sweep/row_evidence.h"
#include "workloads/placement.h"

namespace podsim {
namespace {

std::string shape_of(const Blueprint& blueprint) {
  return blueprint.torus ? format_shape(blueprint.torus->shape()) : "";
}

/// Returns the columns that say what runs. Those that depend on the workload are blank, for it to fill in.
std::vector<Field> input_fields(const Point& point, const Blueprint& blueprint) {
  return {{"system", text_cell(point.text("name"))},
          {"network", text_cell(point.text("network"))},
          {"job", text_cell("")},
          {"collective", text_cell("")},
          {"algorithm", text_cell("")},
          {"protocol", text_cell("")},
          {"engine", text_cell(point.text("engine"))},
          {"ranks", count_cell(blueprint.chips), "1"},
          {"shape", shape_of(blueprint)},
          {"twist", point.flag("twist")},
          {"ranks_per_domain", count_cell(blueprint.domain_chips), "1"},
          {"group_size", count_cell(blueprint.chips), "1"},
          {"group_stride", count_cell(1), "1"},
          {"placement", text_cell(placement_name(point))},
          {"faults", fmt::format("{}", fmt::join(point.list("faults"), " "))},
          {"slice", text_cell(point.text("slice"))},
          {"size_bytes", count_cell(0), "B"},
          {"traffic", text_cell("")},
          {"skew", undefined, "1"},
          {"start_s", undefined, "s"},
          {"repeats", count_cell(1), "1"},
          {"seed", count_cell(point.count("seed")), "1"},
          {"trials", count_cell(point.count("trials")), "1"},
          {"compute_s", point.has("compute") ? point.time("compute").seconds() : undefined, "s"}};
}

/// Adds the columns that say what came of the run, with the same blanks.
void add_measures(const RowRun& run, bool by_packets, std::vector<Field>& row) {
  const Outcome& outcome = run.result.simulation.outcome;
  const bool ok = run.status == status_ok;
  const auto counter = [&](std::uint64_t count) { return ok && by_packets ? static_cast<double>(count) : undefined; };
  row.insert(row.end(), {{"status", run.status},
                         {"time_s", ok ? outcome.time_s : undefined, "s"},
                         {"time_p99_s", run.p99_s, "s"},
                         {"time_worst_s", run.worst_s, "s"},
                         {"alone_s", undefined, "s"},
                         {"slowdown", undefined, "1"},
                         {"algbw_GBps", undefined, "GB/s"},
                         {"busbw_GBps", undefined, "GB/s"},
                         {"bound_s", run.bound_s, "s"},
                         {"bottleneck", outcome.bottleneck},
                         {"scaling_efficiency", undefined, "1"},
                         {"fold", count_cell(run.result.simulation.fold), "1"},
                         {"approximate", outcome.approximate},
                         {"events", count_cell(outcome.events), "1"},
                         {"packet_hops", static_cast<std::int64_t>(outcome.packet_hops), "1"},
                         {"wall_s", run.wall_s, "s"},
                         {"drops", counter(outcome.congestion.drops), "1"},
                         {"retransmits", counter(outcome.retransmits), "1"},
                         {"pauses", counter(outcome.congestion.pauses), "1"},
                         {"ecn_marks", counter(outcome.congestion.ecn_marks), "1"},
                         {"trims", counter(outcome.congestion.trims), "1"},
                         {"max_queue_bytes", counter(outcome.congestion.max_queue_bytes), "B"}});
}

}  // namespace

void add_swept_keys(const Sweep& sweep, const Point& point, std::vector<Field>& row) {
  for (const Key* key : sweep.swept_keys()) {
    if (std::ranges::count(row, key->name, &Field::name) > 0) continue;
    if (key->type == ValueType::count || key->type == ValueType::number) {
      row.push_back({key->name, point.has(key->name) ? point.number(key->name) : undefined, "1"});
    } else if (key->type == ValueType::flag) {
      row.push_back({key->name, point.flag(key->name)});
    } else {
      row.push_back({key->name, text_cell(point.text(key->name))});
    }
  }
}

std::vector<Field> result_row(const Sweep& sweep, const Point& point, const Blueprint& blueprint,
                              const Workload& workload, std::size_t index, const RowRun& run) {
  std::vector<Field> fields = input_fields(point, blueprint);
  add_swept_keys(sweep, point, fields);
  add_measures(run, workload.settings().packets, fields);
  Row row(std::move(fields));
  workload.describe(point, index, row);
  for (const Field& field : run.result.fields) row.set(field.name, field.cell);
  fields = row.take();
  fields.push_back({"evidence", text_cell(evidence_of_row(point, fields))});
  return fields;
}

std::vector<Field> survey_row(const Sweep& sweep, std::size_t row, const Blueprint& blueprint, const Survey& survey) {
  const Point point = sweep.point(row);
  std::vector<Field> fields{
      {"system", text_cell(point.text("name"))}, {"shape", shape_of(blueprint)}, {"twist", point.flag("twist")}};
  add_swept_keys(sweep, point, fields);
  fields.insert(
      fields.end(),
      {{"chips", count_cell(survey.chips), "1"},
       {"switches", count_cell(survey.switches), "1"},
       {"links", count_cell(survey.cables), "1"},
       {"diameter", survey.diameter == 0 && survey.chips > 1 ? Cell(undefined) : count_cell(survey.diameter), "1"},
       {"mean_hops", survey.mean_hops, "1"},
       {"bisection_GBps", survey.bisection.gigabytes_per_second(), "GB/s"}});
  return fields;
}

void fill_scaling_efficiency(const Sweep& sweep, Table& results) {
  if (results.rows() == 0 || !sweep.point(0).has("compute")) return;
  const auto number = [&](std::string_view column, std::size_t row) { return to_number(results.at(column, row)); };
  std::map<std::string, std::size_t> smallest;
  std::vector<const std::size_t*> baselines;
  for (std::size_t row = 0; row < results.rows(); ++row) {
    std::size_t& baseline =
        smallest.try_emplace(series_of(sweep.point(row), {"ranks", "shape", "slice"}), row).first->second;
    if (number("ranks", row) < number("ranks", baseline)) baseline = row;
    baselines.push_back(&baseline);
  }
  for (std::size_t row = 0; row < results.rows(); ++row) {
    const double step_s = number("compute_s", row) + number("time_s", row);
    const double baseline_s = number("compute_s", row) + number("time_s", *baselines[row]);
    results.set("scaling_efficiency", row, step_s == baseline_s ? 1 : baseline_s / step_s);
  }
}

}  // namespace podsim
