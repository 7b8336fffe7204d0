#include "cli/console.h"

#include <algorithm>
#include <iostream>

#include <fmt/format.h>

#include "cli/terminal_table.h"
#include "core/files/table_formats.h"
#include "sweep/point_run.h"

namespace podsim {
namespace {

/// Returns how many rows could not finish and why the first could not, or nothing if all finished.
std::optional<std::string> failure_in(const Table& results) {
  if (results.find("status") == nullptr) return std::nullopt;
  const std::vector<Cell>& statuses = results.find("status")->cells;
  const auto failed = [](const Cell& status) { return to_text(status) != status_ok; };
  const auto first = std::ranges::find_if(statuses, failed);
  if (first == statuses.end()) return std::nullopt;
  return fmt::format("{} of {} rows could not finish; row {}: {}", std::ranges::count_if(statuses, failed),
                     statuses.size(), first - statuses.begin(), to_text(*first));
}

}  // namespace

RunOptions Console::start_work(const Point& point) {
  line_.emplace();
  guard_.emplace(
      point.has("output") ? "podsim: any finished rows are kept; to go on, run the same command with --resume\n" : "");
  return {threads_of(point), [this](const std::string& message) { warn(message); },
          [this](double share) {
            throw_if_interrupted();
            line_->show(share);
          }};
}

void Console::clear_progress() {
  if (line_) line_->clear();
}

void Console::warn(const std::string& message) {
  note("podsim: warning: " + message);
  warnings_.push_back(message);
}

void Console::note(const std::string& message) {
  clear_progress();
  std::cerr << message + '\n';
}

std::ostream& Console::remarks(const Point& point) { return point.text("format") == "table" ? std::cout : std::cerr; }

void Console::write(const Table& table, const Point& point, const std::optional<std::string>& failure) {
  clear_progress();
  if (point.text("format") == "json") {
    write_json(std::cout, table, warnings_, failure);
  } else if (point.text("format") == "csv") {
    write_csv(std::cout, table);
  } else {
    write_terminal_table(std::cout, table);
  }
}

void Console::print(const Table& table, const Point& point) { write(table, point, std::nullopt); }

void Console::print_results(const Table& results, const Point& point) { write(results, point, failure_in(results)); }

int report_failed_rows(const Table& results) {
  const auto failure = failure_in(results);
  if (failure) std::cerr << "podsim: " + *failure + '\n';
  return failure ? 1 : 0;
}

}  // namespace podsim
