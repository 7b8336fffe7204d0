#include "collectives/uneven.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "collectives/assemble.h"

namespace podsim {
namespace {

/// Rounded up. The margin keeps a whole number from gaining a byte.
Bytes whole_bytes(double bytes) { return {static_cast<std::uint64_t>(std::ceil(bytes * (1 - 1e-15)))}; }

Bytes largest_piece(const PairSizes& sizes) {
  const std::vector<double>& weights = *sizes.weights;
  double largest = 0;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    const bool stays = weights.size() > sizes.ranks && index % (sizes.ranks + 1) == 0;
    if (!stays) largest = std::max(largest, weights[index]);
  }
  return whole_bytes(largest * sizes.bytes_per_weight);
}

}  // namespace

Bytes PairSizes::between(Chip from, Chip to) const {
  const std::size_t row = weights->size() > ranks ? std::size_t{position_of_chip[from]} * ranks : 0;
  return whole_bytes((*weights)[row + position_of_chip[to]] * bytes_per_weight);
}

std::vector<double> zipf_shares(std::uint32_t ranks, double skew) {
  std::vector<double> shares(ranks);
  for (std::uint32_t rank = 0; rank < ranks; ++rank) shares[rank] = std::pow(rank + 1.0, -skew);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

void make_uneven(Program& program, const std::shared_ptr<const PairSizes>& sizes, ProtocolId protocol) {
  const Bytes largest = largest_piece(*sizes);
  if (largest.count == 0) program.stages.clear();
  for (Stage& stage : program.stages) {
    stage.pattern = Pattern::uneven;
    stage.message = with_flags(largest, protocol);
    stage.size_between = [=](Chip from, Chip to) { return with_flags(sizes->between(from, to), protocol); };
    stage.sized_by_receiver = sizes->weights->size() == sizes->ranks;
    stage.same_from_every_chip = false;
  }
}

}  // namespace podsim
