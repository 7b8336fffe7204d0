#include "engine/flow/stream_cache.h"

#include <algorithm>
#include <map>

namespace podsim {
namespace {

/// The sorts that use one constraint, and how much each does.
struct Users {
  std::vector<std::uint32_t> sorts;
  std::vector<double> amounts;
};

/// The constraints that no other makes needless, or a few more.
std::vector<std::uint32_t> binding(const std::vector<Users>& users) {
  constexpr std::size_t most_compared = 256;  // keeps the cost linear where every link is loaded differently
  std::map<std::vector<std::uint32_t>, std::vector<std::uint32_t>> by_sorts;
  for (std::uint32_t constraint = 0; constraint < users.size(); ++constraint) {
    if (!users[constraint].sorts.empty()) by_sorts[users[constraint].sorts].push_back(constraint);
  }
  std::vector<std::uint32_t> kept;
  for (auto& entry : by_sorts) {
    // In this order a constraint comes after all that cover it.
    std::ranges::stable_sort(entry.second,
                             [&](auto one, auto other) { return users[one].amounts > users[other].amounts; });
    const std::size_t first = kept.size();
    for (const std::uint32_t constraint : entry.second) {
      const auto covers = [&](std::uint32_t other) {
        return std::ranges::equal(users[other].amounts, users[constraint].amounts, std::greater_equal());
      };
      if (std::ranges::none_of(std::span(kept).subspan(first, std::min(kept.size() - first, most_compared)), covers))
        kept.push_back(constraint);
    }
  }
  return kept;
}

}  // namespace

StreamCache::StreamCache(const Program& program, std::span<const StageRepeat> by_stage)
    : by_stage_(by_stage), sorts_(std::ranges::max(by_stage, {}, &StageRepeat::stage_class).stage_class + 1) {
  for (StageId id = 0; id < by_stage.size(); ++id) {
    if (program.stages[id].pattern != Pattern::delay) sorts_[by_stage[id].stage_class].stage = &program.stages[id];
  }
}

void StreamCache::fill(const Fabric& state, StreamMaker& maker) {
  std::vector<Users> users(constraints_of(state));
  for (std::uint32_t index = 0; index < sorts_.size(); ++index) {
    Sort& sort = sorts_[index];
    if (sort.stage == nullptr) continue;
    sort.thinned = sort.whole = maker.make(state, *sort.stage);
    sort.thinned.uses = {};
    for (const Use& use : sort.whole.uses) {
      users[use.constraint].sorts.push_back(index);
      users[use.constraint].amounts.push_back(use.amount);
    }
  }
  for (const std::uint32_t constraint : binding(users)) {
    const Users& of = users[constraint];
    for (std::size_t user = 0; user < of.sorts.size(); ++user)
      sorts_[of.sorts[user]].thinned.uses.push_back({constraint, of.amounts[user]});
  }
  filled_ = true;
}

Stream StreamCache::stream_of(StageId id, const Fabric& state, StreamMaker& maker) {
  if (!filled_) fill(state, maker);
  Stream stream = sorts_[by_stage_[id].stage_class].thinned;
  for (double* figure : {&stream.bytes, &stream.flowing_s, &stream.tail_s, &stream.packet_hops})
    *figure *= by_stage_[id].times;
  return stream;
}

void StreamCache::report_sent(const Fabric& state, LinkLedger& ledger) const {
  for (const Sort& sort : sorts_) {
    if (sort.sent > 0) ledger.add(state, sort.whole, sort.stage->message, sort.sent);
  }
}

void StreamCache::clear() {
  for (Sort& sort : sorts_) sort = {sort.stage};
  filled_ = false;
}

std::vector<StageId> StreamCache::last_of_each_sort(std::span<const StageTime> times) const {
  std::map<std::uint32_t, StageId> by_sort;
  for (StageId id = 0; id < times.size(); ++id) {
    StageId& last = by_sort.try_emplace(by_stage_[id].stage_class, id).first->second;
    if (times[id].end_s > times[last].end_s) last = id;
  }
  std::vector<StageId> stages;
  stages.reserve(by_sort.size());
  for (const auto& entry : by_sort) stages.push_back(entry.second);
  std::ranges::sort(stages, {}, [&](StageId id) { return times[id].end_s; });
  return stages;
}

}  // namespace podsim
