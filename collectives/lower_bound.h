// A time that no algorithm can beat on a fabric, at nominal rates and with no latency. docs/model.md derives it.
#pragma once

#include <cstdint>

#include "collectives/collective.h"
#include "topology/fabric.h"

namespace podsim {

/// Holds what is costly to find, which does not depend on the size.
class LowerBound {
 public:
  explicit LowerBound(const Fabric& fabric);

  double seconds(Collective collective, Bytes size) const {
    return size.real() * (collective == Collective::all_reduce ? all_reduce_ : all_to_all_);
  }

 private:
  // In seconds for each byte of a rank's buffer.
  double all_reduce_ = 0;
  double all_to_all_ = 0;
};

}  // namespace podsim
