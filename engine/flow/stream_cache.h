// The streams of a program that repeats a few classes of stage (stage_repeat.h), each made once for a state of the
// fabric.
//
// With every class known, most constraints can be left out. If the same classes use two constraints, and none uses the
// second more than the first, the second never saturates before the first. Thousands of links that are loaded alike so
// become one.
#pragma once

#include <exception>
#include <span>
#include <vector>

#include "engine/flow/link_counters.h"
#include "engine/flow/stage_repeat.h"
#include "engine/flow/stream.h"

namespace podsim {

/// Holds one stream for each class of stage, and counts the bytes that each class has sent.
class StreamCache {
 public:
  StreamCache(const Program& program, std::span<const StageRepeat> by_stage);

  /// A stage's stream, with only the constraints that can limit it. `state` must stay the same until `clear`.
  /// Throws a CutOff error if dead links leave one of the stage's connections without a route.
  Stream stream_of(StageId id, const Fabric& state, StreamMaker& maker);

  /// Records that the heaviest connection of a stage has sent `bytes`.
  void note_sent(StageId id, double bytes) { classes_[by_stage_[id].stage_class].sent += bytes; }

  /// Adds all that was recorded to `counters`, on every link and not only on those that were kept.
  void report_sent(const Fabric& state, LinkCounters& counters) const;

  /// Forgets the streams and the recorded bytes, before a new state of the fabric.
  void clear();

  /// The stage of each class that ended last, in the order in which those stages ended.
  std::vector<StageId> last_of_each_class(std::span<const StageTime> times) const;

 private:
  /// What the stages of one class share.
  struct StageClass {
    const Stage* stage = nullptr;  // any stage of the class; null for a class of delays
    Stream full;                   // with all its constraints
    Stream reduced;                // with only the constraints that can limit it
    double sent = 0;               // the bytes recorded by `note_sent`
    std::exception_ptr cut;        // set if the class has no stream in this state
  };

  /// Makes the streams of all classes.
  void fill(const Fabric& state, StreamMaker& maker);

  std::span<const StageRepeat> by_stage_;
  std::vector<StageClass> classes_;
  bool filled_ = false;
};

}  // namespace podsim
