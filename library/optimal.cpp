#include "library/optimal.h"

#include <algorithm>
#include <array>

#include "collectives/synthesis/schedule_program.h"
#include "core/limits.h"
#include "core/units.h"

namespace podsim {

const Algorithm* optimal_algorithm(Collective collective) {
  constexpr auto entry = [](Collective of) {
    return Algorithm{.name = optimal_name, .collective = of, .simple_only = true};
  };
  static constexpr std::array entries{entry(Collective::all_reduce), entry(Collective::all_to_all),
                                      entry(Collective::all_gather), entry(Collective::reduce_scatter),
                                      entry(Collective::broadcast)};
  const auto* found = std::ranges::find(entries, collective, &Algorithm::collective);
  return found == entries.end() ? nullptr : found;
}

std::string why_too_many_to_synthesize(std::uint32_t ranks) {
  if (ranks <= limits::synthesized_ranks) return "";
  return fmt::format("synthesis takes up to {} ranks, not {}", format_count(limits::synthesized_ranks),
                     format_count(ranks));
}

std::vector<Chip> members_and_roots(const Grouping& grouping) {
  std::vector<Chip> members;
  for (std::uint32_t group = 0; group < grouping.count(); ++group) {
    for (std::uint32_t position = 0; position < grouping.size; ++position)
      members.push_back(grouping.member(group, position));
    members.push_back(grouping.root_of(group));
  }
  return members;
}

ScheduleStore::Schedules ScheduleStore::get(const Fabric& fabric, const CollectiveCall& call,
                                            const LibraryParameters& parameters, std::uint64_t seed,
                                            const Progress& progress) {
  constexpr std::uint64_t most_pairs = 8U << 20;
  constexpr std::size_t most_entries = 256;
  const Groups& groups = call.groups.by_domain();
  const Grouping& grouping = groups.grouping;
  const std::shared_ptr<Entry> entry = [&] {
    const std::lock_guard lock(mutex_);
    const Key key{call.collective, seed, grouping.size, members_and_roots(grouping)};
    if (const auto found = entries_.find(key); found != entries_.end()) return found->second;
    if (pairs_ > most_pairs || entries_.size() == most_entries) {
      entries_.clear();
      pairs_ = 0;
    }
    pairs_ += std::uint64_t{grouping.ranks} * grouping.size;
    return entries_[key] = std::make_shared<Entry>();
  }();

  const std::lock_guard lock(entry->mutex);
  if (!entry->schedules) {
    const ProtocolId protocol =
        protocols_for(*optimal_algorithm(call.collective), parameters, groups, call.size).back();
    entry->schedules = std::make_shared<const std::vector<JointSchedule>>(synthesize(
        fabric, call.collective, grouping, synthesized_send_rate(parameters, protocol, groups), seed, progress));
  }
  return entry->schedules;
}

}  // namespace podsim
