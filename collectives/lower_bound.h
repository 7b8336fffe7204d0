// A time that no algorithm can beat on a fabric, at nominal rates and with no latency. docs/model.md derives it.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "collectives/collective.h"
#include "collectives/grouping.h"
#include "collectives/program.h"
#include "topology/cuts.h"
#include "topology/fabric.h"

namespace podsim {

/// Holds what is costly to find, which depends on the fabric alone.
class LowerBound {
 public:
  explicit LowerBound(const Fabric& fabric);

  double seconds(Collective collective, const Grouping& grouping, Bytes size) const;

  /// Of transfers and uneven exchanges, whose every byte must arrive.
  double seconds(const Program& program) const;

  /// Of one message, by the ports of its two chips alone.
  double seconds(Chip from, Chip to, Bytes size) const {
    return size.real() / std::min(chip_rates_[from], chip_rates_[to]);
  }

 private:
  double reduction_seconds(const Grouping& grouping, Bytes size) const;

  std::vector<Cut> cuts_;
  double nics_ = 0;  // the rate of all together
  std::vector<double> chip_rates_;
  std::uint32_t domain_chips_;
  std::uint32_t domains_;
  bool switches_reduce_;
};

}  // namespace podsim
