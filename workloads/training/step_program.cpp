#include "workloads/training/step_program.h"

#include <optional>
#include <utility>

namespace podsim::training {
namespace {

class ProgramGraph final : public StepGraph {
 public:
  ProgramGraph(const ExchangePrograms& exchanges, bool keeps_members, StepProgram& built)
      : exchanges_(exchanges), keeps_members_(keeps_members), built_(built) {}

  StageId add_delay(std::uint32_t stage, std::string_view name, Time length, bool is_network,
                    const StageIds& after) override {
    Stage& delay = add_copy(exchanges_.delay_of(stage), {stage}, is_network);
    delay.name = name;
    delay.wait = length;
    delay.after.assign(after.begin(), after.end());
    return static_cast<StageId>(size() - 1);
  }

  StageIds add_exchange(const ExchangePrograms::Entry& entry, std::uint32_t times, const StageIds& after) override {
    const auto first = static_cast<StageId>(size());
    for (std::uint32_t index = 0; index < entry.program.stages.size(); ++index) {
      Stage& added = add_copy(entry.program.stages[index], {entry.first_class + index, times}, true);
      added.wait = added.wait * times;
      for (StageId& earlier : added.after) earlier += first;
      if (added.after.empty()) added.after.assign(after.begin(), after.end());
    }
    StageIds ends;
    for (const StageId index : entry.last_stages) ends.push_back(first + index);
    return ends;
  }

  void record_waits(std::uint32_t stage, const StageIds& ends, Activity activity) override {
    for (const StageId id : ends) built_.waits[stage].push_back({id, activity});
  }

  std::size_t size() const override { return built_.repeats.size(); }

 private:
  Stage& add_copy(const Stage& original, StageRepeat repeat, bool is_network) {
    built_.repeats.push_back(repeat);
    built_.is_network.push_back(is_network);
    if (keeps_members_) return built_.program.stages.emplace_back(original);
    if (repeat.stage_class >= bare_.size()) bare_.resize(repeat.stage_class + 1);
    std::optional<Stage>& bare = bare_[repeat.stage_class];
    if (bare) return built_.program.stages.emplace_back(*bare);
    bare = original;
    bare->members = nullptr;
    bare->edges = nullptr;
    bare->peer = nullptr;
    bare->size_between = nullptr;
    return built_.program.stages.emplace_back(original);
  }

  const ExchangePrograms& exchanges_;
  bool keeps_members_;
  StepProgram& built_;
  std::vector<std::optional<Stage>> bare_;  // by class, once it has a stage: that stage without what is slow to copy
};

}  // namespace

StepProgram build_step(const Step& step, ExchangePrograms& exchanges, bool merges_tasks, bool keeps_members,
                       Program spent) {
  StepProgram built{.program = {std::move(spent.stages)}, .waits = std::vector<std::vector<Wait>>(step.plan.pp)};
  built.program.stages.clear();
  ProgramGraph graph(exchanges, keeps_members, built);
  list_operations(step, exchanges, merges_tasks, graph);
  return built;
}

}  // namespace podsim::training
