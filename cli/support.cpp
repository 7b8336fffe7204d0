#include "cli/support.h"

#include <algorithm>
#include <iostream>

#include "cli/terminal_table.h"
#include "core/error.h"
#include "core/files/table_formats.h"
#include "core/quantity.h"
#include "sweep/results.h"

namespace podsim {

void print(const Table& table, const Point& point) {
  if (point.text("format") == "json") {
    write_json(std::cout, table);
  } else if (point.text("format") == "csv") {
    write_csv(std::cout, table);
  } else {
    write_terminal_table(std::cout, table);
  }
}

Table without(const Table& table, const Names& columns) {
  Table rest;
  for (const Column& column : table.columns()) {
    if (!find_name(column.name, columns)) rest.add_column(column);
  }
  return rest;
}

bool forced(const Invocation& invocation) {
  return at_place("--force", [&] { return parse_flag(invocation.option("force").value_or("false")); });
}

RunOptions options_for(const Point& point, ProgressLine& line) {
  RunOptions options{.warn = [&line](const std::string& message) { line.warn(message); },
                     .progress = [&line](double share) { line.show(share); }};
  if (point.has("threads")) options.threads = static_cast<int>(point.count("threads"));
  return options;
}

int report_failed_rows(const Table& results) {
  if (results.find("status") == nullptr) return 0;
  const std::vector<Cell>& statuses = results.find("status")->cells;
  const auto failed = [](const Cell& status) { return to_text(status) != status_ok; };
  const auto first = std::ranges::find_if(statuses, failed);
  if (first == statuses.end()) return 0;
  std::cerr << fmt::format("podsim: {} of {} rows could not finish; row {}: {}\n",
                           std::ranges::count_if(statuses, failed), statuses.size(), first - statuses.begin(),
                           to_text(*first));
  return 1;
}

void refuse_mix(const StudyTables& workload) {
  if (!workload.mix.empty()) {
    throw InputError("{}: [[mix]] is for `podsim ocs search`; in a job, write [[phase.mix]]",
                     workload.mix.front().origin);
  }
}

void refuse_phases(const StudyTables& workload) {
  if (!workload.phases.empty()) {
    throw InputError("{}: [[phase]] is for `podsim ocs schedule`", workload.phases.front().own.origin);
  }
}

}  // namespace podsim
