// A training step reduced to the few distinct tasks of its busiest pipeline stage, so that its time can be estimated in
// microseconds for any times of its exchanges.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "workloads/training/work.h"

namespace podsim::training {

class StepOutline {
 public:
  using ExchangeTime = std::function<double(const Exchange&)>;

  StepOutline(const Work& work, const Plan& plan);

  /// Returns the step's time if each exchange takes `time_of` it, and exchanges of different kinds never meet on a
  /// link.
  double seconds(const ExchangeTime& time_of) const;

 private:
  struct CountedTask {
    Exchange exchange;
    double compute_s = 0;
    double times = 0;  // in the whole step
  };

  void add_tasks(const Tasks& tasks, double times);
  void add_own_unit(const Unit& unit);

  /// Returns what the data-parallel collectives add, if one micro-batch's passes on the stage take `passes_s`.
  double data_s(const ExchangeTime& time_of, double passes_s) const;

  Plan plan_;
  Framework framework_;
  double boundary_bytes_;
  std::vector<CountedTask> exchanges_;
  double alone_s_ = 0;    // the computation that has no exchange beside it
  double own_share_ = 1;  // one micro-batch's passes on the busiest stage, as a share of all tasks' computation
  double optimizer_parameters_ = 0;
  double optimizer_s_ = 0;

  // Of one chip of the busiest stage, before ZeRO shards them.
  double dense_parameters_ = 0;
  double expert_parameters_ = 0;
  double dense_weight_bytes_ = 0;
  double expert_weight_bytes_ = 0;
  double buckets_ = 0;
};

}  // namespace podsim::training
