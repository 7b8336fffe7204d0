#include "cli/terminal_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/names.h"
#include "core/units.h"
#include "sweep/results.h"

namespace podsim {
namespace {

struct Shown {
  std::string title;
  std::string unit;
  bool on_the_right;
  std::vector<std::string> cells;
};

std::string decimals(double number, int places) { return fmt::format("{:.{}f}", number, places); }

/// As the sizes of models are written: "70.6B".
std::string with_prefix(double count) {
  if (count >= 999.5e9) return fmt::format("{:.4g}T", count / 1e12);
  return count >= 999.5e6 ? fmt::format("{:.3g}B", count / 1e9) : fmt::format("{:.3g}M", count / 1e6);
}

/// Empty unless the column is one of a training step.
std::string training_figure(const Column& column, double number) {
  if (column.name == "memory_bytes") return decimals(number / 1e9, 1) + " GB";
  if (column.unit == "USD") return format_count(static_cast<std::uint64_t>(std::llround(number)));
  if (column.unit == "d" || column.unit == "MWh")
    return number < 1 ? fmt::format("{:.2g}", number) : decimals(number, 1);
  if (column.name == "parameters" || column.name == "tokens") return with_prefix(number);
  return "";
}

std::string readable(const Column& column, const Cell& cell) {
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "yes" : "no";
  std::string text = printable(to_text(cell));
  const double number = to_number(cell);
  if (text.empty()) return "-";
  if (std::isnan(number) || number < 0 || number >= 1e18) return text;
  if (column.unit == "s") return format_seconds(number);
  if (column.name == "max_queue_bytes" && number >= 1000)
    return number < 999'500 ? fmt::format("{:.3g} kB", number / 1e3) : fmt::format("{:.3g} MB", number / 1e6);
  if (std::string figure = training_figure(column, number); !figure.empty()) return figure;
  if (column.unit == "B") return format_bytes({static_cast<std::uint64_t>(number)});
  if (column.unit == "GB/s") return number < 0.1 ? fmt::format("{:.2g}", number) : decimals(number, 2);
  if (column.name == "slowdown") return decimals(number, 2) + "x";
  if (column.name == "scaling_efficiency" || column.name == "utilization" || column.name == "mfu" ||
      column.name.starts_with("goodput"))
    return decimals(100 * number, 1) + "%";
  return column.name == "mean_hops" ? decimals(number, 3) : text;
}

Shown show(const Column& column) {
  Shown shown{printable(column.name), column.unit == "GB/s" ? "(GB/s)" : "", !column.unit.empty(), {}};
  for (const std::string_view suffix : {"_s", "_bytes", "_GBps"}) {
    if (shown.title.ends_with(suffix)) shown.title.resize(shown.title.size() - suffix.size());
  }
  if (shown.title.starts_with("time_")) shown.title.erase(0, 5);
  if (shown.title.starts_with("exposed_")) shown.title.erase(0, 8);
  if (shown.title.starts_with("builtin")) shown.title = column.unit.empty() ? "built-in" : "its time";
  if (shown.title == "scaling_efficiency") shown.title = "efficiency";
  for (const Cell& cell : column.cells) shown.cells.push_back(readable(column, cell));
  return shown;
}

bool is_constant(const Shown& shown) {
  return std::ranges::adjacent_find(shown.cells, std::not_equal_to()) == shown.cells.end();
}

bool says_nothing(const Shown& shown) {
  return is_constant(shown) && (shown.cells[0] == "-" || shown.cells[0] == "no" || shown.cells[0] == status_ok);
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char letter) { return (static_cast<unsigned char>(letter) & 0xc0U) != 0x80; });
}

void write_grid(std::ostream& out, const std::vector<Shown>& columns) {
  std::vector<std::size_t> widths;
  for (const Shown& column : columns) {
    std::size_t& width = widths.emplace_back(std::max(width_of(column.title), column.unit.size()));
    for (const std::string& cell : column.cells) width = std::max(width, width_of(cell));
  }
  const auto write_line = [&](const auto& text_of) {
    std::string line;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const std::string& text = std::invoke(text_of, columns[index]);
      const std::string padding(widths[index] - width_of(text), ' ');
      line += columns[index].on_the_right ? padding + text : text + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) out << line << '\n';
  };
  write_line(&Shown::title);
  write_line(&Shown::unit);
  for (std::size_t row = 0; !columns.empty() && row < columns[0].cells.size(); ++row) {
    write_line([row](const Shown& column) { return column.cells[row]; });
  }
}

/// A column that says what ran, and how it reads in the heading.
struct Input {
  std::string_view name;
  std::string_view phrase;
};

constexpr std::array inputs{Input{"system", "{}"},
                            Input{"job", "job {}"},
                            Input{"slice", "slice {}"},
                            Input{"ranks", "{} ranks"},
                            Input{"ranks_per_domain", "{} a domain"},
                            Input{"placement", "{} placement"},
                            Input{"shape", "{}"},
                            Input{"twist", "twisted"},
                            Input{"faults", "{}"},
                            Input{"group_size", "groups of {}"},
                            Input{"group_stride", "{} apart"},
                            Input{"collective", "{}"},
                            Input{"traffic", "{}"},
                            Input{"skew", "skew {}"},
                            Input{"start_s", "from {}"},
                            Input{"repeats", "{} times"},
                            Input{"engine", "{} engine"},
                            Input{"seed", "seed {}"},
                            Input{"trials", "median of {} trials"},
                            Input{"compute_s", "{} of compute"}};

