// The stages that start on all their chips together (Stage::waits_for_all). No node can tell another anything within a
// window, so they are settled between windows. One whose wait is shorter than a window may start up to that much late.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/packet/duties.h"

namespace podsim {

class Joins {
 public:
  Joins(const Program& program, const Duties& duties);

  /// Takes in duties that have ended, and adds the starts that this allows, none of them before `earliest`.
  void settle(std::span<const Reminder> ends, Picoseconds earliest, Reminders& starts);

 private:
  struct Tally {
    std::uint32_t open_duties = 0;
    std::uint32_t open_stages = 0;  // of those that it follows
    Picoseconds end = 0;
    Picoseconds ready = 0;
  };

  const Program& program_;
  const Duties& duties_;
  std::vector<std::vector<StageId>> successors_;
  std::vector<Tally> tallies_;  // by stage
};

}  // namespace podsim
