#include "engine/flow/link_counters.h"

#include <algorithm>

namespace podsim {

LinkCounters::LinkCounters(const Fabric& fabric) : bytes_(fabric.links().size()), busy_s_(fabric.links().size()) {}

void LinkCounters::add(const Fabric& state, const Stream& stream, Bytes message, double bytes) {
  for (const Use& use : stream.uses) {
    if (use.constraint >= bytes_.size()) continue;
    const double busy_s = use.amount * bytes * state.bundle_capacity(use.constraint);
    busy_s_[use.constraint] += busy_s;
    bytes_[use.constraint] += busy_s / seconds_per_byte(state.kind_of(use.constraint), message);
  }
}

void LinkCounters::close(const Fabric& state, Detail& detail) {
  detail.link_bytes.resize(bytes_.size());
  detail.link_busy_s.resize(bytes_.size());
  for (LinkId link = 0; link < bytes_.size(); ++link) {
    const LinkId leader = state.leader(link);
    if (bytes_[leader] == 0) continue;
    detail.link_busy_s[link] += busy_s_[leader] / state.capacity(link);
    detail.link_bytes[link] +=
        bytes_[leader] * (static_cast<double>(state.kind_of(link).width) / state.kind_of(leader).width);
  }
  std::ranges::fill(bytes_, 0);
  std::ranges::fill(busy_s_, 0);
}

}  // namespace podsim
