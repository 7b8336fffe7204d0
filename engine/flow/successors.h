// The stages that wait for each stage of a program, in one array, since a training step may have millions.
#pragma once

#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "collectives/program.h"

namespace podsim {

class Successors {
 public:
  explicit Successors(const Program& program) : ends_(program.stages.size() + 1) {
    for (const Stage& stage : program.stages) {
      for (const StageId earlier : stage.after) ++ends_[earlier + 1];
    }
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    stages_.resize(ends_.back());
    for (StageId id = 0; id < program.stages.size(); ++id) {
      for (const StageId earlier : program.stages[id].after) stages_[ends_[earlier]++] = id;
    }
  }

  /// Returns them in order of id.
  std::span<const StageId> of(StageId id) const {
    return std::span(stages_).first(ends_[id]).subspan(id == 0 ? 0 : ends_[id - 1]);
  }

 private:
  std::vector<std::size_t> ends_;  // by stage: where its successors end in `stages_`
  std::vector<StageId> stages_;
};

}  // namespace podsim
