#include "sweep/columns.h"

#include <algorithm>
#include <iterator>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.h"
#include "settings/allocation.h"
#include "settings/direct_connect_settings.h"
#include "sweep/row_caveat.h"
#include "sweep/row_evidence.h"
#include "workloads/placement.h"

namespace podsim {
namespace {

std::string shape_of(const Blueprint& blueprint) {
  return blueprint.torus ? format_shape(blueprint.torus->shape()) : "";
}

/// Returns a column for each key of a larger fabric that the study has.
std::vector<Field> allocation_fields(const Point& point) {
  std::vector<Field> fields;
  if (point.has("slurm_topology")) fields.push_back({"slurm_topology", slurm_topology_name(point)});
  if (point.has("nodes")) fields.push_back({"nodes", text_cell(point.text("nodes"))});
  for (const std::string_view key : {"chips_per_node", "fabric_chips"}) {
    if (point.has(key)) fields.push_back({key, count_cell(point.count(key)), "1"});
  }
  return fields;
}

void add_bill(const Bill& bill, std::vector<Field>& row) {
  row.insert(row.end(), {{"scale_out_switches", count_cell(bill.scale_out.switches), "1"},
                         {"transceivers", count_cell(bill.scale_out.transceivers), "1"},
                         {"network_usd", bill.scale_out.usd, "USD"},
                         {"network_watts", bill.scale_out.watts, "W"}});
}

/// Returns the columns that say what runs. Those that depend on the workload are blank, for it to fill in.
std::vector<Field> input_fields(const Point& point, const Blueprint& blueprint) {
  const std::uint32_t ranks = ranks_of(point, blueprint);
  const bool leaves_chips_idle = has_larger_fabric(point) && point.has("ranks_per_domain");
  const std::uint32_t in_domain = leaves_chips_idle ? point.small_count("ranks_per_domain") : blueprint.domain_chips;
  return {{"system", text_cell(point.text("name"))},
          {"network", text_cell(point.text("network"))},
          {"job", text_cell("")},
          {"collective", text_cell("")},
          {"algorithm", text_cell("")},
          {"protocol", text_cell("")},
          {"engine", text_cell(point.text("engine"))},
          {"ranks", count_cell(ranks), "1"},
          {"shape", shape_of(blueprint)},
          {"twist", point.flag("twist")},
          {"ranks_per_domain", count_cell(std::min(ranks, in_domain)), "1"},
          {"group_size", count_cell(ranks), "1"},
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
                         {"skipped", ok && by_packets ? outcome.skipped : undefined, "1"},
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
    } else if (key->name == "scale_out.circuits") {
      row.push_back({key->name, text_cell(circuits_name(point))});
    } else {
      row.push_back({key->name, text_cell(point.text(key->name))});
    }
  }
}

std::vector<Field> result_row(const Sweep& sweep, const Point& point, const Blueprint& blueprint, const Bill& bill,
                              const Workload& workload, std::size_t index, const RowRun& run) {
  std::vector<Field> fields = input_fields(point, blueprint);
  std::ranges::move(allocation_fields(point), std::back_inserter(fields));
  add_swept_keys(sweep, point, fields);
  add_measures(run, workload.settings().packets, fields);
  Row row(std::move(fields));
  workload.describe(point, index, row);
  for (const Field& field : run.result.fields) row.set(field.name, field.cell);
  fields = row.take();
  add_bill(bill, fields);
  fields.push_back({"caveat", text_cell(caveat_of_row(blueprint, fields))});
  fields.push_back({"evidence", text_cell(evidence_of_row(point, fields))});
  return fields;
}

std::vector<Field> survey_row(const Sweep& sweep, std::size_t row, const Blueprint& blueprint, const Survey& survey,
                              const Bill& bill) {
  const Point point = sweep.point(row);
  std::vector<Field> fields{
      {"system", text_cell(point.text("name"))}, {"shape", shape_of(blueprint)}, {"twist", point.flag("twist")}};
  std::ranges::move(allocation_fields(point), std::back_inserter(fields));
  add_swept_keys(sweep, point, fields);
  fields.insert(
      fields.end(),
      {{"chips", count_cell(survey.chips), "1"},
       {"switches", count_cell(survey.switches), "1"},
       {"links", count_cell(survey.cables), "1"},
       {"diameter", survey.diameter == 0 && survey.chips > 1 ? Cell(undefined) : count_cell(survey.diameter), "1"},
       {"mean_hops", survey.mean_hops, "1"},
       {"bisection_GBps", survey.bisection.gigabytes_per_second(), "GB/s"}});
  add_bill(bill, fields);
  return fields;
}

Table bill_table(const Bill& bill) {
  Table table;
  const auto add = [&](const BillLine& line, bool is_priced) {
    const auto priced = [&](auto value) { return is_priced ? static_cast<double>(value) : undefined; };
    table.add_row({{"tier", line.name},
                   {"switches", count_cell(line.switches), "1"},
                   {"ports", priced(line.ports), "1"},
                   {"cables", count_cell(line.cables), "1"},
                   {"transceivers", priced(line.transceivers), "1"},
                   {"usd", priced(line.usd), "USD"},
                   {"watts", priced(line.watts), "W"}});
  };
  for (const BillLine& line : bill.by_role) add(line, true);
  add(bill.scale_out, true);
  if (bill.scale_up.cables > 0) add(bill.scale_up, false);
  return table;
}

void fill_scaling_efficiency(const Sweep& sweep, Table& results) {
  if (results.rows() == 0 || !sweep.point(0).has("compute")) return;
  const auto number = [&](std::string_view column, std::size_t row) { return to_number(results.at(column, row)); };
  std::map<std::string, std::size_t> smallest;
  std::vector<const std::size_t*> baselines;
  for (std::size_t row = 0; row < results.rows(); ++row) {
    std::size_t& baseline =
        smallest.try_emplace(series_of(sweep.point(row), {"ranks", "shape", "slice", "nodes"}), row).first->second;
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
