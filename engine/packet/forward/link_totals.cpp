#include "engine/packet/forward/link_totals.h"

#include <algorithm>
#include <cmath>

namespace podsim {

void NetworkTotals::add(const NetworkTotals& more) {
  time += more.time;
  packet_hops += more.packet_hops;
  retransmits += more.retransmits;
  links.resize(std::max(links.size(), more.links.size()));
  for (std::size_t link = 0; link < more.links.size(); ++link) links[link].add(more.links[link]);
}

Congestion NetworkTotals::congestion() const {
  Congestion sum;
  for (const LinkTotals& link : links) sum.add(link.congestion);
  return sum;
}

NetworkTotals extrapolate(const NetworkTotals& before, const NetworkTotals& after, Picoseconds length) {
  const double ratio = static_cast<double>(length) / static_cast<double>(after.time - before.time);
  const auto scaled = [ratio]<typename Count>(Count from, Count to) {
    return static_cast<Count>(std::llround(static_cast<double>(to - from) * ratio));
  };
  NetworkTotals more{length, scaled(before.packet_hops, after.packet_hops),
                     scaled(before.retransmits, after.retransmits), std::vector<LinkTotals>(after.links.size())};
  for (std::size_t link = 0; link < after.links.size(); ++link) {
    const LinkTotals& from = before.links[link];
    const LinkTotals& to = after.links[link];
    more.links[link].busy = std::min(length, scaled(from.busy, to.busy));
    more.links[link].bytes = scaled(from.bytes, to.bytes);
    for (const auto counter : {&Congestion::drops, &Congestion::pauses, &Congestion::ecn_marks, &Congestion::trims})
      more.links[link].congestion.*counter = scaled(from.congestion.*counter, to.congestion.*counter);
  }
  return more;
}

}  // namespace podsim
