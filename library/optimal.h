// What `--algorithm optimal` needs beside the library's own algorithms: its entries, and a store of its schedules.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "collectives/synthesis/synthesis.h"
#include "core/progress.h"
#include "library/collective_call.h"
#include "topology/fabric.h"

namespace podsim {

inline constexpr std::string_view optimal_name = "optimal";

inline bool is_optimal(const CollectiveCall& call) { return call.overrides.algorithm == optimal_name; }

/// Returns the entry that stands for synthesis, or null if the collective has none. These entries are not in the
/// registry, since they need a fabric and no library offers them.
const Algorithm* optimal_algorithm(Collective collective);

/// Returns why synthesis does not take that many ranks, or an empty string if it does.
std::string why_too_many_to_synthesize(std::uint32_t ranks);

/// Returns the members of each group in turn, each followed by its root's position. It identifies a call's groups.
std::vector<Chip> members_and_roots(const Grouping& grouping);

/// The schedules that have been made for one fabric and library, so that a sweep over sizes makes each once. Threads
/// may share it. A schedule depends only on its key, so no row's result depends on the rows before it.
class ScheduleStore {
 public:
  using Schedules = std::shared_ptr<const std::vector<JointSchedule>>;

  /// Returns what `synthesize` does for the call, whatever its size.
  Schedules get(const Fabric& fabric, const CollectiveCall& call, const LibraryParameters& parameters,
                std::uint64_t seed, const Progress& progress);

 private:
  struct Entry {
    std::mutex mutex;
    Schedules schedules;
  };

  /// The collective, the seed, the group size, and `members_and_roots`.
  using Key = std::tuple<Collective, std::uint64_t, std::uint32_t, std::vector<Chip>>;

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Entry>> entries_;
  std::uint64_t pairs_ = 0;  // of members, in all entries together
};

}  // namespace podsim
