// What is kept of a point once it has run, in a form that can be journalled or sent to another process.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "sweep/explanation.h"
#include "sweep/finished_rows.h"
#include "sweep/point_run.h"

namespace podsim {

/// A point's cells and explanations. Each link's load is here only in packed form, and only until it is stored.
struct PointResult {
  FinishedPoint point;
  std::map<std::size_t, Explanation> explanations;  // by row of the sweep
};

/// Takes from each run what the user asked to keep, so that the run's memory can be freed.
class PointResultMaker {
 public:
  PointResultMaker(bool packs_detail, bool explains) : packs_detail_(packs_detail), explains_(explains) {}

  /// Whether the runs must record their detail.
  bool needs_detail() const { return packs_detail_ || explains_; }

  /// Adds the detail and the explanations of `run` to its cells. Any thread may call it.
  PointResult make(FinishedPoint point, const Fabric& fabric, const PointRun& run);

 private:
  bool packs_detail_;
  bool explains_;
  std::mutex hdf5_mutex_;  // HDF5 may be used by only one thread at a time
};

/// Turns a result into bytes for another process, and back.
std::string pack(const PointResult& result);
PointResult unpack_point_result(std::string_view bytes);

}  // namespace podsim
