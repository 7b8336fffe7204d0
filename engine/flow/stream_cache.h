// The streams of a program whose stages are sorted into classes (stage_repeat.h), each made once for a state of the
// fabric. Classes that have the same connections are routed together. With all loads known, the constraints that cannot
// limit a stream are left out (constraint_classes.h).
#pragma once

#include <exception>
#include <span>
#include <vector>

#include "engine/flow/constraint_classes.h"
#include "engine/flow/link_counters.h"
#include "engine/flow/stage_graph.h"
#include "engine/flow/stream.h"

namespace podsim {

/// Holds one stream for each class of stage, and counts the bytes that each class has sent.
class StreamCache {
 public:
  /// The graph must have repeats, and outlive the cache.
  explicit StreamCache(const StageGraph& graph);

  /// A stage's stream, with only the constraints that can limit it. `state` must stay the same until `clear`.
  /// Throws a CutOff error if dead links leave one of the stage's connections without a route. The stream takes
  /// over the memory of `spare`.
  Stream stream_of(StageId id, const Fabric& state, StreamMaker& maker, std::vector<Use> spare = {});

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
    const Stage* stage = nullptr;  // the first stage of the class; null for a class of delays
    Stream stream;                 // has uses only if classes repeat
    std::uint32_t group = 0;       // its index in `alike_`
    double sent = 0;               // the bytes recorded by `note_sent`
    std::exception_ptr cut;        // set if the class has no stream in this state
  };

  /// Makes the streams of all classes.
  void fill(const Fabric& state, StreamMaker& maker);

  /// Whether some classes have several stages. It then pays to keep each class's uses.
  bool classes_repeat() const { return classes_.size() < by_stage_.size(); }

  /// Gives each class its uses, without the constraints that one of any kind dominates at the classes' message sizes.
  void keep_uses(const Fabric& state);

  std::span<const StageRepeat> by_stage_;
  std::vector<StageClass> classes_;
  std::vector<std::vector<std::uint32_t>> alike_;  // the groups of classes that have the same connections
  ConstraintClasses loads_;                        // of each group
  std::vector<std::vector<LinkLoad>> binding_;     // by group: the loads that can limit it
  bool filled_ = false;
};

}  // namespace podsim
