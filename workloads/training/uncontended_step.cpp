#include "workloads/training/uncontended_step.h"

#include <algorithm>
#include <vector>

#include "engine/flow/stream.h"
#include "workloads/training/schedule.h"
#include "workloads/training/step.h"

namespace podsim::training {
namespace {

/// Gives each operation its end time as it is added.
class UncontendedGraph final : public StepGraph {
 public:
  UncontendedGraph(const Fabric& fabric, const EngineOptions& options)
      : fabric_(fabric), streams_(fabric, options, [&options](double) {
          if (options.progress) options.progress(0);
        }) {}

  StageId add_delay(std::uint32_t /*stage*/, std::string_view /*name*/, Time length, bool /*is_network*/,
                    const StageIds& after) override {
    return add(length.seconds(), after);
  }

  StageIds add_exchange(const ExchangePrograms::Entry& entry, std::uint32_t times, const StageIds& after) override {
    if (entry.program.stages.empty()) return {};
    if (entry.first_class >= exchange_s_.size()) exchange_s_.resize(entry.first_class + 1);
    double& seconds = exchange_s_[entry.first_class];
    if (seconds == 0) seconds = longest_path_s(entry.program);
    return {add(times * seconds, after)};
  }

  void record_waits(std::uint32_t /*stage*/, const StageIds& /*ends*/, Activity /*activity*/) override {}

  std::size_t size() const override { return ends_s_.size(); }

  double seconds() const { return ends_s_.empty() ? 0 : std::ranges::max(ends_s_); }

 private:
  StageId add(double seconds, const StageIds& after) {
    double start_s = 0;
    for (const StageId earlier : after) start_s = std::max(start_s, ends_s_[earlier]);
    ends_s_.push_back(start_s + seconds);
    return static_cast<StageId>(ends_s_.size() - 1);
  }

  double longest_path_s(const Program& program) {
    std::vector<double> ends_s;
    for (const Stage& stage : program.stages) {
      double start_s = 0;
      for (const StageId earlier : stage.after) start_s = std::max(start_s, ends_s[earlier]);
      const Stream stream = stage.pattern == Pattern::delay ? Stream{} : streams_.make(fabric_, stage);
      ends_s.push_back(start_s + stage.wait.seconds() + stream.flowing_s + stream.tail_s);
    }
    return std::ranges::max(ends_s);
  }

  const Fabric& fabric_;
  StreamMaker streams_;
  std::vector<double> exchange_s_;  // by the first class of an exchange; 0 until it is needed
  std::vector<double> ends_s_;      // by operation
};

}  // namespace

std::optional<double> uncontended_step_s(const Fabric& fabric, const Step& step, ExchangePrograms& exchanges,
                                         const EngineOptions& options) {
  // Routing a short step's exchanges is most of its simulation, and a long step is simulated only in part.
  const Plan& plan = step.plan;
  const std::uint64_t simulated = shortened(plan).micro_batches;
  constexpr std::uint64_t most_passes = 1U << 16;
  if (!fabric.changes().empty() || 16 * simulated * plan.chunks() < fabric.chips() ||
      plan.micro_batches > 16 * simulated || plan.micro_batches * plan.chunks() > most_passes)
    return std::nullopt;
  UncontendedGraph graph(fabric, options);
  list_operations(step, exchanges, true, graph);
  // An extrapolated step may come out slightly shorter than the whole, and any step by rounding.
  return graph.seconds() * (is_simulated_whole(plan) ? 1 - 1e-9 : 0.99);
}

}  // namespace podsim::training
