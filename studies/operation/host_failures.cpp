#include "studies/operation/host_failures.h"

#include <cmath>

#include "core/hash.h"

namespace podsim::operation {

HostFailures::HostFailures(const CubePod& pod, const Reliability& reliability)
    : reliability_(reliability),
      hosts_per_cube_(pod.chips_per_cube() / pod.ocs().chips_per_host),
      hosts_(std::size_t{hosts_per_cube_} * pod.cubes()),
      down_hosts_(pod.cubes()) {
  for (std::uint32_t host = 0; host < hosts_.size(); ++host) {
    // The start is a random moment of the host's cycle, which may fall within a repair.
    const double into_cycle_s = uniform(host) * (reliability.host_mtbf_s + reliability.repair_s);
    if (into_cycle_s < reliability.repair_s) {
      hosts_[host].outage_s = reliability.repair_s - into_cycle_s;
      events_.emplace(0, host);
    } else {
      schedule_failure(host, 0);
    }
  }
}

HostEvent HostFailures::pop() {
  const auto [now_s, number] = events_.top();
  events_.pop();
  Host& host = hosts_[number];
  const Cube cube = number / hosts_per_cube_;
  host.is_down = !host.is_down;
  if (host.is_down) {
    events_.emplace(now_s + host.outage_s, number);
    return {cube, true, ++down_hosts_[cube] == 1};
  }
  schedule_failure(number, now_s);
  return {cube, false, --down_hosts_[cube] == 0};
}

double HostFailures::uniform(std::uint32_t host) {
  const std::uint64_t bits = hash(hash(reliability_.seed, host), hosts_[host].draws++);
  return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

void HostFailures::schedule_failure(std::uint32_t host, double now_s) {
  hosts_[host].outage_s = reliability_.repair_s;
  events_.emplace(now_s - reliability_.host_mtbf_s * std::log(uniform(host)), host);
}

}  // namespace podsim::operation
