#include "studies/calibration/compared_runs.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "settings/point.h"

namespace podsim {
namespace {

std::optional<std::string> compared_entry_of(const Series& series) {
  static const Names terms{"ranks", "ranks_per_domain", "shape", "group_size", "group_stride"};
  if (!series.run.contains("ranks")) return std::nullopt;
  std::string entry = fmt::format("{} size={}..{}", Point(series.run).text("collective"),
                                  series.points.front().size.count, series.points.back().size.count);
  for (const auto& [key, setting] : series.run) {
    if (key == "collective") continue;
    if (std::ranges::count(terms, key) == 0) return std::nullopt;
    entry += fmt::format(" {}={}", key, setting.values.front());
  }
  if (const auto network = series.system.find("network"); network != series.system.end())
    entry += " network=" + network->second.values.front();
  return entry;
}

}  // namespace

Settings evidence_of_fit(std::span<const Series> all) {
  Setting compared;
  for (const Series& series : all) {
    std::optional<std::string> entry = compared_entry_of(series);
    if (entry && std::ranges::count(compared.values, *entry) == 0) compared.values.push_back(std::move(*entry));
  }
  Settings keys{{"basis", Setting{.values = {"fitted"}}}};
  if (!compared.values.empty()) keys.emplace("compared", std::move(compared));
  return keys;
}

}  // namespace podsim
