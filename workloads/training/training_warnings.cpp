#include "workloads/training/training_warnings.h"

#include <algorithm>
#include <set>
#include <string>

#include <fmt/format.h>

#include "settings/framework_keys.h"
#include "workloads/training/domain_use.h"

namespace podsim::training {
namespace {

/// Returns a warning if any layout overflows memory, or else nothing.
std::string overflow_warning(const FinishedSweep& sweep) {
  const Table& results = sweep.results;
  const Column* fits = results.find("fits");
  const auto first = std::ranges::find(fits->cells, Cell{false});
  if (first == fits->cells.end()) return "";
  const auto row = static_cast<std::size_t>(first - fits->cells.begin());
  const std::string which = results.rows() == 1
                                ? "the layout does not fit in memory: it"
                                : fmt::format("{} of {} layouts do not fit in memory: row {}",
                                              std::ranges::count(fits->cells, Cell{false}), results.rows(), row);
  const Point point = sweep.point_of(row);
  return fmt::format(
      "{} needs {:.4g} GB on a chip that has {:.4g} GB{}; try --zero, --recompute or --layout auto", which,
      to_number(results.at("memory_bytes", row)) / 1e9, point.bytes("chip.memory").real() / 1e9,
      point.flag("chip.fused_attention") ? "" : ", and stores attention's scores since chip.fused_attention is false");
}

void warn_of_straddling_groups(const FinishedSweep& sweep) {
  std::set<std::string> warnings;
  for (std::size_t row = 0; row < sweep.results.rows(); ++row) {
    const auto count = [&](std::string_view column) {
      return static_cast<std::uint32_t>(to_number(sweep.results.at(column, row)));
    };
    warnings.insert(
        straddling_warning(sweep.point_of(row), count("ranks"), count("ranks_per_domain"), count("chips_per_domain")));
  }
  warnings.erase("");
  std::ranges::for_each(warnings, sweep.warn);
}

/// Whether the results have the column, and `holds` for the number in one of its rows.
template <typename Predicate>
bool any_number(const Table& results, std::string_view name, const Predicate& holds) {
  const Column* column = results.find(name);
  return column != nullptr &&
         std::ranges::any_of(column->cells, holds, [](const Cell& cell) { return to_number(cell); });
}

void warn_of_measured_step(const FinishedSweep& sweep) {
  const Point first = sweep.point_of(0);
  if (!first.has("measured_step")) return;
  const Point last = sweep.point_of(sweep.results.rows() - 1);
  if (first.text("name") != last.text("name") || first.text("network") != last.text("network")) {
    sweep.warn(
        fmt::format("{} gives every system and network the same time; for the others, run it once and set "
                    "the speed_factor that it finds",
                    first.origin("measured_step")));
  }
  if (any_number(sweep.results, "speed_factor", [](double factor) { return factor < 0.5 || factor > 2; })) {
    sweep.warn(fmt::format("{} changes the chip's speed more than twofold; check its unit, the batch and the layout",
                           first.origin("measured_step")));
  }
}

void warn_of_idle_flags(const FinishedSweep& sweep) {
  const Point first = sweep.point_of(0);
  const bool exchanges = any_number(sweep.results, "ep", [](double ep) { return ep > 1; });
  for (const std::string_view key : {"dispatch", "expert_overlap"}) {
    if (!exchanges && first.text(key) != first.keys().at(key).fallback)
      sweep.warn(fmt::format("{} has no effect, since with ep 1 no token leaves its rank", first.origin(key)));
  }
  if (!first.has("framework") || first.find("framework")->source != Source::flag) return;
  Names overriding;
  for (const Key& key : framework_keys()) {
    if (first.has(key.name) && first.find(key.name)->source != Source::flag) overriding.push_back(key.name);
  }
  if (!overriding.empty()) {
    sweep.warn(fmt::format("{}: the file's [training] table overrides this profile's {}; remove it to use the profile",
                           first.origin("framework"), fmt::join(overriding, ", ")));
  }
}

}  // namespace

void warn_of_training_rows(const FinishedSweep& sweep) {
  warn_of_measured_step(sweep);
  warn_of_idle_flags(sweep);
  warn_of_straddling_groups(sweep);
  if (any_number(sweep.results, "goodput", [](double share) { return share < 0.25; })) {
    sweep.warn(
        fmt::format("{}: a job loses over three quarters of its time to failures; this is the time between "
                    "the failures of one chip, not of the cluster",
                    sweep.point_of(0).origin("chip_mtbf")));
  }
  if (const std::string warning = overflow_warning(sweep); !warning.empty()) sweep.warn(warning);
}

}  // namespace podsim::training
