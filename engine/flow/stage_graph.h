// A program as the flow engine reads it. A training step may have millions of stages, nearly all of them copies that
// differ only in their waits and dependencies, so those are kept in flat arrays beside a pointer to the rest.
#pragma once

#include <cstddef>
#include <map>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "collectives/program.h"
#include "engine/flow/stage_repeat.h"

namespace podsim {

/// A list of stages for each stage, in one array.
struct StageLists {
  std::vector<std::size_t> ends;  // by stage: where its list ends in `stages`
  std::vector<StageId> stages;

  std::span<const StageId> of(StageId id) const {
    return std::span(stages).first(ends[id]).subspan(id == 0 ? 0 : ends[id - 1]);
  }
};

/// The stages that it refers to must outlive it.
class StageGraph {
 public:
  StageGraph() = default;

  /// `repeats` is empty, or has an entry for each stage.
  StageGraph(const Program& program, std::span<const StageRepeat> repeats)
      : repeats_(repeats.begin(), repeats.end()), late_(program.late) {
    copies_.reserve(program.stages.size());
    after_.ends.reserve(program.stages.size());
    for (const Stage& stage : program.stages) add(stage, stage.wait, stage.after);
  }

  /// Adds a stage that is `like` another but for its wait and its dependencies.
  StageId add(const Stage& like, Time wait, std::span<const StageId> after) {
    copies_.push_back({&like, wait});
    for (const StageId earlier : after) after_.stages.push_back(earlier);
    after_.ends.push_back(after_.stages.size());
    return size() - 1;
  }

  /// Says how the stage that was added last repeats others. Either all stages say so, or none.
  void add_repeat(StageRepeat repeat) { repeats_.push_back(repeat); }

  StageId size() const { return static_cast<StageId>(copies_.size()); }

  /// Returns everything of a stage but its wait and its dependencies, for which the next two functions stand.
  const Stage& stage(StageId id) const { return *copies_[id].like; }
  Time wait(StageId id) const { return copies_[id].wait; }
  std::span<const StageId> after(StageId id) const { return after_.of(id); }

  std::span<const StageRepeat> repeats() const { return repeats_; }
  const std::map<Chip, Time>& late() const { return late_; }

  /// Returns the stages that wait for each stage, in order of id.
  StageLists successors() const {
    StageLists next{std::vector<std::size_t>(copies_.size() + 1), std::vector<StageId>(after_.stages.size())};
    for (const StageId earlier : after_.stages) ++next.ends[earlier + 1];
    std::partial_sum(next.ends.begin(), next.ends.end(), next.ends.begin());
    for (StageId id = 0; id < size(); ++id) {
      for (const StageId earlier : after(id)) next.stages[next.ends[earlier]++] = id;
    }
    return next;
  }

 private:
  struct Copy {
    const Stage* like;
    Time wait;
  };

  std::vector<Copy> copies_;
  StageLists after_;
  std::vector<StageRepeat> repeats_;
  std::map<Chip, Time> late_;
};

}  // namespace podsim
