#include "workloads/training/layout_trial.h"

#include <utility>

#include "topology/builder/builder.h"
#include "workloads/training/uncontended_step.h"

namespace podsim::training {

TestBed::TestBed(const Blueprint& blueprint, const Point& point, const RunContext& context)
    : fabric(build_fabric(blueprint)),
      library(read_system(point, blueprint).library),
      bound(fabric, library, point.count("seed"), context) {}

LayoutTrial::LayoutTrial(const Point& point, std::shared_ptr<TestBed> bed, const RunContext& context)
    : bed_(std::move(bed)),
      job_(read_training_job(point, bed_->fabric.blueprint())),
      settings_(layout_settings(point, bed_->fabric.blueprint())),
      options_(engine_options(settings_.seed, context)),
      library_(bed_->fabric, bed_->library, settings_.seed, context),
      exchanges_(job_.plan, settings_.placement, lowering_for(job_, bed_->fabric.blueprint(), library_)) {}

std::optional<double> LayoutTrial::uncontended_s() {
  return uncontended_step_s(bed_->fabric, {job_.work(), job_.plan, settings_.late}, exchanges_, options_);
}

std::shared_ptr<const FoundStep> LayoutTrial::simulate() {
  StepRun run = run_step(bed_->fabric, {job_.work(), job_.plan, settings_.late}, exchanges_, options_);
  const auto found = std::make_shared<FoundStep>();
  found->seed = settings_.seed;
  found->run = {{}, std::move(run.outcome), run.split};
  return found;
}

RunSettings layout_settings(const Point& point, const Blueprint& blueprint) {
  return with_axis_order(read_run_settings(point, blueprint), point, blueprint);
}

}  // namespace podsim::training
