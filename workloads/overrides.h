// Reads `--algorithm` and `--protocol`, and applies them to the collectives of a replayed file. There an override holds
// wherever it can run, and the library chooses elsewhere.
#pragma once

#include <string_view>

#include "library/candidates.h"
#include "settings/point.h"

namespace podsim {

Overrides read_overrides(const Point& point);

/// Returns `call` with as many of the `wanted` overrides as leave it a candidate. The protocol is given up first.
/// Throws an InputError if the library offers nothing for the call.
CollectiveCall with_possible_overrides(CollectiveCall call, const Overrides& wanted,
                                       const LibraryParameters& parameters);

/// Keeps track of the overrides that no collective has been able to use so far.
class UnusedOverrides {
 public:
  explicit UnusedOverrides(const Overrides& wanted) : unused_(wanted) {}

  bool any() const { return !unused_.algorithm.empty() || unused_.protocol; }

  /// Takes note of a call that `with_possible_overrides` returned.
  void note(const CollectiveCall& call, const LibraryParameters& parameters);

  /// Throws a NoAlgorithm if an override is still unused. `what` names the collectives, for the message.
  void refuse_any(const Point& point, std::string_view what) const;

 private:
  Overrides unused_;
};

}  // namespace podsim
