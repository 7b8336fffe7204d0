// Groups a chunk's units into the buckets in which data parallelism gathers weights and reduces gradients.
#pragma once

#include <cstddef>
#include <vector>

#include "workloads/training/work.h"

namespace podsim::training {

/// The consecutive units of a chunk from `first` until before `end`.
struct Bucket {
  std::size_t first = 0;
  std::size_t end = 0;
  double dense_parameters = 0;
  double expert_parameters = 0;
  double dense_weight_bytes = 0;  // as they are gathered
  double expert_weight_bytes = 0;
};

/// Returns the buckets in forward order. They are filled from the last unit, as its gradients are ready first. From
/// ZeRO 2 on, each unit is a bucket of its own.
std::vector<Bucket> buckets_of(const std::vector<Unit>& units, const Plan& plan, const Framework& framework);

}  // namespace podsim::training