constexpr std::array training_inputs{Input{"model", "{}"},
                                     Input{"parameters", "{} parameters"},
                                     Input{"tokens", "{} tokens"},
                                     Input{"global_batch", "batches of {}"},
                                     Input{"sequence", "sequences of {}"},
                                     Input{"micro_batch", "micro-batches of {}"},
                                     Input{"tp", "tp {}"},
                                     Input{"cp", "cp {}"},
                                     Input{"pp", "pp {}"},
                                     Input{"dp", "dp {}"},
                                     Input{"ep", "ep {}"},
                                     Input{"virtual_stages", "{} virtual stages"},
                                     Input{"zero", "ZeRO {}"},
                                     Input{"sequence_parallel", "sequence parallel"},
                                     Input{"recompute", "{} recomputation"}};

/// A column that says what came of it. Most are left out where they have nothing to say.
struct Measure {
  std::string_view name;
  bool always = false;
};

constexpr std::array measures{
    Measure{"size_bytes", true}, Measure{"algorithm"},          Measure{"protocol"},  Measure{"time_s", true},
    Measure{"time_p99_s"},       Measure{"time_worst_s"},       Measure{"alone_s"},   Measure{"algbw_GBps"},
    Measure{"busbw_GBps"},       Measure{"builtin_algorithm"},  Measure{"builtin_s"}, Measure{"bound_s", true},
    Measure{"bottleneck"},       Measure{"scaling_efficiency"}, Measure{"slowdown"},  Measure{"drops"},
    Measure{"pauses"},           Measure{"ecn_marks"},          Measure{"status"}};

constexpr std::array training_measures{Measure{"step_s", true},
                                       Measure{"time_p99_s"},
                                       Measure{"time_worst_s"},
                                       Measure{"compute_s", true},
                                       Measure{"exposed_tensor_s"},
                                       Measure{"exposed_context_s"},
                                       Measure{"exposed_expert_s"},
                                       Measure{"exposed_pipeline_s"},
                                       Measure{"exposed_data_s"},
                                       Measure{"bubble_s"},
                                       Measure{"mfu"},
                                       Measure{"scaling_efficiency"},
                                       Measure{"memory_bytes"},
                                       Measure{"fits", true},
                                       Measure{"days"},
                                       Measure{"cost_usd"},
                                       Measure{"energy_MWh"},
                                       Measure{"status"}};

bool counts_nothing(const Shown& shown) {
  return std::ranges::all_of(shown.cells, [](const std::string& cell) { return cell == "0" || cell == "-"; });
}

/// Says less, or more, than the bare cell: "-" for what goes without saying.
std::string input_text(const Table& results, std::string_view name, std::size_t row, const std::string& bare) {
  const auto number = [&](std::string_view column) {
    return results.find(column) == nullptr ? undefined : to_number(results.at(column, row));
  };
  if (bare == "-" || (name == "group_size" && number(name) == number("ranks")) ||
      (bare == "1" && (name == "group_stride" || name == "trials" || name == "repeats")) ||
      (name == "start_s" && number(name) == 0)) {
    return "-";
  }
  if (bare == "packed" && name == "placement") return "-";
  const bool is_torus = results.find("shape") != nullptr && !to_text(results.at("shape", row)).empty();
  if (name == "ranks_per_domain" && (number(name) == number("ranks") || is_torus)) return "-";
  if (name == "faults") {
    const auto count = std::ranges::count(bare, ' ') + 1;
    return count <= 2 ? bare : fmt::format("{} faults", count);
  }
  const double tori = number("ranks") / number("ranks_per_domain");
  return name == "shape" && tori > 1 ? fmt::format("{} of {}", tori, bare) : bare;
}

Shown show_input(const Table& results, const Column& column) {
  Shown shown = show(column);
  for (std::size_t row = 0; row < results.rows(); ++row) {
    shown.cells[row] = input_text(results, column.name, row, shown.cells[row]);
  }
  if (column.name != "ranks_per_domain") return shown;
  // It earns a column only where it is swept: it differs among systems, and below one domain, as a matter of course.
  Shown spanning = shown;
  std::erase(spanning.cells, "-");
  const Column* systems = results.find("system");
  const bool lone_chips = std::ranges::count(spanning.cells, "1") == std::ssize(spanning.cells);
  if (lone_chips || (systems != nullptr && !is_constant(show(*systems)))) spanning.cells = {"-"};
  return is_constant(spanning) ? spanning : show(column);
}

