// A row that replays a Chakra trace or an MSCCL algorithm. Either is the contents of the setting `traffic`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collectives/lower_bound.h"
#include "workloads/chakra/overlap.h"
#include "workloads/msccl/chunk_algorithm.h"
#include "workloads/simulate.h"

namespace podsim {

/// What a trace's comm_size counts.
enum class CommSize : std::uint8_t { input, whole, both };

/// It refers to the settings, which outlive their rows.
struct Replay {
  const chakra::Trace* trace = nullptr;
  const msccl::ChunkAlgorithm* algorithm = nullptr;  // if there is no trace
  std::vector<Chip> chips;                           // by rank
  Settings wishes;                                   // for an algorithm and a protocol, where they apply
  std::string unmet_wish;                            // the error, if one applies nowhere

  CommSize comm_size = CommSize::input;
  double peak_flops = 0;  // these two only if a node needs them
  Bandwidth memory_bandwidth;

  std::optional<Scenario> builtin;  // the algorithm's collective, as the library would run it
};

/// What a replay adds to its simulation.
struct Replayed {
  std::vector<chakra::EventStages> event_stages;
  std::string algorithm;  // several are joined by '+'
  std::string protocol;
  chakra::Overlap overlap;
  std::string builtin_algorithm;
  double builtin_s = undefined;
};

bool is_replay(const Point& point);

/// The fewest that hold it, or 0 if any number does.
std::uint32_t ranks_of_replay(const Point& point);

/// Adds the replay to what every scenario has. Rank r runs on `chips[r]`, or on chip r if that is empty.
Scenario read_replay(Scenario scenario, const Point& point, const LibraryParameters& library,
                     const Blueprint& blueprint, std::vector<Chip> chips);

/// On the flow engine.
Simulation forecast_replay(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                           const RunContext& context);

/// Once either engine has run it: a trace's overlap, or an algorithm's built-in rival.
void conclude_replay(const Fabric& fabric, const LibraryParameters& library, const Scenario& scenario,
                     const RunContext& context, Simulation& simulation);

double replay_bound_s(const Scenario& scenario, const LibraryParameters& library, const Blueprint& blueprint,
                      const LowerBound& bound);

}  // namespace podsim
