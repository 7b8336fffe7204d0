#include "workloads/training/buckets.h"

#include <algorithm>

namespace podsim::training {

std::vector<Bucket> buckets_of(const std::vector<Unit>& units, const Plan& plan, const Framework& framework) {
  const double for_replicas = framework.bucket_parameters_per_replica * size_of(Group::data, plan);
  const double least = plan.zero >= 2 ? 0 : std::max(framework.bucket_parameters, for_replicas);
  std::vector<Bucket> buckets;
  for (std::size_t end = units.size(); end > 0; --end) {
    if (buckets.empty() || buckets.back().dense_parameters + buckets.back().expert_parameters >= least)
      buckets.push_back({.end = end});
    Bucket& bucket = buckets.back();
    bucket.first = end - 1;
    const Unit& unit = units[bucket.first];
    bucket.dense_parameters += unit.dense_parameters;
    bucket.expert_parameters += unit.expert_parameters;
    bucket.dense_weight_bytes += unit.weight_bytes * unit.dense_parameters;
    bucket.expert_weight_bytes += unit.weight_bytes * unit.expert_parameters;
  }
  std::ranges::reverse(buckets);
  return buckets;
}

}  // namespace podsim::training
