// The failures and repairs of a pod's hosts, in order of time.
//
// Each host works for an exponential time and is then repaired in a fixed time, independently of the others and of the
// jobs. The process starts in its steady state, so at any moment a host is up with the chance MTBF / (MTBF + repair).
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "topology/ocs/cube_pod.h"

namespace podsim::operation {

struct Reliability {
  double host_mtbf_s = 0;  // infinite if hosts never fail
  double repair_s = 0;
  std::uint64_t seed = 0;
};

/// A host's failure or repair, as its cube sees it.
struct HostEvent {
  Cube cube = 0;
  bool is_failure = false;
  bool changes_cube = false;  // the cube's other hosts are all up, so the cube goes down or comes back
};

class HostFailures {
 public:
  /// A host that is down at the start fails at time zero.
  HostFailures(const CubePod& pod, const Reliability& reliability);

  /// Returns the time of the next event, which is infinite if there is none.
  double next_s() const { return events_.top().first; }
  HostEvent pop();

 private:
  struct Host {
    bool is_down = false;
    double outage_s = 0;  // the length of its next or present outage
    std::uint64_t draws = 0;
  };

  /// Returns the host's next random number, between 0 and 1.
  double uniform(std::uint32_t host);
  void schedule_failure(std::uint32_t host, double now_s);

  using Event = std::pair<double, std::uint32_t>;  // the time and the host

  Reliability reliability_;
  std::uint32_t hosts_per_cube_;
  std::vector<Host> hosts_;
  std::vector<std::uint32_t> down_hosts_;                                  // by cube
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;  // one for each host
};

}  // namespace podsim::operation
