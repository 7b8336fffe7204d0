#include "topology/engineering/path_problem.h"

#include <algorithm>

namespace podsim {

double PathProblem::time_of(const LinkLoads& loads) const {
  double time = 0;
  std::vector<double> at_block(blocks());
  for_each_ordered_pair(blocks(), [&](std::uint32_t from, std::uint32_t to) {
    if (capacities == nullptr) {
      time = std::max(time, at_block[from] += std::max(loads(from, to), loads(to, from)));
    } else if (loads(from, to) > 0) {
      time = std::max(time, loads(from, to) / (*capacities)(from, to));
    }
  });
  return time;
}

double PathProblem::block_bound() const {
  double bound = 0;
  for (std::uint32_t block = 0; block < blocks(); ++block) {
    double sent = 0;
    double received = 0;
    double rate_out = capacities == nullptr ? 1 : 0;
    double rate_in = rate_out;
    for (std::uint32_t other = 0; other < blocks(); ++other) {
      sent += demand(block, other);
      received += demand(other, block);
      if (capacities == nullptr) continue;
      rate_out += (*capacities)(block, other);
      rate_in += (*capacities)(other, block);
    }
    bound = std::max({bound, sent > 0 ? sent / rate_out : 0, received > 0 ? received / rate_in : 0});
  }
  return bound;
}

PathWeights direct_weights(const BlockDemand& demand) {
  PathWeights weights(demand.values().size());
  for_each_ordered_pair(demand.blocks(), [&](std::uint32_t from, std::uint32_t to) {
    if (demand(from, to) > 0) weights[from * demand.blocks() + to] = {{to, 1}};
  });
  return weights;
}

LinkLoads loads_of(const BlockDemand& demand, const PathWeights& weights) {
  LinkLoads loads(demand.blocks());
  for_each_ordered_pair(demand.blocks(), [&](std::uint32_t from, std::uint32_t to) {
    for (const BlockPath& path : weights[from * demand.blocks() + to]) {
      loads(from, path.next) += path.weight * demand(from, to);
      if (path.next != to) loads(path.next, to) += path.weight * demand(from, to);
    }
  });
  return loads;
}

double cheapest_payment(const BlockDemand& demand, const LinkPrices& prices) {
  double payment = 0;
  for_each_ordered_pair(demand.blocks(), [&](std::uint32_t from, std::uint32_t to) {
    if (demand(from, to) == 0) return;
    double least = prices(from, to);
    for (std::uint32_t next = 0; next < demand.blocks(); ++next)
      least = std::min(least, prices(from, next) + prices(next, to));
    payment += least * demand(from, to);
  });
  return payment;
}

}  // namespace podsim
