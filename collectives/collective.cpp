#include "collectives/collective.h"

namespace podsim {

Names collective_names() {
  return {"all-reduce", "all-to-all", "all-gather", "reduce-scatter", "broadcast", "send-recv", "dispatch", "combine"};
}

std::string_view name_of(Collective collective) { return collective_names().at(static_cast<std::size_t>(collective)); }

double bus_factor(Collective collective, std::uint32_t ranks) {
  if (moves_whole_buffer(collective)) return 1;
  return (collective == Collective::all_reduce ? 2.0 : 1.0) * (ranks - 1) / ranks;
}

}  // namespace podsim
