#include "collectives/lower_bound.h"

#include <algorithm>

namespace podsim {
namespace {

/// The buffers that must cross a cut, in the direction that has more.
double buffers_across(const Cut& cut, Collective collective, const Grouping& grouping) {
  std::array<double, 2> buffers{};  // outwards and inwards
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    const auto is_inside = [&](std::uint32_t position) {
      return cut.inside[grouping.member(group, position % grouping.size)];
    };
    double inside = 0;
    double exits = 0;
    for (std::uint32_t position = 0; position < grouping.size; ++position) {
      inside += is_inside(position) ? 1 : 0;
      exits += collective == Collective::send_recv && is_inside(position) && !is_inside(position + 1) ? 1 : 0;
    }
    if (inside == 0 || inside == grouping.size) continue;
    const double share = inside / grouping.size;
    switch (collective) {
      case Collective::all_reduce:
        buffers[0] += 1;
        break;
      case Collective::all_to_all:
        buffers[0] += inside * (1 - share);
        break;
      case Collective::send_recv:
        buffers[0] += exits;
        break;
      case Collective::broadcast:
        buffers.at(is_inside(grouping.root_of(group)) ? 0 : 1) += 1;
        break;
      default:
        buffers = {buffers[0] + share, buffers[1] + 1 - share};
    }
  }
  return std::ranges::max(buffers);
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
  std::vector<std::uint32_t> last_group(grouping.ranks / domain_chips_ + 1, grouping.count());  // by domain
  for (std::uint32_t group = 0; group < grouping.count(); ++group, --further_domains) {
    for (std::uint32_t position = 0; position < grouping.size; ++position) {
      if (std::exchange(last_group[grouping.member(group, position) / domain_chips_], group) != group) {
        ++further_domains;
      }
    }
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
