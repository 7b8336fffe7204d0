#include "engine/packet/forward/steady_queues.h"

#include <algorithm>
#include <cmath>

namespace podsim {
namespace {

/// The share of a link's traffic that may go into a queue that still counts as steady.
constexpr double most_queue_growth = 0.02;

bool is_link_full(LinkId link, const NetworkTotals& before, const NetworkTotals& after) {
  return static_cast<double>(after.links[link].busy - before.links[link].busy) >=
         (1 - most_queue_growth) * static_cast<double>(after.time - before.time);
}

bool buffer_is_steady(const Fabric& fabric, Node node, std::span<const BufferUse> before,
                      std::span<const BufferUse> after, Picoseconds length) {
  double growth = 0;
  double allowed = 0;
  for (const LinkId port : fabric.links_from(node)) {
    const LinkKind& kind = fabric.kind_of(port);
    if (kind.tier != Tier::scale_out || (before[port].paused && after[port].paused)) continue;
    growth += static_cast<double>(after[port].peak - before[port].peak);
    allowed = std::max(allowed, most_queue_growth * kind.usable().bytes_per_second * Time{length}.seconds() +
                                    2 * kind.cable.packet.real());
  }
  return std::abs(growth) <= allowed;
}

}  // namespace

bool buffers_are_steady(const Fabric& fabric, std::span<const BufferUse> before, std::span<const BufferUse> after,
                        Picoseconds length) {
  for (Node node = 0; !after.empty() && node < fabric.nodes(); ++node) {
    if (!buffer_is_steady(fabric, node, before, after, length)) return false;
  }
  return true;
}

bool has_full_scale_out_link(const Fabric& fabric, const NetworkTotals& before, const NetworkTotals& after) {
  for (LinkId link = 0; link < after.links.size(); ++link) {
    if (fabric.kind_of(link).tier == Tier::scale_out && is_link_full(link, before, after)) return true;
  }
  return false;
}

/// Credits keep these queues short, so one that is not always busy may vary freely as long as their sum does not.
bool credited_queues_are_steady(std::span<const LinkParameters> links, const QueueSample& before,
                                const QueueSample& after) {
  double all_growth = 0;
  double all_sent = 0;
  for (LinkId link = 0; link < links.size(); ++link) {
    if (!links[link].credited) continue;
    const LinkTotals& from = before.totals.links[link];
    const LinkTotals& to = after.totals.links[link];
    const auto sent = static_cast<double>(to.bytes - from.bytes);
    const double growth =
        static_cast<double>(after.queued_bytes[link]) - static_cast<double>(before.queued_bytes[link]);
    const bool is_stuck = sent == 0 && after.queued_bytes[link] > 0;
    // A full link whose queue drains fast is sending the last packets of a message.
    const bool changes = growth > most_queue_growth * sent || growth < -sent / 4;
    if (is_stuck || (changes && is_link_full(link, before.totals, after.totals))) return false;
    all_growth += growth;
    all_sent += sent;
  }
  return std::abs(all_growth) <= most_queue_growth / 8 * all_sent;
}

}  // namespace podsim
