#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "collectives/assemble.h"
#include "collectives/uneven.h"
#include "settings/point.h"
#include "settings/system.h"

namespace podsim {

struct Job;
struct Replay;
struct Training;

/// What one row runs on its fabric: a collective, or else a program that is given, or jobs, a training step or a
/// replay.
struct Scenario {
  Collective collective = Collective::all_reduce;
  std::vector<Choice> candidates;  // what was asked for, or all that `auto` may choose
  Bytes size;
  bool packets = false;
  bool may_fold = true;
  std::uint64_t seed = 0;
  std::uint64_t max_events = 0;
  std::shared_ptr<const Groups> groups;  // with each domain's members together
  std::shared_ptr<const Groups> groups_in_rank_order;
  std::shared_ptr<const PairSizes> pieces;  // of an uneven all-to-all
  std::map<Chip, Time> late;

  std::shared_ptr<const Program> given;  // with a stage for each line of a traffic table
  std::vector<Job> jobs;
  std::shared_ptr<const Training> training;
  std::shared_ptr<const Replay> replay;

  const Groups& groups_for(const Algorithm& algorithm, const LibraryParameters& library) const {
    return keeps_rank_order(algorithm, library) ? *groups_in_rank_order : *groups;
  }

  /// In an order that the lower bound can use.
  const Grouping& grouping() const { return groups_in_rank_order->grouping; }
};

/// One of several collectives that share a fabric.
struct Job {
  std::string name;
  std::vector<Chip> chips;
  Time start;
  std::uint32_t repeats = 1;
  Scenario scenario;
};

/// Throws an InputError if no algorithm that the point allows can run.
Scenario read_scenario(const Point& point, const System& system, const Blueprint& blueprint);

/// The collective on consecutive groups of these chips, with all that the library offers for it, which may be nothing.
/// `wishes` may name an algorithm and a protocol.
Scenario offered_collective(Collective collective, Bytes size, const std::vector<Chip>& chips, std::uint32_t group_size,
                            const LibraryParameters& library, const Blueprint& blueprint, const Settings& wishes = {});

/// Whether the algorithm and protocol that the point names can run.
bool can_run(const Point& point, const System& system, const Blueprint& blueprint);

}  // namespace podsim
