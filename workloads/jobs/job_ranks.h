#pragma once

#include <cstdint>
#include <vector>

#include "settings/point.h"
#include "settings/study_tables.h"

namespace podsim {

struct JobRanks {
  const Entry* entry;
  std::uint32_t first;
  std::uint32_t count;
  std::uint32_t stride;

  std::uint32_t last() const { return first + (count - 1) * stride; }
};

/// Of each [[job]], which by default begins after the one before.
std::vector<JobRanks> ranks_of_jobs(const Point& point);

}  // namespace podsim
