#include "sweep/cheapest.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include "core/error.h"
#include "sweep/point_run.h"

namespace podsim {
namespace {

/// The columns that say what work is done, and under which conditions. All other inputs are choices of design: the
/// system and its keys, the algorithm, and a training step's layout. The report's picture has the same list.
constexpr std::array work_columns{"job",         "collective", "engine",   "ranks",        "group_size", "group_stride",
                                  "placement",   "nodes",      "faults",   "size_bytes",   "traffic",    "skew",
                                  "seed",        "model",      "sequence", "global_batch", "precision",  "tokens",
                                  "rank_tokens", "hidden",     "experts",  "top_k",        "top_domains"};

std::vector<std::vector<std::size_t>> finished_rows_by_work(const Table& results) {
  std::vector<const Column*> columns;
  for (const char* name : work_columns) {
    if (const Column* column = results.find(name)) columns.push_back(column);
  }
  const Column& status = *results.find("status");
  std::vector<std::vector<std::size_t>> groups;
  std::map<std::string, std::size_t> group_of;
  for (std::size_t row = 0; row < results.rows(); ++row) {
    if (to_text(status.cells[row]) != status_ok) continue;
    std::string work;
    for (const Column* column : columns) work += to_text(column->cells[row]) + '\n';
    const auto entry = group_of.try_emplace(std::move(work), groups.size());
    if (entry.second) groups.emplace_back();
    groups[entry.first->second].push_back(row);
  }
  return groups;
}

}  // namespace

CheapestRows cheapest_within(const Table& results, double margin) {
  const Column* costs = results.find("network_usd");
  const Column* times = results.find(results.find("step_s") != nullptr ? "step_s" : "time_s");
  if (costs == nullptr || times == nullptr || results.find("status") == nullptr)
    throw InputError("these results have no column network_usd; run their study again to price it");
  const Column* fits = results.find("fits");
  const auto time_of = [&](std::size_t row) { return to_number(times->cells[row]); };
  const auto overflows = [&](std::size_t row) { return fits != nullptr && to_number(fits->cells[row]) == 0; };

  CheapestRows cheapest;
  for (std::vector<std::size_t>& group : finished_rows_by_work(results)) {
    if (!std::ranges::all_of(group, overflows)) std::erase_if(group, overflows);
    // Times that differ only by rounding count as equal, even with no margin.
    const double limit_s = time_of(std::ranges::min(group, {}, time_of)) * (1 + margin) * (1 + 1e-12);
    std::erase_if(group, [&](std::size_t row) { return time_of(row) > limit_s; });
    std::ranges::stable_sort(group, {},
                             [&](std::size_t row) { return std::pair(to_number(costs->cells[row]), time_of(row)); });
    cheapest.rows.insert(cheapest.rows.end(), group.begin(), group.end());
    ++cheapest.groups;
  }
  return cheapest;
}

Table only_rows(const Table& table, const std::vector<std::size_t>& rows) {
  Table picked;
  for (const Column& column : table.columns()) {
    Column own{column.name, column.unit, {}};
    own.cells.reserve(rows.size());
    for (const std::size_t row : rows) own.cells.push_back(column.cells[row]);
    picked.add_column(std::move(own));
  }
  return picked;
}

}  // namespace podsim
