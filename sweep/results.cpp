#include "sweep/results.h"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.h"
#include "settings/study_tables.h"
#include "workloads/chakra/replay.h"
#include "workloads/chakra/replay_results.h"
#include "workloads/placement.h"
#include "workloads/traffic/traffic.h"
#include "workloads/training/training.h"
#include "workloads/training/training_columns.h"

namespace podsim {
namespace {

Cell whole(std::uint64_t count) { return static_cast<std::int64_t>(count); }
Cell text(std::string_view value) { return std::string(value); }

std::string shape_of(const Blueprint& blueprint) {
  return blueprint.torus ? format_shape(blueprint.torus->shape()) : "";
}

void add_measures(const RowResult& result, std::vector<Field>& row) {
  const Outcome& outcome = result.simulation.outcome;
  const bool ok = result.status == status_ok;
  const Scenario& scenario = result.scenario;
  const double algbw =
      ok && outcome.time_s > 0 ? result.repeats * scenario.size.real() / outcome.time_s / 1e9 : undefined;
  const auto by_packets = [&](std::uint64_t count) {
    return ok && scenario.packets ? static_cast<double>(count) : undefined;
  };
  row.insert(row.end(),
             {{"status", result.status},
              {"time_s", ok ? outcome.time_s : undefined, "s"},
              {"time_p99_s", result.p99_s, "s"},
              {"time_worst_s", result.worst_s, "s"},
              {"alone_s", result.alone_s, "s"},
              {"slowdown", result.alone_s > 0 ? outcome.time_s / result.alone_s : undefined, "1"},
              {"algbw_GBps", algbw, "GB/s"},
              {"busbw_GBps",
               scenario.groups ? algbw * bus_factor(scenario.collective, scenario.grouping().size) : undefined, "GB/s"},
              {"bound_s", result.bound_s, "s"},
              {"bottleneck", outcome.bottleneck},
              {"scaling_efficiency", undefined, "1"},
              {"fold", whole(result.simulation.fold), "1"},
              {"approximate", outcome.approximate},
              {"events", whole(outcome.events), "1"},
              {"packet_hops", static_cast<std::int64_t>(outcome.packet_hops), "1"},
              {"wall_s", result.wall_s, "s"},
              {"drops", by_packets(outcome.congestion.drops), "1"},
              {"retransmits", by_packets(outcome.retransmits), "1"},
              {"pauses", by_packets(outcome.congestion.pauses), "1"},
              {"ecn_marks", by_packets(outcome.congestion.ecn_marks), "1"},
              {"max_queue_bytes", by_packets(outcome.congestion.max_queue_bytes), "B"}});
}

/// The point as one job sees it.
Point with_own_job(const Point& point) {
  const auto* jobs = point.contents<std::vector<Entry>>("job");
  if (jobs == nullptr) return point;
  const auto names = point.list("job");
  return point.with((*jobs)[std::ranges::find(names, point.text("job")) - names.begin()].settings);
}

/// Whether a key's default has a part in that kind of row.
bool default_applies(const Key& key, const Point& point) {
  if (is_training_key(key.name) || key.name.starts_with("chip.")) return point.has("model");
  if (point.has("traffic") || point.has("model")) return key.scope != Scope::row;
  return key.name != "size" || !point.has("matrix");
}

std::string table_name(const Point& point) {
  if (const auto* traffic = point.contents<Traffic>("traffic")) return traffic->name;
  const auto* matrix = point.contents<Matrix>("matrix");
  return matrix == nullptr ? "" : matrix->name;
}

}  // namespace

void add_swept_keys(const Sweep& sweep, const Point& point, std::vector<Field>& row) {
  for (const Key* key : sweep.swept_keys()) {
    if (key->type == ValueType::count || key->type == ValueType::number) {
      row.push_back({key->name, point.has(key->name) ? point.number(key->name) : undefined, "1"});
    } else if (key->type == ValueType::flag) {
      row.push_back({key->name, point.flag(key->name)});
    } else {
      row.push_back({key->name, text(point.text(key->name))});
    }
  }
}

std::string series_of(const Point& point, const Names& left_out) {
  std::string series;
  for (const Key& key : keys()) {
    if (std::ranges::count(left_out, key.name) > 0) continue;
    series += point.text(key.name);
    series += '\n';
  }
  return series;
}

std::vector<Field> result_row(const Sweep& sweep, std::size_t row, const Blueprint& blueprint,
                              const RowResult& result) {
  const Point point = sweep.point(row);
  const Choice& choice = result.simulation.choice;
  const Point own = with_own_job(point);
  const Grouping grouping = result.scenario.groups ? result.scenario.grouping() : Grouping::everyone(blueprint.chips);
  std::vector<Field> fields{
      {"system", text(point.text("name"))},
      {"job", text(point.text("job"))},
      {"collective", text(choice.algorithm == nullptr ? "" : name_of(result.scenario.collective))},
      {"algorithm", text(choice.algorithm == nullptr ? "" : choice.algorithm->name)},
      {"protocol", text(choice.protocol ? protocol_kinds.at(*choice.protocol).name : "")},
      {"engine", text(point.text("engine"))},
      {"ranks", whole(blueprint.chips), "1"},
      {"shape", shape_of(blueprint)},
      {"twist", point.flag("twist")},
      {"ranks_per_domain", whole(blueprint.domain_chips), "1"},
      {"group_size", whole(grouping.size), "1"},
      {"group_stride", whole(grouping.stride), "1"},
      {"placement", text(placement_name(point))},
      {"faults", fmt::format("{}", fmt::join(point.list("faults"), " "))},
      {"slice", text(point.text("slice"))},
      {"size_bytes", whole(result.scenario.size.count), "B"},
      {"traffic", table_name(point)},
      {"skew", own.has("skew") ? own.number("skew") : undefined, "1"},
      {"start_s", result.start_s, "s"},
      {"repeats", whole(result.repeats), "1"},
      {"seed", whole(point.count("seed")), "1"},
      {"trials", whole(point.count("trials")), "1"},
      {"compute_s", point.has("compute") ? point.time("compute").seconds() : undefined, "s"}};
  add_swept_keys(sweep, point, fields);
  add_measures(result, fields);
  if (point.has("model")) {
    add_training_columns(point, blueprint, result, fields);
  } else if (is_replay(point)) {
    add_replay_columns(point, result, fields);
  }
  return fields;
}

std::vector<Field> survey_row(const Sweep& sweep, std::size_t row, const Blueprint& blueprint, const Survey& survey) {
  const Point point = sweep.point(row);
  std::vector<Field> fields{
      {"system", text(point.text("name"))}, {"shape", shape_of(blueprint)}, {"twist", point.flag("twist")}};
  add_swept_keys(sweep, point, fields);
  fields.insert(fields.end(), {{"chips", whole(survey.chips), "1"},
                               {"switches", whole(survey.switches), "1"},
                               {"links", whole(survey.cables), "1"},
                               {"diameter", whole(survey.diameter), "1"},
                               {"mean_hops", survey.mean_hops, "1"},
                               {"bisection_GBps", survey.bisection.gigabytes_per_second(), "GB/s"}});
  return fields;
}

void fill_scaling_efficiency(const Sweep& sweep, Table& results) {
  if (results.find("step_s") != nullptr) fill_training_efficiency(sweep, results);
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

Settings resolved_scenario(const Sweep& sweep, const Table& results, std::size_t row) {
  const Point point = sweep.point(row);
  Settings resolved;
  for (const Key& key : keys()) {
    if (key.scope == Scope::command || key.scope == Scope::entry || !point.has(key.name) || !applies(key, point)) {
      continue;
    }
    // The layout that was found is given by its own keys.
    if (key.name == "layout" || (point.find(key.name) == nullptr && !default_applies(key, point))) continue;
    const auto list = point.list(key.name);
    resolved[std::string(key.name)].values = key.arity == Arity::list ? std::vector(list.begin(), list.end())
                                                                      : std::vector{std::string(point.text(key.name))};
  }
  if (point.has("job")) resolved["job"] = *point.find("job");
  for (const std::string_view chosen : point.has("model") ? Names{"virtual_stages", "micro_batch"} : Names{})
    resolved[std::string(chosen)].values = {to_text(results.at(chosen, row))};
  // Each job, each trial and each collective of a trace makes its own choice.
  const bool one_choice = !point.has("job") && !point.has("traffic") && point.count("trials") == 1;
  for (const std::string_view chosen :
       one_choice ? Names{"ranks", "shape", "algorithm", "protocol"} : Names{"ranks", "shape"}) {
    if (std::string value = to_text(results.at(chosen, row)); !value.empty()) {
      resolved[std::string(chosen)].values = {std::move(value)};
    }
  }
  return resolved;
}

}  // namespace podsim
