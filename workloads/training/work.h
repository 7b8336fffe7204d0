// The computation and communication of one chip for one micro-batch, for each part of the model.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "collectives/collective.h"
#include "core/units.h"
#include "workloads/training/framework.h"
#include "workloads/training/plan.h"

namespace podsim::training {

/// Weights, activations and their gradients have 16 bits, except in FP8 matmuls.
inline constexpr double value_bytes = 2;

/// A collective that every group of one kind runs.
struct Exchange {
  Group group = Group::tensor;
  Collective collective = Collective::all_reduce;
  double bytes = 0;   // the collective's size, as --size counts it; for a dispatch or a combine, one token's bytes
  double tokens = 0;  // for a dispatch or a combine, those of each rank

  auto operator<=>(const Exchange&) const = default;
};

/// A computation, an exchange, or both side by side. The next task waits for both.
struct Task {
  std::string_view name;  // of the computation, for timelines; must be a literal
  double compute_s = 0;
  std::optional<Exchange> exchange;
};

using Tasks = std::vector<Task>;

/// One chip's work for the embedding, a layer or the output. Data parallelism gathers and reduces one unit at a time.
struct Unit {
  Tasks forward;
  Tasks backward;
  double dense_parameters = 0;   // on this chip, before ZeRO shards them
  double expert_parameters = 0;  // of this chip's routed experts, before ZeRO shards them
  double kept_bytes = 0;         // activations stored from the forward pass until the backward pass
  double working_bytes = 0;      // further activations that exist only during the backward pass
  double spare_kept_bytes = 0;   // this and the next come on top of those two, but only while memory is to spare
  double spare_working_bytes = 0;
  double weight_bytes = value_bytes;  // of one parameter, as it is gathered and multiplied
};

/// One chip's work for one micro-batch, in every chunk of the model.
struct Work {
  std::vector<std::vector<Unit>> chunks;  // each chunk's units, in forward order
  double boundary_bytes = 0;              // activations that a chip sends to the next chunk
  double tied_bytes = 0;                  // gradients of a tied embedding, which the first and last stages sum
  double update_s = 0;                    // the optimizer's time for one parameter
  Framework framework;
};

/// Counts a chip's share of a unit's parameters when they are sharded.
inline double sharded_parameters(const Unit& unit, const Plan& plan) {
  return unit.dense_parameters / size_of(Group::data, plan) +
         unit.expert_parameters / size_of(Group::expert_data, plan);
}

/// Counts the parameters of a unit for which a chip stores one kind of state. `sharded_from` is the ZeRO level that
/// begins to shard that state: 1 for the optimizer's, 2 for gradients, 3 for weights.
inline double held_parameters(const Unit& unit, const Plan& plan, std::uint32_t sharded_from) {
  return plan.zero >= sharded_from ? sharded_parameters(unit, plan) : unit.dense_parameters + unit.expert_parameters;
}

}  // namespace podsim::training
