// An all-to-all whose ranks send each other different amounts, as to the experts of a model.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "collectives/library_parameters.h"
#include "collectives/program.h"

namespace podsim {

/// The bytes that each rank of a group sends to each other rank: a weight times `bytes_per_weight`, rounded up.
struct PairSizes {
  /// Rows of `ranks` weights, one weight for each receiver: either one row that all senders share, or a row for each.
  std::shared_ptr<const std::vector<double>> weights;
  std::uint32_t ranks = 0;  // in each group
  double bytes_per_weight = 1;
  std::vector<std::uint32_t> position_of_chip;  // by chip: the position of its rank in its group

  Bytes between(Chip from, Chip to) const;
};

/// Zipf's law: the k-th rank, counted from 1, gets a share in proportion to 1 / k^skew. The shares add up to 1.
std::vector<double> zipf_shares(std::uint32_t ranks, double skew);

/// Turns the program of a direct all-to-all into an uneven exchange of `sizes`, with the protocol's flags added.
void make_uneven(Program& program, const std::shared_ptr<const PairSizes>& sizes, ProtocolId protocol);

}  // namespace podsim
