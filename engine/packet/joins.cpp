#include "engine/packet/joins.h"

#include <algorithm>

namespace podsim {

Joins::Joins(const Program& program, const Duties& duties) : program_(program), duties_(duties) {
  if (std::ranges::none_of(program.stages, &Stage::waits_for_all)) return;
  successors_ = program.successors();
  tallies_.reserve(program.stages.size());
  for (StageId id = 0; id < program.stages.size(); ++id) {
    tallies_.push_back({duties.count_in(id), static_cast<std::uint32_t>(program.stages[id].after.size())});
  }
}

void Joins::settle(std::span<const Reminder> ends, Picoseconds earliest, Reminders& starts) {
  for (const Reminder& end : ends) {
    const StageId stage = duties_.stage_of(end.id);
    Tally& tally = tallies_[stage];
    tally.end = std::max(tally.end, end.time);
    if (--tally.open_duties > 0) continue;
    for (const StageId id : successors_[stage]) {
      Tally& next = tallies_[id];
      next.ready = std::max(next.ready, tally.end);
      if (--next.open_stages == 0 && program_.stages[id].waits_for_all)
        duties_.start_together(id, next.ready, earliest, starts);
    }
  }
}

}  // namespace podsim
