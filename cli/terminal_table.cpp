#include "cli/terminal_table.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/table_advice.h"
#include "core/names.h"
#include "core/units.h"
#include "settings/evidence.h"
#include "studies/operation/operation_study.h"
#include "sweep/point_run.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

/// A column as it is printed.
struct Shown {
  std::string title;
  std::string unit;
  bool on_the_right;
  std::vector<std::string> cells;
};

std::string decimals(double number, int places) { return fmt::format("{:.{}f}", number, places); }

std::string in_decimal_bytes(double bytes) {
  return bytes < 999'500 ? fmt::format("{:.3g} kB", bytes / 1e3) : fmt::format("{:.3g} MB", bytes / 1e6);
}

std::string readable(const Column& column, const Cell& cell, const ColumnView& view) {
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "yes" : "no";
  std::string text = printable(to_text(cell));
  const double number = to_number(cell);
  if (text.empty()) return "-";
  if (std::isnan(number) || number < 0 || number >= 1e18) return text;
  if (view.format != nullptr) return view.format(number);
  if (column.unit == "s") return format_seconds(number);
  if (column.name == "max_queue_bytes" && number >= 1000) return in_decimal_bytes(number);
  if (column.unit == "USD" || column.unit == "W") return format_count(static_cast<std::uint64_t>(std::llround(number)));
  if (column.unit == "d" || column.unit == "MWh")
    return number < 1 ? fmt::format("{:.2g}", number) : decimals(number, 1);
  if (column.unit == "B") return format_bytes({static_cast<std::uint64_t>(number)});
  if (column.unit == "GB/s") return number < 0.1 ? fmt::format("{:.2g}", number) : decimals(number, 2);
  if (column.name == "slowdown") return decimals(number, 2) + "x";
  if (column.name == "utilization" || column.name.starts_with("goodput")) return format_percent(number);
  if (column.name == "transit_share") return format_percent(number);
  return column.name == "mean_hops" ? decimals(number, 3) : text;
}

Shown show(const Column& column, const ColumnView& view = {}) {
  Shown shown{printable(column.name), column.unit == "GB/s" ? "(GB/s)" : "", !column.unit.empty(), {}};
  for (const std::string_view suffix : {"_s", "_bytes", "_GBps"}) {
    if (shown.title.ends_with(suffix)) shown.title.resize(shown.title.size() - suffix.size());
  }
  if (!view.title.empty()) shown.title = view.title;
  for (const Cell& cell : column.cells) shown.cells.push_back(readable(column, cell, view));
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

bool counts_nothing(const Shown& shown) {
  return std::ranges::all_of(shown.cells, [](const std::string& cell) { return cell == "0" || cell == "-"; });
}

/// Returns how an input's cell reads, given its `bare` text. It is "-" for a value that goes without saying.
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
  if (constexpr std::size_t longest = 40; name == "nodes" && bare.size() > longest)
    return fmt::format("{}...{}", bare.substr(0, longest / 2), bare.substr(bare.size() - longest / 2));
  if (name == "faults") {
    const auto count = std::ranges::count(bare, ' ') + 1;
    return count <= 2 ? bare : fmt::format("{} faults", count);
  }
  const double tori = number("ranks") / number("ranks_per_domain");
  return name == "shape" && tori > 1 ? fmt::format("{} of {}", tori, bare) : bare;
}

Shown show_input(const Table& results, const Column& column, const ColumnView& view) {
  Shown shown = show(column, view);
  for (std::size_t row = 0; row < results.rows(); ++row) {
    shown.cells[row] = input_text(results, column.name, row, shown.cells[row]);
  }
  if (column.name != "ranks_per_domain") return shown;
  // The ranks in a domain earn a column only where they are swept: they differ among systems, and below one domain, as
  // a matter of course.
  Shown spanning = shown;
  std::erase(spanning.cells, "-");
  const Column* systems = results.find("system");
  const bool lone_chips = std::ranges::count(spanning.cells, "1") == std::ssize(spanning.cells);
  if (lone_chips || (systems != nullptr && !is_constant(show(*systems)))) spanning.cells = {"-"};
  return is_constant(spanning) ? spanning : show(column);
}

/// Puts a ~ before the time of each approximate row. Returns the footnotes that say why.
std::string mark_approximate_times(const Table& results, Shown& times) {
  const Column* approximate = results.find("approximate");
  const Column* skipped = results.find("skipped");
  bool any_drawn = false;
  bool any_skipped = false;
  for (std::size_t row = 0; approximate != nullptr && row < results.rows(); ++row) {
    if (to_number(approximate->cells[row]) != 1) continue;
    times.cells[row].insert(0, 1, '~');
    (skipped != nullptr && to_number(skipped->cells[row]) > 0 ? any_skipped : any_drawn) = true;
  }
  std::string notes;
  if (any_drawn) notes += "# ~ ECMP link loads were drawn at random, as there are too many flows to hash each\n";
  if (any_skipped) notes += "# ~ --fast-forward skipped steady periods, or sent packets in trains\n";
  return notes;
}

