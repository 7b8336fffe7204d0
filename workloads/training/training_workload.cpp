// The workload of `podsim train`: one step of a model.
#include <algorithm>
#include <memory>
#include <utility>

#include "workloads/training/axis_order.h"
#include "workloads/training/domain_use.h"
#include "workloads/training/layout_search.h"
#include "workloads/training/layout_trial.h"
#include "workloads/training/measured_step.h"
#include "workloads/training/model_file.h"
#include "workloads/training/schedule.h"
#include "workloads/training/training_columns.h"
#include "workloads/training/training_keys.h"
#include "workloads/training/training_view.h"
#include "workloads/workload_kind.h"

namespace podsim {
namespace training {
namespace {

Simulation simulation_of(StepRun run) {
  return {std::make_shared<const Program>(std::move(run.program)), std::move(run.outcome)};
}

/// Returns nothing if the step was simulated whole, or if its stages were not kept.
std::optional<Extrapolated> extrapolated_part(const Plan& plan, const StepRun& run) {
  const std::uint64_t rest = plan.micro_batches - run.split.simulated_micro_batches;
  if (rest == 0 || run.outcome.stages.empty()) return std::nullopt;
  return Extrapolated{fmt::format("{} of {} micro-batches", format_count(rest), format_count(plan.micro_batches)),
                      std::ranges::max(run.outcome.stages, {}, &StageTime::end_s).end_s};
}

class TrainingWorkload : public Workload {
 public:
  TrainingWorkload(const Point& point, RunSettings run, const System& /*system*/, const Blueprint& blueprint)
      : Workload(with_axis_order(std::move(run), point, blueprint)),
        budget_(point),
        places_{domain_capacity(blueprint), format_axis_order(read_axis_order(point, blueprint))},
        speed_(measured_speed(point)) {
    require_flow_engine(point);
    job_ = read_training_job(point, blueprint);
    job_.chip.slowdown /= speed_;
    job_.synthesizes = point.text("algorithm") == optimal_name;
    if (!job_.synthesizes && point.text("algorithm") != "auto") {
      throw NoAlgorithm("{}: a training step runs many collectives, so it takes auto or optimal, not '{}'",
                        point.origin("algorithm"), point.text("algorithm"));
    }
    const auto found = point.contents<FoundStep>("layout");
    if (found && found->seed == settings().seed && speed_ == 1 && !job_.synthesizes) found_ = found;
  }

  std::string title() const override { return "the training step"; }

  Simulation forecast(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const override {
    return simulation_of(run_job(fabric, library, job_, settings(), context));
  }

  std::vector<RowResult> simulate(const Fabric& fabric, CollectiveLibrary& library,
                                  const RunContext& context) const override {
    StepRun run = found_ && !context.detail ? found_->run : run_job(fabric, library, job_, settings(), context);
    RowResult result{.fields = measures_of(job_, budget_, run),
                     .title = "training step",
                     .computes_first = true,
                     .extrapolated = extrapolated_part(job_.plan, run)};
    result.simulation = run_chosen_engine(fabric, simulation_of(std::move(run)), settings(), context);
    return one_row(std::move(result));
  }

  double bound_s(const LowerBound& /*bound*/, std::size_t /*index*/) const override {
    return compute_bound_s(job_.work(), job_.plan);
  }

  void describe(const Point& point, std::size_t /*index*/, Row& row) const override {
    add_training_columns(point, job_, places_, speed_, row);
    if (point.find("algorithm") != nullptr) row.set("algorithm", text_cell(point.text("algorithm")));
  }

 private:
  RunBudget budget_;
  RankPlaces places_;
  double speed_;  // the factor on the chip's speed that a measured step gives
  TrainingJob job_;
  std::shared_ptr<const FoundStep> found_;  // null unless a search has simulated this very step
};

void complete_training_scenario(const StoredRow& stored) {
  const Settings& profile = framework_profile(stored.point);
  stored.scenario.insert(profile.begin(), profile.end());
  stored.add_defaults([](const Key& key) {
    return key.name.starts_with("chip.") || key.name == "precision" ||
           std::ranges::count(training_keys(), key.name, &Key::name) > 0;
  });
  stored.add_chosen({"virtual_stages", "micro_batch", "axis_order"});
  const auto count = [&](std::string_view column) { return to_number(stored.results.at(column, stored.row)); };
  if (count("ranks_per_domain") < std::min(count("ranks"), count("chips_per_domain")) &&
      !stored.scenario.contains("shape"))
    stored.add_chosen({"ranks_per_domain"});
  // The measured run has other ranks, and so may have other domains than those stored here.
  if (stored.scenario.erase("measured_step") > 0) stored.add_chosen({"speed_factor"});
  stored.scenario.erase("layout");  // the layout that was found is given by its own keys
}

}  // namespace
}  // namespace training

WorkloadKind training_kind() {
  using namespace training;
  return {.selects = [](const Point& point) { return point.find("model") != nullptr; },
          .read = make_workload<TrainingWorkload>,
          .own_keys = training_keys(),
          .command = "train",
          .shared_keys = {"precision", "algorithm"},
          .refusal = "the model and its layout already say what runs; leave this out",
          .misplaced = "is for a training step; name a model too",
          .read_files = read_model_file,
          .ranks_per_domain = default_ranks_per_domain,
          .warnings = [](const Point& point, const Blueprint&) { return model_in(point).warnings; },
          .search_key = "layout",
          .search = fastest_layouts,
          .finish = finish_training_sweep,
          .complete_scenario = complete_training_scenario,
          .view = training_view};
}

}  // namespace podsim
