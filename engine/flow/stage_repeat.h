// Tells the flow engine which stages of a program are copies of each other, so that it finds their loads only once.
#pragma once

#include <cstdint>

namespace podsim {

/// How one stage repeats other stages of its program.
struct StageRepeat {
  /// Classes are numbered from 0. Stages of one class differ only in their names, waits and dependencies.
  std::uint32_t stage_class = 0;

  /// The stage sends all its messages this many times, each time after the previous ones have arrived.
  std::uint32_t times = 1;
};

}  // namespace podsim
