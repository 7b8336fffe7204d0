// Lists the operations of one training step, and what each waits for. The chips of a pipeline stage, in all replicas,
// advance together. They compute one task at a time, while their data-parallel exchanges and their sends in each
// direction form separate queues.
//
// The step begins by gathering the weights that the step before updated, and ends with the optimizer.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include <boost/container/small_vector.hpp>

#include "workloads/training/exchange_programs.h"

namespace podsim::training {

/// What a chip spends time on: computing, waiting for one kind of communication, or waiting for another pipeline stage
/// or a late rank (the bubble).
enum class Activity : std::uint8_t { compute, tensor, context, expert, pipeline, data, bubble };
inline constexpr std::size_t activities = 7;  // the number of enumerators

/// A training step to simulate.
struct Step {
  Work work;
  Plan plan;
  std::map<Chip, Time> late;  // the chips that start late, and by how much
};

using StageIds = boost::container::small_vector<StageId, 6>;

/// Receives a step's operations, each after those that it waits for, and numbers them. A parameter named `stage` is a
/// pipeline stage.
class StepGraph {
 public:
  StepGraph() = default;
  StepGraph(const StepGraph&) = delete;
  StepGraph& operator=(const StepGraph&) = delete;
  virtual ~StepGraph() = default;

  /// `is_network` says whether the delay would take no time on a free network.
  virtual StageId add_delay(std::uint32_t stage, std::string_view name, Time length, bool is_network,
                            const StageIds& after) = 0;

  /// Adds an exchange that runs `times` in a row, and returns the operations that end it.
  virtual StageIds add_exchange(const ExchangePrograms::Entry& entry, std::uint32_t times, const StageIds& after) = 0;

  /// Counts a pipeline stage's time until the operations `ends` have ended towards `activity`.
  virtual void record_waits(std::uint32_t stage, const StageIds& ends, Activity activity) = 0;

  /// Returns the number of operations so far.
  virtual std::size_t size() const = 0;
};

/// Gives the operations of `step` to `graph`. With `merges_tasks`, the like tasks of a chunk's layers are merged
/// wherever nothing has to happen between the layers. Throws an InputError past the limit on operations.
void list_operations(const Step& step, ExchangePrograms& exchanges, bool merges_tasks, StepGraph& graph);

}  // namespace podsim::training
