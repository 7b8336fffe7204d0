#include "cli/console.h"

#include <algorithm>
#include <iostream>
#include <numeric>

#include <fmt/format.h>

#include "cli/terminal_table.h"
#include "core/error.h"
#include "core/files/table_formats.h"
#include "sweep/cheapest.h"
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

/// The terminal shows a network's costs to a user who asks for the cheapest, or who sets a price.
bool wants_costs(const Point& point) {
  return point.has("cheapest_within") || std::ranges::any_of(core_keys(), [&](const Key& key) {
           return is_price_key(key.name) && point.has(key.name) && point.find(key.name)->source != Source::preset;
         });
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
    write_terminal_table(std::cout, table, wants_costs(point));
  }
}

void Console::print(const Table& table, const Point& point) { write(table, point, std::nullopt); }

std::vector<std::size_t> Console::print_results(const Table& results, const Point& point) {
  CheapestRows cheapest;
  if (point.has("cheapest_within")) {
    cheapest = at_place(point.origin("cheapest_within"),
                        [&] { return cheapest_within(results, point.number("cheapest_within")); });
  }
  if (cheapest.rows.empty()) {  // if no row finished, all are printed with their reasons
    write(results, point, failure_in(results));
    std::vector<std::size_t> all(results.rows());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  write(only_rows(results, cheapest.rows), point, failure_in(results));
  if (point.text("format") == "table") {
    std::cout << fmt::format("# Within {:g}% of the fastest{}, cheapest first: {} of {} rows\n",
                             100 * point.number("cheapest_within"),
                             cheapest.groups > 1 ? fmt::format(" for each of {} workloads", cheapest.groups) : "",
                             cheapest.rows.size(), results.rows());
  }
  return cheapest.rows;
}

int report_failed_rows(const Table& results) {
  const auto failure = failure_in(results);
  if (failure) std::cerr << "podsim: " + *failure + '\n';
  return failure ? 1 : 0;
}

}  // namespace podsim