/// Says how many chips of each domain are used, if any row leaves some out. A torus's shape already says so.
void add_domain_use(const Table& results, const ColumnView& view, std::vector<std::string>& heading,
                    std::vector<Shown>& columns) {
  if (results.find(view.out_of) == nullptr) return;
  Shown shown{std::string(view.title), "", true, {}};
  std::set<std::pair<std::string, std::string>> uses;
  for (std::size_t row = 0; row < results.rows(); ++row) {
    const std::string used = input_text(results, view.name, row, to_text(results.at(view.name, row)));
    const std::string all = to_text(results.at(view.out_of, row));
    shown.cells.push_back(used == "-" ? used : fmt::format("{} of {}", used, all));
    if (used != "-") uses.emplace(used, all);
  }
  if (std::ranges::all_of(uses, [](const auto& use) { return use.first == use.second; })) return;
  if (uses.size() == 1) {
    heading.push_back(fmt::format(fmt::runtime(view.phrase), uses.begin()->first, uses.begin()->second));
  } else {
    columns.push_back(std::move(shown));
  }
}

/// Returns the inputs that differ among the rows, and adds those that all share to `heading`.
std::vector<Shown> varying_inputs(const Table& results, const TableView& view, std::vector<std::string>& heading) {
  std::vector<Shown> columns;
  for (const ColumnView& input : view.inputs) {
    const Column* column = results.find(input.name);
    if (column == nullptr) continue;
    if (!input.out_of.empty()) {
      add_domain_use(results, input, heading, columns);
      continue;
    }
    Shown shown = show_input(results, *column, input);
    if (!is_constant(shown)) {
      columns.push_back(std::move(shown));
    } else if (!says_nothing(shown) && shown.cells[0] != "0") {
      heading.push_back(fmt::format(fmt::runtime(input.phrase), shown.cells[0]));
    }
  }
  for (const Column& column : results.columns()) {
    if (column.name.find('.') != std::string::npos) columns.push_back(show(column));  // a swept key of the system
  }
  return columns;
}

/// Evidence that differs among the rows gets a column. Otherwise the heading says it, if it is a reason for doubt.
void add_evidence(const Table& results, std::vector<std::string>& heading, std::vector<Shown>& columns) {
  const Column* evidence = results.find("evidence");
  if (evidence == nullptr) return;
  Shown shown = show(*evidence);
  if (!is_constant(shown)) {
    columns.insert(std::ranges::find(columns, "status", &Shown::title), std::move(shown));
  } else if (const std::string_view doubt = doubt_of(shown.cells[0]); !doubt.empty()) {
    heading.emplace_back(doubt);
  }
}

/// Whether one system's rows rest on measurements, and another's on data sheets.
bool mixes_measured_and_data_sheet_systems(const Table& results) {
  if (results.find("evidence") == nullptr) return false;
  std::set<std::string> measured;
  std::set<std::string> from_data_sheets;
  for (std::size_t row = 0; row < results.rows(); ++row) {
    const std::string evidence = to_text(results.at("evidence", row));
    if (evidence == evidence_textbook) continue;
    (evidence == evidence_data_sheet ? from_data_sheets : measured).insert(to_text(results.at("system", row)));
  }
  const bool is_one_system = measured.size() == 1 && measured == from_data_sheets;
  return !measured.empty() && !from_data_sheets.empty() && !is_one_system;
}

void write_result_table(std::ostream& out, const Table& results, const TableView& view) {
  std::vector<std::string> heading;
  std::vector<Shown> columns = varying_inputs(results, view, heading);
  std::string why_approximate;
  for (const ColumnView& measure : view.measures) {
    const Column* column = results.find(measure.name);
    if (column == nullptr) continue;
    Shown shown = show(*column, measure);
    if (measure.name == view.time) why_approximate = mark_approximate_times(results, shown);
    if (measure.always || !(says_nothing(shown) || counts_nothing(shown))) columns.push_back(std::move(shown));
  }
  add_evidence(results, heading, columns);

  if (!heading.empty()) out << fmt::format("# {}\n", fmt::join(heading, ", "));
  write_grid(out, columns);
  out << why_approximate;
  if (mixes_measured_and_data_sheet_systems(results))
    out << "# This compares measured systems with ones from data sheets, which may be slower in practice\n";
  write_advice(out, results);
}

}  // namespace

std::string_view doubt_of(std::string_view evidence) {
  if (evidence == evidence_data_sheet) return "from data sheets";
  return evidence == evidence_extrapolated ? evidence_extrapolated : "";
}

void write_terminal_table(std::ostream& out, const Table& table, bool with_costs) {
  if (table.rows() == 0) return;
  if (const auto view = operation::operation_view(table)) {
    write_result_table(out, table, *view);
    return;
  }
  if (auto view = view_of(table)) {
    if (with_costs) {
      insert_before(view->measures, "status",
                    {{.name = "scale_out_switches", .title = "switches"},
                     {.name = "network_usd", .always = true},
                     {.name = "network_watts", .always = true}});
    }
    write_result_table(out, table, *view);
    return;
  }
  std::vector<Shown> columns;
  for (const Column& column : table.columns()) columns.push_back(show(column));
  std::erase_if(columns, says_nothing);
  write_grid(out, columns);
}

void write_inventory(std::ostream& out, const Inventory& inventory) {
  out << "# " << inventory.heading << '\n';
  write_terminal_table(out, inventory.table);
  if (inventory.table.rows() > 0) out << '\n';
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
