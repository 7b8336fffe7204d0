// One layout of a search, set up on its fabric. Its exchanges are lowered once, for both ways of timing it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "settings/system.h"
#include "workloads/training/layout_bound.h"

namespace podsim::training {

/// The contents of the key `layout` in a layout that was found: its simulated step, without a program or stages. A row
/// that needs no detail need not simulate it again.
struct FoundStep : SettingContents {
  std::uint64_t seed = 0;
  StepRun run;
};

/// A fabric that layouts are timed on.
struct TestBed {
  TestBed(const Blueprint& blueprint, const Point& point, const RunContext& context);

  Fabric fabric;
  LibraryParameters library;  // with the rates for this size of domain, as a row has them
  LayoutBound bound;
};

/// Each member throws an InputError or a RunError if the layout cannot run. Trials on one bed may be simulated side by
/// side. The context must outlive the trial.
class LayoutTrial {
 public:
  LayoutTrial(const Point& point, std::shared_ptr<TestBed> bed, const RunContext& context);
  LayoutTrial(const LayoutTrial&) = delete;
  LayoutTrial& operator=(const LayoutTrial&) = delete;
  ~LayoutTrial() = default;

  /// The forward passes of a step, with which the cost of simulating it grows.
  std::uint64_t passes() const { return job_.plan.micro_batches * job_.plan.chunks(); }

  /// See `uncontended_step_s`.
  std::optional<double> uncontended_s();

  std::shared_ptr<const FoundStep> simulate();

 private:
  std::shared_ptr<TestBed> bed_;
  TrainingJob job_;
  RunSettings settings_;
  EngineOptions options_;
  CollectiveLibrary library_;
  ExchangePrograms exchanges_;
};

/// Returns the settings of a layout's run, with its ranks in their order of axes.
RunSettings layout_settings(const Point& point, const Blueprint& blueprint);

}  // namespace podsim::training
