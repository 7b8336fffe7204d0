#include "workloads/training/training_columns.h"

#include <algorithm>
#include <map>

#include "workloads/training/memory.h"
#include "workloads/training/training_keys.h"
#include "workloads/training/training_warnings.h"

namespace podsim::training {
namespace {

template <typename Number>
Field count_field(std::string_view name, Number count, std::string_view unit = "1") {
  return {name, static_cast<std::int64_t>(count), unit};
}

double if_given(const Point& point, std::string_view key) { return point.has(key) ? point.number(key) : undefined; }

std::vector<Field> inputs_of(const Point& point, const TrainingJob& job) {
  const Plan& plan = job.plan;
  return {{"model", job.model.name},
          count_field("sequence", plan.sequence),
          count_field("tp", plan.tp),
          count_field("cp", plan.cp),
          count_field("pp", plan.pp),
          count_field("ep", plan.ep),
          count_field("zero", plan.zero),
          {"sequence_parallel", plan.sequence_parallel},
          {"recompute", std::string(point.text("recompute"))},
          {"layout", std::string(point.text("layout"))},
          {"tokens", if_given(point, "tokens"), "1"},
          {"framework", std::string(framework_name(point))},
          {"precision", std::string(point.text("precision"))},
          {"keep", std::string(point.text("keep"))},
          {"dispatch", job.model.experts == 0 ? "" : std::string(point.text("dispatch"))},
          {"expert_overlap", plan.expert_overlap}};
}

/// Returns the columns that follow from the ranks, unless they are given.
std::vector<Field> sizes_of(const TrainingJob& job) {
  const Plan& plan = job.plan;
  const Work work = job.work();
  const double memory = std::min(peak_memory_bytes(work, plan, job.chip.memory.real()), 1e18);
  return {count_field("dp", plan.dp),
          count_field("virtual_stages", plan.virtual_stages),
          count_field("expert_tp", plan.expert_tensor_ranks()),
          count_field("shard_size", plan.shard_replicas()),
          count_field("micro_batch", plan.micro_batch),
          count_field("global_batch", plan.global_batch()),
          count_field("accumulation", plan.micro_batches),
          count_field("parameters", parameters(job.model)),
          count_field("active_parameters", active_parameters(job.model)),
          count_field("memory_bytes", memory, "B"),
          count_field("least_memory_bytes", std::min(memory_bytes(work, plan), 1e18), "B"),
          {"fits", memory <= job.chip.memory.real()}};
}

/// `split` is null, and `step_s` undefined, if the step has not run.
std::vector<Field> measure_fields(const TrainingJob& job, const RunBudget& budget, const TimeByActivity* split,
                                  double step_s) {
  const double ranks = job.plan.stage_ranks() * job.plan.pp;
  const auto spent = [&](Activity activity) { return split == nullptr ? undefined : split->of(activity); };

  const double tokens_per_s = static_cast<double>(job.plan.global_batch()) * job.plan.sequence / step_s;
  Goodput goodput;
  if (budget.reliability)
    goodput = split == nullptr ? Goodput{undefined, undefined} : best_goodput(*budget.reliability, ranks, step_s);
  const double hours = budget.tokens / (tokens_per_s * goodput.share) / 3600;
  const double exposed_s = spent(Activity::tensor) + spent(Activity::context) + spent(Activity::expert) +
                           spent(Activity::pipeline) + spent(Activity::data);
  std::vector<Field> fields;
  const auto add = [&](std::string_view name, double value, std::string_view unit) {
    fields.push_back({name, value, unit});
  };
  add("step_s", step_s, "s");
  add("compute_s", spent(Activity::compute), "s");
  add("exposed_s", exposed_s, "s");
  add("exposed_tensor_s", spent(Activity::tensor), "s");
  add("exposed_context_s", spent(Activity::context), "s");
  add("exposed_expert_s", spent(Activity::expert), "s");
  add("exposed_pipeline_s", spent(Activity::pipeline), "s");
  add("exposed_data_s", spent(Activity::data), "s");
  add("bubble_s", spent(Activity::bubble), "s");
  add("tokens_per_second", tokens_per_s, "1/s");
  add("mfu", tokens_per_s * flops_per_token(job.model, job.plan.sequence) / (ranks * job.chip.peak_flops), "1");
  if (budget.reliability) {
    add("goodput", goodput.share, "1");
    add("checkpoint_interval_s", goodput.interval_s, "s");
  }
  add("days", hours / 24, "d");
  add("cost_usd", hours * ranks * budget.usd_per_chip_hour, "USD");
  add("energy_MWh", hours * ranks * budget.watts_per_chip / 1e6, "MWh");
  fields.push_back(count_field("simulated_accumulation", split == nullptr ? 0 : split->simulated_micro_batches));
  return fields;
}

/// Compares each row's tokens a second and chip with those of the fewest ranks that are otherwise the same.
void fill_training_efficiency(const FinishedSweep& sweep) {
  Table& results = sweep.results;
  const auto number = [&](std::string_view column, std::size_t row) { return to_number(results.at(column, row)); };
  Names left_out{"ranks", "shape", "slice", "nodes"};
  const Point first = sweep.point_of(0);
  for (const Key& key : training_keys()) {
    if (is_layout_key(key) && first.has("layout") && first.list(key.name).size() < 2) left_out.push_back(key.name);
  }
  if (first.has("layout") && first.list("twist").size() < 2) left_out.emplace_back("twist");
  std::map<std::string, std::vector<std::size_t>> series;
  for (std::size_t row = 0; row < results.rows(); ++row)
    series[series_of(sweep.point_of(row), left_out)].push_back(row);
  const auto per_chip = [&](std::size_t row) { return number("tokens_per_second", row) / number("ranks", row); };
  for (const auto& entry : series) {
    const std::size_t baseline =
        std::ranges::min(entry.second, {}, [&](std::size_t row) { return number("ranks", row); });
    for (const std::size_t row : entry.second)
      results.set("scaling_efficiency", row, per_chip(row) / per_chip(baseline));
  }
}

}  // namespace

RunBudget::RunBudget(const Point& point)
    : tokens(if_given(point, "tokens")),
      usd_per_chip_hour(if_given(point, "chip.usd_per_hour")),
      watts_per_chip(if_given(point, "chip.watts")),
      reliability(read_reliability(point)) {}

void add_training_columns(const Point& point, const TrainingJob& job, const RankPlaces& places, double measured_speed,
                          Row& row) {
  row.erase({"group_size", "group_stride", "size_bytes", "compute_s", "algbw_GBps", "busbw_GBps"});
  // The report takes the columns before `status` for what was asked, so a size goes there only if it is swept.
  std::vector<Field> inputs = inputs_of(point, job);
  if (const std::optional<Reliability> reliability = read_reliability(point)) {
    inputs.push_back({"chip_mtbf_s", reliability->chip_mtbf_s, "s"});
    inputs.push_back({"checkpoint_time_s", reliability->checkpoint_s, "s"});
    inputs.push_back({"restart_time_s", reliability->restart_s, "s"});
  }
  std::vector<Field> sizes = sizes_of(job);
  sizes.push_back({"axis_order", places.axis_order});
  sizes.push_back(count_field("chips_per_domain", places.chips_per_domain));
  for (const char* key :
       {"axis_order", "virtual_stages", "expert_tp", "shard_size", "micro_batch", "global_batch", "accumulation"}) {
    if (point.list(key).size() < 2) continue;
    const auto swept = std::ranges::find(sizes, key, &Field::name);
    inputs.push_back(*swept);
    sizes.erase(swept);
  }
  row.insert_before("status", inputs);
  row.insert_before("time_s", sizes);
  if (point.has("measured_step") || point.has("speed_factor"))
    row.insert_before("time_s", {{"speed_factor", measured_speed, "1"}});
  row.insert_before("time_s", measure_fields(job, RunBudget(point), nullptr, undefined));
}

std::vector<Field> measures_of(const TrainingJob& job, const RunBudget& budget, const StepRun& run) {
  return measure_fields(job, budget, &run.split, run.outcome.time_s);
}

void finish_training_sweep(const FinishedSweep& sweep) {
  fill_training_efficiency(sweep);
  warn_of_training_rows(sweep);
}

}  // namespace podsim::training
