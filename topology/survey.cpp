#include "topology/survey.h"

#include <cmath>
#include <numeric>

#include "core/table.h"
#include "topology/cuts.h"
#include "topology/unrouted_pair.h"

namespace podsim {

Survey survey(const Fabric& fabric, int threads) {
  Survey result{.chips = fabric.chips()};
  for (const NodeRange& range : fabric.node_ranges()) {
    if (range.role != fabric.range_of(0).role && range.plane.value_or(0) == 0) result.switches += range.count;
  }
  for (LinkId link = 0; link < fabric.links().size(); ++link) {
    if (fabric.capacity(link) > 0) result.cables += fabric.kind_of(link).width;
  }
  result.cables /= 2;
  result.bisection = bisection(fabric).capacity;

  // With a connection between every pair, the loads add up to the hops of all routes.
  std::vector<Chip> everyone(fabric.chips());
  std::iota(everyone.begin(), everyone.end(), 0);
  Load load(fabric.links().size(), 0, threads);
  try {
    for (const Path& path : fabric.add_exchange(everyone, load)) result.diameter = std::max(result.diameter, path.hops);
  } catch (const UnroutedPair&) {
    result.mean_hops = undefined;
    return result;
  }
  long double hops = 0;
  for (const LinkLoad& on : load.take()) hops += on.connections * fabric.bundle_factor(on.link);
  const double pairs = static_cast<double>(fabric.chips()) * (fabric.chips() - 1);
  result.mean_hops = pairs > 0 ? std::round(static_cast<double>(hops)) / pairs : undefined;
  return result;
}

}  // namespace podsim
