// An all-to-all whose ranks send each other different amounts, as to the experts of a model.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "collectives/library_parameters.h"
#include "collectives/program.h"

namespace podsim {

/// What each rank of a group sends each other one.
struct PairSizes {
  /// One row that every sender has, or a row for each sender.
  std::shared_ptr<const std::vector<double>> weights;
  std::uint32_t ranks = 0;
  double bytes_per_weight = 1;
  std::vector<std::uint32_t> places;  // by chip, its rank's order in its group

  Bytes between(Chip from, Chip to) const;
};

/// The k-th rank, from 1, gets a share in proportion to 1 / k^skew. The shares add up to 1.
std::vector<double> zipf_shares(std::uint32_t ranks, double skew);

/// Of a direct all-to-all.
void make_uneven(Program& program, const std::shared_ptr<const PairSizes>& pieces, ProtocolId protocol);

}  // namespace podsim
