#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <span>

#include "sweep/explanation.h"
#include "sweep/finished_rows.h"

namespace podsim {

/// What outlives a point's run. Per-link detail is only here in packed form, and only until it is stored.
struct PointResult {
  FinishedPoint point;
  std::map<std::size_t, Explanation> explanations;  // by row
};

class Harvester {
 public:
  Harvester(bool packs_detail, bool explains) : packs_detail_(packs_detail), explains_(explains) {}

  bool needs_detail() const { return packs_detail_ || explains_; }

  /// Any thread may call it.
  PointResult gather(FinishedPoint point, const Fabric& fabric, std::span<const RowResult> results);

 private:
  bool packs_detail_;
  bool explains_;
  std::mutex hdf5_mutex_;
};

std::string pack(const PointResult& harvest);
PointResult unpack_harvest(std::string_view bytes);

}  // namespace podsim
