#include "engine/packet/host/stage_barriers.h"

#include <algorithm>

namespace podsim {

StageBarriers::StageBarriers(const Program& program, const RankTasks& tasks) : program_(program), tasks_(tasks) {
  if (std::ranges::none_of(program.stages, &Stage::waits_for_all)) return;
  successors_ = program.successors();
  barriers_.reserve(program.stages.size());
  for (StageId id = 0; id < program.stages.size(); ++id) {
    barriers_.push_back({tasks.count_in(id), static_cast<std::uint32_t>(program.stages[id].after.size())});
  }
}

void StageBarriers::release(std::span<const LocalEvent> ends, Picoseconds earliest, LocalEvents& starts) {
  for (const LocalEvent& end : ends) {
    const StageId stage = tasks_.stage_of(end.id);
    Barrier& barrier = barriers_[stage];
    barrier.end = std::max(barrier.end, end.time);
    if (--barrier.open_tasks > 0) continue;
    for (const StageId id : successors_[stage]) {
      Barrier& next = barriers_[id];
      next.ready = std::max(next.ready, barrier.end);
      if (--next.open_stages == 0 && program_.stages[id].waits_for_all)
        tasks_.start_together(id, next.ready, earliest, starts);
    }
  }
}

}  // namespace podsim
