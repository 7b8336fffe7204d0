// The streams of a program that repeats a few sorts of stage, each made once for a state of the fabric.
//
// With every sort known, most constraints can be left out. If the same sorts use two constraints, and none uses the
// second more than the first, the second never fills before the first. Thousands of like links so become one.
#pragma once

#include <span>
#include <vector>

#include "engine/flow/link_counters.h"
#include "engine/flow/stage_repeat.h"
#include "engine/flow/stream.h"

namespace podsim {

class StreamCache {
 public:
  StreamCache(const Program& program, std::span<const StageRepeat> by_stage);

  /// With only the constraints that can hold it back. The state must stay the same until `clear`.
  Stream stream_of(StageId id, const Fabric& state, StreamMaker& maker);

  void note_sent(StageId id, double bytes) { classes_[by_stage_[id].stage_class].sent += bytes; }
  void report_sent(const Fabric& state, LinkCounters& counters) const;
  void clear();

  /// In the order in which they ended.
  std::vector<StageId> last_of_each_class(std::span<const StageTime> times) const;

 private:
  struct StageClass {
    const Stage* stage = nullptr;  // null for delays
    Stream full;
    Stream reduced;
    double sent = 0;
  };

  void fill(const Fabric& state, StreamMaker& maker);

  std::span<const StageRepeat> by_stage_;
  std::vector<StageClass> classes_;
  bool filled_ = false;
};

}  // namespace podsim
