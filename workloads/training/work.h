// What one chip does for one micro-batch, part by part of the model.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "collectives/collective.h"
#include "core/units.h"
#include "workloads/training/plan.h"

namespace podsim::training {

/// Weights, activations and gradients all have 16 bits.
inline constexpr double value_bytes = 2;

struct Exchange {
  Group group = Group::tensor;
  Collective collective = Collective::all_reduce;
  double bytes = 0;  // as --size counts them

  auto operator<=>(const Exchange&) const = default;
};

/// Computation, an exchange, or both side by side. The next task waits for both.
struct Task {
  std::string_view name;  // of the computation; a literal
  double compute_s = 0;
  std::optional<Exchange> exchange;
};

using Tasks = std::vector<Task>;

/// The embedding, a layer or the output. Data parallelism gathers and reduces one unit at a time.
struct Unit {
  Tasks forward;
  Tasks backward;
  double dense_parameters = 0;
  double expert_parameters = 0;
  double kept_bytes = 0;     // from its forward pass until its backward pass
  double working_bytes = 0;  // on top, during its backward pass
};

struct Work {
  std::vector<std::vector<Unit>> chunks;
  double boundary_bytes = 0;  // that a chip sends to the next chunk
  double tied_bytes = 0;      // of gradients that the first and the last stage add up
  double update_s = 0;        // of the optimizer, for each parameter
};

/// The parameters of a unit that a chip answers for, where they are sharded among those that hold them.
inline double sharded_parameters(const Unit& unit, const Plan& plan) {
  return unit.dense_parameters / size_of(Group::data, plan) +
         unit.expert_parameters / size_of(Group::expert_data, plan);
}

/// Those that it keeps something of which ZeRO shards from that level on.
inline double held_parameters(const Unit& unit, const Plan& plan, std::uint32_t sharded_from) {
  return plan.zero >= sharded_from ? sharded_parameters(unit, plan) : unit.dense_parameters + unit.expert_parameters;
}

}  // namespace podsim::training
