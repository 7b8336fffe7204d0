// Fabrics and runs from one line of text: a preset, then KEY=VALUE pairs, as in "h100 ranks=16 scale_up.latency=0".
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/hash.h"
#include "core/table.h"
#include "settings/system.h"
#include "workloads/registry.h"

namespace podsim::test {

struct Rig {
  explicit Rig(const std::string& line);

  const Groups& groups(const Algorithm& algorithm) const;

  /// The protocol goes round with the size.
  Program program(const Algorithm& algorithm, std::uint64_t bytes) const;

  /// The algorithms that can run here.
  std::vector<const Algorithm*> usable() const;

  Point point() const { return Point(settings, all_keys()); }
  RunSettings run_settings() const { return read_run_settings(point(), fabric.blueprint()); }

  /// Runs the line's workload, with detail.
  Simulation simulate(int threads = 1) const;

  Settings settings;
  System system;
  Fabric fabric;
  CollectiveCall call;  // the line's collective, if it runs one
};

/// The line of a textbook torus, such as "shape=4x4", that has lost links at random.
std::string damaged_torus(const std::string& shape, int dead_links, std::uint64_t seed);

/// Lines of a traffic table, as a word for a line: "0,1,1MB;2,1,1MB,0.5" has a start in its second transfer.
std::string traffic(std::string transfers);

std::vector<Settings> study_of(const std::string& line);
Simulation simulate_line(const std::string& line, int threads = 1);
double time_of(const std::string& line);
Table rows_of(const std::string& line, int threads = 1);

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix(seed)) {}

  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(mix(++state_) % bound); }

  template <typename Value>
  Value pick(std::initializer_list<Value> values) {
    return *(values.begin() + below(values.size()));
  }

 private:
  std::uint64_t state_;
};

/// Small fabrics for property tests: the presets, and every registered generator of either network, at awkward
/// rank counts and with seeded parameters; some in groups, and some with dead links. None has more than 150 ranks.
const std::vector<std::string>& assorted_fabrics();

}  // namespace podsim::test
