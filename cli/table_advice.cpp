#include "cli/table_advice.h"

#include <algorithm>
#include <string>

#include "core/limits.h"
#include "core/names.h"
#include "library/optimal.h"
#include "sweep/point_run.h"
#include "sweep/row_caveat.h"

namespace podsim {
namespace {

/// One row of results. A table that an earlier release stored may lack some columns.
struct AdvisedRow {
  const Table& table;
  std::size_t index;

  std::string text(std::string_view name) const {
    return table.find(name) == nullptr ? "" : to_text(table.at(name, index));
  }
  double number(std::string_view name) const {
    return table.find(name) == nullptr ? undefined : to_number(table.at(name, index));
  }

  bool runs_optimal() const { return text("algorithm") == optimal_name; }
  bool has_spreading_pauses() const { return text("caveat") == caveat_pauses; }
  bool has_dead_nic() const {
    return text("status").starts_with("dead scale-out links") && number("ranks_per_domain") > 1;
  }

  /// Whether it is one even collective that synthesis takes, with links that are slow or dead from the start.
  bool suits_synthesis() const {
    const auto collective = find_name(text("collective"), collective_names());
    if (!collective || optimal_algorithm(static_cast<Collective>(*collective)) == nullptr) return false;
    const std::string faults = text("faults");
    const auto is_from_start = [](std::string_view fault) {
      return !fault.empty() && !fault.starts_with("rank:") && fault.find('@') == std::string_view::npos;
    };
    return std::ranges::any_of(split(faults, " "), is_from_start) &&
           (text("traffic") + text("skew") + text("job")).empty() && number("ranks") <= limits::synthesized_ranks;
  }

  bool is_far_from_bound() const {
    return suits_synthesis() && text("status") == status_ok && text("bottleneck") != "latency" &&
           number("time_s") > 1.5 * number("bound_s");
  }

  /// A rank relays only for its own group, which has no other rank in its domain if its ranks are a domain apart.
  bool may_gain_from_synthesis() const {
    return is_far_from_bound() ||
           (suits_synthesis() && has_dead_nic() && number("group_stride") < number("ranks_per_domain"));
  }

  bool is_held_by_routes() const {
    return runs_optimal() && is_far_from_bound() && !text("bottleneck").starts_with("torus") &&
           text("bottleneck") != "send-rate" && text("faults").find('%') != std::string::npos;
  }
  bool needs_relays() const { return runs_optimal() && has_dead_nic(); }
};

}  // namespace

void write_advice(std::ostream& out, const Table& results) {
  const auto any_row = [&](bool (AdvisedRow::*holds)() const) {
    for (std::size_t index = 0; index < results.rows(); ++index) {
      if ((AdvisedRow{results, index}.*holds)()) return true;
    }
    return false;
  };
  if (any_row(&AdvisedRow::has_spreading_pauses))
    out << "# pauses: queues grow until PFC pauses spread, which can add a fifth to the time; --engine packet shows "
           "that\n";
  if (!any_row(&AdvisedRow::runs_optimal) && any_row(&AdvisedRow::may_gain_from_synthesis))
    out << "# The library does not adapt to faults; --algorithm optimal does, and may gain\n";
  if (any_row(&AdvisedRow::is_held_by_routes))
    out << "# No schedule can move striped or sprayed packets off a slow link; taking it down, or adaptive routing, "
           "may gain\n";
  if (any_row(&AdvisedRow::needs_relays))
    out << "# Only a group's own ranks relay in a schedule; with --set scale_out.relay=true any chip of the domain "
           "does\n";
}

}  // namespace podsim
