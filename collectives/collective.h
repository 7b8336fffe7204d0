// The collective operations, their names and their bus bandwidth factors.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/names.h"

namespace podsim {

/// The operations that a group of ranks can run, as nccl-tests defines them, and the two of a mixture of experts.
enum class Collective : std::uint8_t {
  all_reduce,
  all_to_all,
  all_gather,
  reduce_scatter,
  broadcast,  // from a group's first rank
  send_recv,  // each rank sends to the next, and the last to the first
  dispatch,   // each token goes to the ranks that hold its experts
  combine,    // the experts' results return to each token's rank, and are added up
};

/// The names that users write, such as "all-reduce", in the order of the enumerators.
Names collective_names();
std::string_view name_of(Collective collective);

/// Whether ranks send or receive the whole buffer as one, rather than a piece for each rank.
constexpr bool moves_whole_buffer(Collective collective) {
  return collective == Collective::broadcast || collective == Collective::send_recv;
}

/// Whether the collective is described by an ExpertRouting, rather than by a size.
constexpr bool is_expert_exchange(Collective collective) {
  return collective == Collective::dispatch || collective == Collective::combine;
}

/// The factor that turns size / time into nccl-tests' bus bandwidth.
double bus_factor(Collective collective, std::uint32_t ranks);

}  // namespace podsim
