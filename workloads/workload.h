// A workload is what one point of a sweep runs on its fabric: a collective, a traffic table, a training step and so on.
// Each kind lives in a folder of its own, and the rest of podsim sees only this interface and workload_kind.h.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "collectives/lower_bound.h"
#include "core/error.h"
#include "library/collective_library.h"
#include "workloads/engines.h"
#include "workloads/row.h"

namespace podsim {

/// The end of a run that was extrapolated rather than simulated, and so has no stages.
struct Extrapolated {
  std::string what;    // "993 of 1,001 micro-batches"
  double start_s = 0;  // when the simulated stages have ended
};

/// What one row's run gave.
struct RowResult {
  /// Where several rows ran together, the program and the detail are the whole run's, but the time and the bottleneck
  /// are this row's.
  Simulation simulation;
  std::vector<Field> fields;  // values for the columns that depend on the run, beyond those of the outcome
  Choice choice;              // only of a single collective: how the library ran it

  // The rest is for `--explain`, `--trace` and `--detail`.
  std::string title;                 // the run's name on a timeline: "all-reduce of 1 GiB, ring"
  std::string label;                 // the row's name among those that ran together; empty if it ran alone
  double start_s = undefined;        // when the row starts among those; undefined if it ran alone
  StageId first_stage = 0;           // the row's stages in the program, up to `end_stage`
  std::optional<StageId> end_stage;  // nothing for the end of the program
  bool lists_transfers = false;      // each stage is a transfer that the user listed, and is reported by itself
  bool computes_first = false;       // the time before the first send is computation, not a wait for late ranks
  std::optional<Extrapolated> extrapolated;

  StageId stages_end() const { return end_stage.value_or(static_cast<StageId>(simulation.outcome.stages.size())); }
};

/// Thrown when no algorithm or protocol that the point allows can run. `--algorithm all` leaves such rows out.
class NoAlgorithm : public InputError {
 public:
  using InputError::InputError;
};

/// A workload has been checked against its system and size, and never changes. It may refer to the files that its
/// point's settings have read, but not to the point. Most give one row. Where a point gives several, as jobs do,
/// `index` counts them from 0.
class Workload {
 public:
  explicit Workload(RunSettings settings) : settings_(std::move(settings)) {}
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  const RunSettings& settings() const { return settings_; }

  /// What a message calls the workload: "all-reduce of 1 GiB" or "the training step".
  virtual std::string title() const = 0;

  /// Runs the workload on the flow engine, whichever engine the settings name. Throws a RunError if it cannot finish.
  virtual Simulation forecast(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const = 0;

  /// Runs the workload on the engine that the settings name, and returns a result for each row. Throws an InputError
  /// past a limit. This version gives one row, with no columns of its own.
  virtual std::vector<RowResult> simulate(const Fabric& fabric, CollectiveLibrary& library,
                                          const RunContext& context) const;

  /// Returns a time that no schedule could beat on the fabric of `bound`.
  virtual double bound_s(const LowerBound& bound, std::size_t index) const = 0;

  /// Fills in the columns that say what runs, and adds the workload's own columns. Those that depend on the run get an
  /// undefined value here, which `RowResult::fields` replaces. Every row of a sweep must get the same columns.
  virtual void describe(const Point& /*point*/, std::size_t /*index*/, Row& /*row*/) const {}

  /// For a single collective, returns the candidates of which its library takes the fastest.
  virtual std::vector<Choice> shortlist() const { return {}; }

  /// Returns those of `RowResult::fields` that are known even though the run failed.
  virtual std::vector<Field> fields_after_failure(CollectiveLibrary& /*library*/, std::size_t /*index*/) const {
    return {};
  }

 protected:
  /// Returns the workload's run on the engine that the settings name, starting from its `forecast`.
  Simulation run_engine(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const;

 private:
  RunSettings settings_;
};

/// Returns a list of just `result`, without the copy that a braced list would make.
std::vector<RowResult> one_row(RowResult result);

}  // namespace podsim
