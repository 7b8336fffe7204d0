#include "workloads/training/step_program.h"

#include <algorithm>

namespace podsim::training {
namespace {

class ProgramGraph final : public StepGraph {
 public:
  ProgramGraph(const ExchangePrograms& exchanges, StepForm form, StepProgram& built)
      : exchanges_(exchanges), form_(form), built_(built) {}

  StageId add_delay(std::uint32_t stage, std::string_view name, Time length, bool is_network,
                    const StageIds& after) override {
    const StageId id = add_copy(exchanges_.delay_of(stage), {stage}, length, is_network, after);
    if (form_.has_program) built_.program.stages.back().name = name;
    return id;
  }

  StageIds add_exchange(const ExchangePrograms::Entry& entry, std::uint32_t times, const StageIds& after) override {
    const StageId first = built_.graph.size();
    for (std::uint32_t index = 0; index < entry.program.stages.size(); ++index) {
      const Stage& original = entry.program.stages[index];
      StageIds own;
      for (const StageId earlier : original.after) own.push_back(first + earlier);
      add_copy(original, {entry.first_class + index, times}, original.wait * times, true, own.empty() ? after : own);
    }
    StageIds ends;
    for (const StageId index : entry.last_stages) ends.push_back(first + index);
    return ends;
  }

  void record_waits(std::uint32_t stage, const StageIds& ends, Activity activity) override {
    for (const StageId id : ends) built_.waits[stage].push_back({id, activity});
  }

  std::size_t size() const override { return built_.graph.size(); }

 private:
  /// `is_network` says whether the stage would take no time on a free network.
  StageId add_copy(const Stage& original, StageRepeat repeat, Time wait, bool is_network, const StageIds& after) {
    double free_end_s = 0;
    for (const StageId earlier : after) free_end_s = std::max(free_end_s, free_ends_s_[earlier]);
    if (!is_network) free_end_s += wait.seconds();
    built_.free_network_s = std::max(built_.free_network_s, free_ends_s_.emplace_back(free_end_s));
    if (form_.has_program) {
      Stage& copy = built_.program.stages.emplace_back(original);
      copy.wait = wait;
      copy.after.assign(after.begin(), after.end());
    }
    const StageId id = built_.graph.add(original, wait, {after.data(), after.size()});
    if (form_.has_repeats) built_.graph.add_repeat(repeat);
    return id;
  }

  const ExchangePrograms& exchanges_;
  StepForm form_;
  StepProgram& built_;
  std::vector<double> free_ends_s_;  // by stage: when it would end if all communication were free
};

}  // namespace

StepProgram build_step(const Step& step, ExchangePrograms& exchanges, StepForm form) {
  StepProgram built{.waits = std::vector<std::vector<Wait>>(step.plan.pp)};
  ProgramGraph graph(exchanges, form, built);
  list_operations(step, exchanges, form.merges_tasks, graph);
  return built;
}

}  // namespace podsim::training
