#include "collectives/lower_bound.h"

#include <algorithm>

#include "topology/cuts.h"

namespace podsim {

LowerBound::LowerBound(const Fabric& fabric) {
  const Blueprint& blueprint = fabric.blueprint();
  const double ranks = blueprint.chips;
  if (blueprint.chips < 2) return;

  // Across any cut, an all-reduce moves the buffer once each way, and an all-to-all moves a piece for each pair.
  for (const Cut& cut : narrow_cuts(fabric)) {
    all_reduce_ = std::max(all_reduce_, 1 / cut.capacity.bytes_per_second);
    all_to_all_ = std::max(all_to_all_, cut.chips * (ranks - cut.chips) / ranks / cut.capacity.bytes_per_second);
  }

  // Among m parties that alone can add, each element takes 2 (m - 1) sends, however they are shared out.
  std::array<double, tiers> ports{};
  for (LinkId link = 0; link < fabric.link_at(fabric.chips(), 0); ++link) {
    ports.at(index_of(fabric.kind_of(link).tier)) += fabric.kind_of(link).nominal().bytes_per_second;
  }
  const double nics = ports[index_of(Tier::scale_out)];
  if (blueprint.domains() > 1) all_reduce_ = std::max(all_reduce_, 2 * (blueprint.domains() - 1) / nics);
  const auto& domain = blueprint.hardware.scale_up;
  if (!domain || !domain->switches_reduce) {
    all_reduce_ = std::max(all_reduce_, 2 * (ranks - 1) / (ports[index_of(Tier::scale_up)] + nics));
  }
}

}  // namespace podsim
