// The library's fastest way to run each of the many collectives of a training step or a trace: on the fabric as it was
// designed, and as if it were alone. Collectives that sit alike share one choice.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "workloads/simulate.h"

namespace podsim {

/// The fabric as it was designed, or nothing if it is that already.
std::optional<Fabric> without_faults(const Fabric& fabric);

class Chooser {
 public:
  /// It does not move the bar of `context`, but lets the work be stopped.
  Chooser(const Fabric& fabric, const LibraryParameters& library, std::uint64_t seed, const RunContext& context);

  /// The scenario must have a candidate.
  Choice choose(const Scenario& scenario);
  double seconds_alone(const Scenario& scenario);

 private:
  struct Known {
    std::vector<GroupLayout> layouts;
    Choice choice;
    std::optional<double> seconds;
  };

  Known& known_of(const Scenario& scenario, bool with_seconds);

  const Fabric& fabric_;
  const LibraryParameters& library_;
  std::uint64_t seed_;
  RunContext context_;
  std::optional<Fabric> healthy_;
  std::map<std::tuple<Collective, Bytes, bool>, std::vector<Known>> known_;
};

}  // namespace podsim
