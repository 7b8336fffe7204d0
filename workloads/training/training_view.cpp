#include "workloads/training/training_view.h"

#include <algorithm>

#include <fmt/format.h>

namespace podsim::training {
namespace {

/// Formats a count as the sizes of models are written: "70.6B".
std::string with_prefix(double count) {
  if (count >= 999.5e9) return fmt::format("{:.4g}T", count / 1e12);
  return count >= 999.5e6 ? fmt::format("{:.3g}B", count / 1e9) : fmt::format("{:.3g}M", count / 1e6);
}

std::string in_gigabytes(double bytes) { return fmt::format("{:.1f} GB", bytes / 1e9); }

std::string in_clock_units(double seconds) {
  if (seconds >= 36'000) return fmt::format("{:.0f} h", seconds / 3600);
  return seconds >= 600 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.3g} s", seconds);
}

bool has_only_natural_orders(const Table& results) {
  const Column* orders = results.find("axis_order");
  return orders == nullptr || std::ranges::all_of(orders->cells, [](const Cell& cell) {
           return std::string_view("xyzw").starts_with(to_text(cell));
         });
}

TableView view_of_all_columns() {
  TableView view{{{"model", "{}"},
                  {.name = "parameters", .phrase = "{} parameters", .format = with_prefix},
                  {.name = "tokens", .phrase = "{} tokens", .format = with_prefix},
                  {"global_batch", "batches of {}"},
                  {"sequence", "sequences of {}"},
                  {"micro_batch", "micro-batches of {}"},
                  {"framework", "{}"},
                  {"precision", "{}"},
                  {"algorithm", "{} collectives"},
                  {"tp", "tp {}"},
                  {"cp", "cp {}"},
                  {"pp", "pp {}"},
                  {"dp", "dp {}"},
                  {"ep", "ep {}"},
                  {"expert_tp", "expert tp {}"},
                  {"dispatch", "{} dispatch"},
                  {"expert_overlap", "expert overlap"},
                  {"virtual_stages", "{} virtual stages"},
                  {"zero", "ZeRO {}"},
                  {"shard_size", "sharded over {}"},
                  {"sequence_parallel", "sequence parallel"},
                  {"recompute", "{} recomputation"},
                  {"keep", "keeping {}"},
                  {.name = "chip_mtbf_s", .phrase = "a chip fails every {}", .format = in_clock_units},
                  {.name = "checkpoint_time_s", .phrase = "checkpoints of {}", .format = in_clock_units},
                  {.name = "restart_time_s", .phrase = "restarts of {}", .format = in_clock_units},
                  {.name = "speed_factor", .phrase = "chips at {} of the preset's speed", .format = format_percent}},
                 {{.name = "step_s", .always = true},
                  {.name = "time_p99_s", .title = "p99"},
                  {.name = "time_worst_s", .title = "worst"},
                  {.name = "compute_s", .always = true},
                  {.name = "exposed_tensor_s", .title = "tensor"},
                  {.name = "exposed_context_s", .title = "context"},
                  {.name = "exposed_expert_s", .title = "expert"},
                  {.name = "exposed_pipeline_s", .title = "pipeline"},
                  {.name = "exposed_data_s", .title = "data"},
                  {"bubble_s"},
                  {.name = "mfu", .format = format_percent},
                  {.name = "scaling_efficiency", .title = "efficiency", .format = format_percent},
                  {.name = "memory_bytes", .format = in_gigabytes},
                  {.name = "fits", .always = true},
                  {.name = "goodput", .always = true, .format = format_percent},
                  {.name = "checkpoint_interval_s", .title = "checkpoint_every", .format = in_clock_units},
                  {"days"},
                  {"cost_usd"},
                  {"energy_MWh"},
                  {"slowdown"},
                  {"status"}},
                 "step_s"};
  insert_before(view.inputs, "tokens", common_view().inputs);
  for (const char* name : {"compute_s", "engine", "ranks_per_domain"}) erase_column(view.inputs, name);
  insert_before(view.inputs, "placement",
                {{.name = "ranks_per_domain",
                  .phrase = "{} of each domain's {} chips",
                  .title = "domain",
                  .out_of = "chips_per_domain"}});
  insert_before(view.inputs, "faults", {{.name = "axis_order", .phrase = "axis order {}", .title = "axes"}});
  return view;
}

}  // namespace

std::optional<TableView> training_view(const Table& results) {
  if (results.find("step_s") == nullptr) return std::nullopt;
  const auto is_always = [&]<typename Value>(std::string_view name, const Value& value) {
    const Column* column = results.find(name);
    return column != nullptr && std::ranges::all_of(column->cells, [&](const Cell& cell) {
             return std::holds_alternative<Value>(cell) && std::get<Value>(cell) == value;
           });
  };
  TableView view = view_of_all_columns();
  const auto repeats = [&](std::string_view name, std::string_view other) {
    return results.find(name) != nullptr && results.find(name)->cells == results.find(other)->cells;
  };
  std::erase_if(view.inputs, [&](const ColumnView& input) {
    if (input.name == "expert_tp") return repeats("expert_tp", "tp");
    if (input.name == "axis_order") return has_only_natural_orders(results);
    if (input.name == "ranks_per_domain") return false;
    if (input.name == "shard_size") return repeats("shard_size", "dp");
    return input.name != "ranks" && input.name != "zero" && input.name != "seed" &&
           (is_always(input.name, std::int64_t{1}) || is_always(input.name, std::string("none")));
  });
  std::erase_if(view.measures, [&](const ColumnView& measure) {
    if (measure.name == "scaling_efficiency") return is_always("ranks", std::get<std::int64_t>(results.at("ranks", 0)));
    if (measure.name == "goodput") return false;
    return measure.name == "fits" ? is_always("fits", true) : is_always(measure.name, 0.0);
  });
  return view;
}

}  // namespace podsim::training
