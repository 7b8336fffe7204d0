#include "collectives/lower_bound.h"

#include <algorithm>

namespace podsim {
namespace {

/// For each group that a cut divides, an all-reduce moves the buffer once, and an all-to-all a piece for each pair.
double buffers_across(const Cut& cut, Collective collective, const Grouping& grouping) {
  double buffers = 0;
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    double inside = 0;
    for (std::uint32_t position = 0; position < grouping.size; ++position) {
      inside += cut.inside[grouping.member(group, position)] ? 1 : 0;
    }
    const double pairs = inside * (grouping.size - inside);
    buffers += collective == Collective::all_reduce ? std::min(pairs, 1.0) : pairs / grouping.size;
  }
  return buffers;
}

}  // namespace

LowerBound::LowerBound(const Fabric& fabric)
    : cuts_(narrow_cuts(fabric)),
      domain_chips_(fabric.blueprint().domain_chips),
      switches_reduce_(fabric.blueprint().hardware.scale_up.value_or(ScaleUp{}).switches_reduce) {
  for (LinkId link = 0; link < fabric.link_at(fabric.chips(), 0); ++link) {
    ports_.at(index_of(fabric.kind_of(link).tier)) += fabric.kind_of(link).nominal().bytes_per_second;
  }
}

/// Among m parties that alone can add, each element takes 2 (m - 1) sends, however they are shared out.
double LowerBound::adding_seconds(const Grouping& grouping, Bytes size) const {
  double further_domains = 0;
  for (Chip chip = 0; chip < grouping.ranks; ++chip) {
    if (grouping.position_of(chip) > 0 && chip / domain_chips_ != (chip - grouping.stride) / domain_chips_)
      ++further_domains;
  }
  const double nics = ports_[index_of(Tier::scale_out)];
  const double between_domains = further_domains == 0 ? 0 : 2 * further_domains / nics;
  const double between_chips =
      switches_reduce_ ? 0 : 2.0 * (grouping.ranks - grouping.count()) / (ports_[index_of(Tier::scale_up)] + nics);
  return size.real() * std::max(between_domains, between_chips);
}

double LowerBound::seconds(Collective collective, const Grouping& grouping, Bytes size) const {
  if (grouping.size < 2 || cuts_.empty()) return 0;
  double seconds = collective == Collective::all_reduce ? adding_seconds(grouping, size) : 0;
  for (const Cut& cut : cuts_) {
    seconds = std::max(seconds, buffers_across(cut, collective, grouping) * cut.capacity.seconds_for(size));
  }
  return seconds;
}

}  // namespace podsim