/// Returns whether there were any.
bool mark_approximate_times(const Table& results, std::vector<Shown>& columns) {
  const Column* approximate = results.find("approximate");
  const auto time = std::ranges::find(columns, results.find("step_s") == nullptr ? "time" : "step", &Shown::title);
  bool any = false;
  for (std::size_t row = 0; approximate != nullptr && row < results.rows(); ++row) {
    if (to_number(approximate->cells[row]) != 1) continue;
    time->cells[row].insert(0, 1, '~');
    any = true;
  }
  return any;
}

void write_results(std::ostream& out, const Table& results, std::span<const Input> what_ran,
                   std::span<const Measure> what_came) {
  std::vector<std::string> heading;
  std::vector<Shown> columns;
  for (const Input& input : what_ran) {
    const Column* column = results.find(input.name);
    if (column == nullptr) continue;
    Shown shown = show_input(results, *column);
    if (!is_constant(shown)) {
      columns.push_back(std::move(shown));
    } else if (!says_nothing(shown) && shown.cells[0] != "0") {
      heading.push_back(fmt::format(fmt::runtime(input.phrase), shown.cells[0]));
    }
  }
  for (const Column& column : results.columns()) {
    if (column.name.find('.') != std::string::npos) columns.push_back(show(column));
  }
  for (const Measure& measure : what_came) {
    const Column* column = results.find(measure.name);
    if (column == nullptr) continue;
    Shown shown = show(*column);
    if (measure.always || !(says_nothing(shown) || counts_nothing(shown))) columns.push_back(std::move(shown));
  }
  const bool approximate = mark_approximate_times(results, columns);
  if (!heading.empty()) out << fmt::format("# {}\n", fmt::join(heading, ", "));
  write_grid(out, columns);
  if (approximate) out << "# ~ ECMP link loads were drawn at random, as there are too many flows to hash each\n";
}

void write_trace_results(std::ostream& out, const Table& results) {
  std::vector<Input> what_ran(inputs.begin(), inputs.end());
  std::erase_if(what_ran, [](const Input& input) { return input.name == "compute_s"; });
  std::vector<Measure> what_came(measures.begin() + 1, measures.end());  // sizes are in the inventory
  what_came.insert(std::ranges::find(what_came, "bound_s", &Measure::name),
                   {{"compute_s", true}, {"host_s", true}, {"exposed_s", true}, {"hidden_s", true}});
  write_results(out, results, what_ran, what_came);
}

/// Leaves out the columns that have only their plain value, which for a step would be most.
void write_training(std::ostream& out, const Table& results) {
  const auto always = [&](std::string_view name, const Cell& cell) {
    return std::ranges::count(results.find(name)->cells, cell) == std::ssize(results.find(name)->cells);
  };
  std::vector<Input> what_ran(training_inputs.begin(), training_inputs.end());
  what_ran.insert(what_ran.begin() + 2, inputs.begin(), inputs.end());
  std::erase_if(what_ran, [&](const Input& input) {
    if (input.name == "compute_s" || input.name == "engine" || input.name == "ranks_per_domain") return true;
    return results.find(input.name) != nullptr && input.name != "ranks" && input.name != "zero" &&
           input.name != "seed" && (always(input.name, std::int64_t{1}) || always(input.name, std::string("none")));
  });
  std::vector<Measure> what_came(training_measures.begin(), training_measures.end());
  std::erase_if(what_came, [&](const Measure& measure) {
    if (measure.name == "scaling_efficiency") return always("ranks", results.at("ranks", 0));
    return always(measure.name, measure.name == "fits" ? Cell{true} : Cell{0.0});
  });
  write_results(out, results, what_ran, what_came);
}

}  // namespace

void write_terminal_table(std::ostream& out, const Table& table) {
  if (table.rows() == 0) return;
  if (table.find("step_s") != nullptr) {
    write_training(out, table);
    return;
  }
  if (table.find("hidden_s") != nullptr) {
    write_trace_results(out, table);
    return;
  }
  if (table.find("time_s") != nullptr && table.find("bound_s") != nullptr) {
    write_results(out, table, inputs, measures);
    return;
  }
  std::vector<Shown> columns;
  for (const Column& column : table.columns()) columns.push_back(show(column));
  std::erase_if(columns, says_nothing);
  write_grid(out, columns);
}

void write_inventory(std::ostream& out, const Inventory& inventory) {
  out << "# " << inventory.heading << '\n';
  write_terminal_table(out, inventory.nodes);
  if (inventory.nodes.rows() > 0) out << '\n';
  out.flush();
}

void write_explanation(std::ostream& out, const Table& results, std::size_t row, const Explanation& explanation) {
  if (results.rows() > 1)
    out << fmt::format("\n# row {}, which takes {}\n", row, format_seconds(to_number(results.at("time_s", row))));
  for (const Table* table : {&explanation.steps, &explanation.links}) {
    if (table->rows() == 0) continue;
    std::vector<Shown> columns;
    for (const Column& column : table->columns()) columns.push_back(show(column));
    std::erase_if(columns, counts_nothing);
    out << '\n';
    write_grid(out, columns);
  }
  if (explanation.links_as_busy > 0)
    out << fmt::format("and {} more within 1% of the last\n", format_count(explanation.links_as_busy));
}

}  // namespace podsim
