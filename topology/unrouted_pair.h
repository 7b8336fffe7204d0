// The error of a run in which two chips must talk that an imported graph, or a choice of circuits, does not join.
#pragma once

#include "core/error.h"

namespace podsim {

/// Unlike a fault, which fails a row, this error lets a library go on to an algorithm that does without the pair.
class UnroutedPair : public RunError {
 public:
  using RunError::RunError;
};

}  // namespace podsim
