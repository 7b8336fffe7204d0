// Which ranks each [[job]] of a study runs on.
#pragma once

#include <cstdint>
#include <vector>

#include "settings/entries.h"
#include "settings/point.h"

namespace podsim {

/// A job runs on `count` ranks, `stride` apart, from rank `first` on.
struct JobRanks {
  const Entry* entry;  // the job's table, which the point's settings own
  std::uint32_t first;
  std::uint32_t count;
  std::uint32_t stride;

  std::uint32_t last() const { return first + (count - 1) * stride; }
};

/// Returns the ranks of each of the point's jobs. By default a job begins after the one before it.
std::vector<JobRanks> ranks_of_jobs(const Point& point);

}  // namespace podsim
