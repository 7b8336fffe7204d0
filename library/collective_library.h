// A system's collective library, such as NCCL. It is the one place where a collective's algorithm is chosen.
//
// A library knows nothing of faults, late ranks or other traffic. It chooses by its own rules (shortlist.h). Where
// those leave several candidates, it takes the one that the flow engine finds fastest with the fabric as it was
// designed, and to itself. Only `optimal` sees the faults.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "engine/simulation.h"
#include "library/candidates.h"
#include "library/optimal.h"
#include "topology/fabric.h"

namespace podsim {

/// A call as it ran with one algorithm and protocol.
struct ChosenRun {
  Choice choice;
  Simulation simulation;
};

/// One object serves one run, on one thread, so that no row's result depends on the rows before it. Every call that it
/// is given must have a candidate.
class CollectiveLibrary {
 public:
  /// `seed` is the run's, since ECMP's hashing can decide which candidate is fastest. The library refers to the fabric,
  /// the parameters and the context. `schedules` may be shared with other runs on the same fabric.
  CollectiveLibrary(const Fabric& fabric, const LibraryParameters& parameters, std::uint64_t seed,
                    const RunContext& context,
                    std::shared_ptr<ScheduleStore> schedules = std::make_shared<ScheduleStore>());

  const LibraryParameters& parameters() const { return parameters_; }

  /// Returns the choice for one of the many calls of a training step or a trace. Calls of the same collective and size,
  /// whose groups have the same layouts, share the first one's choice.
  Choice choose(const CollectiveCall& call);

  /// Returns the time of the choice that `choose` makes, alone on the fabric as it was designed.
  double seconds_alone(const CollectiveCall& call);

  /// Returns the choice for exactly these chips, whatever was chosen for similar calls.
  Choice choose_uncached(const CollectiveCall& call);

  /// Returns the same choice as `choose_uncached`, with its run on the fabric as it was designed, or for `optimal` as
  /// it is.
  ChosenRun run_alone(const CollectiveCall& call, const RunContext& context);

  /// Returns the program that the call runs as with `choice`, the library's costs included.
  Program lower(const CollectiveCall& call, const Choice& choice);

  /// Returns the schedule that synthesis makes for the first group of an `optimal` call.
  std::shared_ptr<const Schedule> synthesized(const CollectiveCall& call);

 private:
  /// What is known of the calls whose groups have these layouts.
  struct Cached {
    std::vector<GroupLayout> layouts;
    std::optional<Choice> choice;
    std::optional<double> seconds;
  };

  /// The collective, the size, the overrides, whether a group spans domains, how many if that can matter, the
  /// routing of tokens, and for `optimal` the chips.
  using CacheKey = std::tuple<Collective, Bytes, Overrides, bool, std::uint32_t, ExpertRouting, std::vector<Chip>>;

  Cached& cached(const CollectiveCall& call);
  void time(const CollectiveCall& call, Cached& entry);
  const Fabric& designed_fabric();
  const Fabric& starting_fabric();
  ChosenRun fastest_on(const Fabric& fabric, const CollectiveCall& call, const RunContext& context);
  std::shared_ptr<const JointSchedule> joint_schedule(const CollectiveCall& call);

  const Fabric& fabric_;
  const LibraryParameters& parameters_;
  std::uint64_t seed_;
  RunContext context_;
  std::optional<Fabric> without_faults_;  // built on first use, and only if `fabric_` has faults
  std::optional<Fabric> at_start_;        // built on first use, and only if `fabric_` changes during the run
  std::shared_ptr<ScheduleStore> schedules_;
  std::map<CacheKey, std::vector<Cached>> cache_;
};

}  // namespace podsim
