#include "sweep/row_evidence.h"

#include <algorithm>
#include <string>

#include "collectives/collective.h"
#include "settings/evidence.h"

namespace podsim {
namespace {

bool exchanges_tokens(const Point& point) { return is_expert_exchange(point.choice<Collective>("collective")); }

/// Whether the point runs as benchmarks do: alone, evenly, in rank order, and with the library's own choices. A
/// benchmark of dispatch or combine names its algorithm instead.
bool runs_as_benchmarks_do(const Point& point) {
  const auto is_set = [&](std::string_view key) { return !point.list(key).empty(); };
  const auto is_default = [&](std::string_view key) { return point.text(key) == point.keys().at(key).fallback; };
  return std::ranges::none_of(Names{"faults", "traffic", "matrix", "job", "slurm_topology", "fabric_chips"}, is_set) &&
         std::ranges::all_of(Names{"protocol", "placement", "twist"}, is_default) &&
         (is_default("algorithm") || exchanges_tokens(point)) && (!point.has("skew") || point.number("skew") == 0);
}

}  // namespace

std::string_view evidence_of_row(const Point& point, const std::vector<Field>& fields) {
  if (point.list("compared").empty() || !runs_as_benchmarks_do(point)) return evidence_of_basis(point);
  const auto text = [&](std::string_view column) {
    const auto field = std::ranges::find(fields, column, &Field::name);
    return field == fields.end() ? "" : to_text(field->cell);
  };
  const auto count = [&](std::string_view column, std::uint64_t otherwise) -> std::uint64_t {
    const auto field = std::ranges::find(fields, column, &Field::name);
    return field == fields.end() ? otherwise : static_cast<std::uint64_t>(to_number(field->cell));
  };
  const std::uint64_t ranks = count("ranks", 0);
  const RunExtent run{.workload = point.has("model") && !exchanges_tokens(point) ? "train" : text("collective"),
                      .ranks = ranks,
                      .ranks_per_domain = count("ranks_per_domain", ranks),
                      .group_size = count("group_size", ranks),
                      .group_stride = count("group_stride", 1),
                      .size_bytes = count("size_bytes", 0),
                      .shape = text("shape"),
                      .algorithm = exchanges_tokens(point) ? text("algorithm") : ""};
  // An entry for training speaks only of dense models without context parallelism, and not of `--framework none`.
  const bool is_covered = count("active_parameters", 0) == count("parameters", 0) && count("cp", 1) == 1 &&
                          point.text("framework") != "none";
  // An entry for dispatch or combine speaks only of tokens that may reach every domain.
  const std::uint64_t top_domains = exchanges_tokens(point) ? count("top_domains", 0) : 0;
  if (top_domains > 0 && top_domains * run.ranks_per_domain < run.group_size) return evidence_of_basis(point);
  return is_covered && was_compared(point, run) ? evidence_measured : evidence_of_basis(point);
}

}  // namespace podsim
