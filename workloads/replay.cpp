#include "workloads/replay.h"

#include <algorithm>

#include "core/error.h"

namespace podsim {

void require_ranks(const Point& point, std::string_view file, std::uint32_t ranks, std::uint32_t chips) {
  if (ranks <= chips) return;
  const Names keys{"ranks", "nodes", "slurm_topology", "fabric_chips", "shape"};
  const auto key = std::find_if(keys.begin(), keys.end() - 1, [&](std::string_view name) { return point.has(name); });
  throw InputError("{}: {} has {} ranks, but the fabric only {}", point.origin(*key), file, ranks, chips);
}

void warn_of_idle_chips(std::uint32_t ranks, std::uint32_t chips, std::vector<std::string>& warnings) {
  if (ranks >= chips) return;
  warnings.push_back(
      fmt::format("it has {}, so {} of the {} chips are idle", counted(ranks, "rank"), chips - ranks, chips));
}

std::vector<std::string> about_file(std::string_view file, std::vector<std::string> warnings) {
  for (std::string& warning : warnings) warning = fmt::format("{}: {}", file, warning);
  return warnings;
}

std::string counted(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", format_count(count), thing, count == 1 ? "" : "s");
}

}  // namespace podsim
