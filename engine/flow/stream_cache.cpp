#include "engine/flow/stream_cache.h"

#include <algorithm>
#include <map>

#include "topology/cut_off.h"

namespace podsim {
namespace {

/// The classes of stage that use one constraint, and how much each uses it.
struct Users {
  std::vector<std::uint32_t> classes;
  std::vector<double> amounts;
};

/// The constraints that no other dominates, and perhaps a few that are dominated.
std::vector<std::uint32_t> binding_constraints(const std::vector<Users>& users) {
  constexpr std::size_t most_compared = 256;  // keeps the cost linear where every link is loaded differently
  std::map<std::vector<std::uint32_t>, std::vector<std::uint32_t>> by_classes;
  for (std::uint32_t constraint = 0; constraint < users.size(); ++constraint) {
    if (!users[constraint].classes.empty()) by_classes[users[constraint].classes].push_back(constraint);
  }
  std::vector<std::uint32_t> kept;
  for (auto& entry : by_classes) {
    // In this order a constraint comes after all those that dominate it.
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
    : by_stage_(by_stage), classes_(std::ranges::max(by_stage, {}, &StageRepeat::stage_class).stage_class + 1) {
  for (StageId id = 0; id < by_stage.size(); ++id) {
    if (program.stages[id].pattern != Pattern::delay) classes_[by_stage[id].stage_class].stage = &program.stages[id];
  }
}

void StreamCache::fill(const Fabric& state, StreamMaker& maker) {
  std::vector<Users> users(constraints_of(state));
  for (std::uint32_t index = 0; index < classes_.size(); ++index) {
    StageClass& stage_class = classes_[index];
    if (stage_class.stage == nullptr) continue;
    try {
      stage_class.reduced = stage_class.full = maker.make(state, *stage_class.stage);
    } catch (const CutOff&) {
      stage_class.cut = std::current_exception();
    }
    stage_class.reduced.uses = {};
    for (const Use& use : stage_class.full.uses) {
      users[use.constraint].classes.push_back(index);
      users[use.constraint].amounts.push_back(use.amount);
    }
  }
  for (const std::uint32_t constraint : binding_constraints(users)) {
    const Users& of = users[constraint];
    for (std::size_t user = 0; user < of.classes.size(); ++user)
      classes_[of.classes[user]].reduced.uses.push_back({constraint, of.amounts[user]});
  }
  filled_ = true;
}

Stream StreamCache::stream_of(StageId id, const Fabric& state, StreamMaker& maker) {
  if (!filled_) fill(state, maker);
  const StageClass& stage_class = classes_[by_stage_[id].stage_class];
  if (stage_class.cut) std::rethrow_exception(stage_class.cut);
  Stream stream = stage_class.reduced;
  for (double* figure : {&stream.bytes, &stream.flowing_s, &stream.tail_s, &stream.packet_hops})
    *figure *= by_stage_[id].times;
  return stream;
}

void StreamCache::report_sent(const Fabric& state, LinkCounters& counters) const {
  for (const StageClass& stage_class : classes_) {
    if (stage_class.sent > 0) counters.add(state, stage_class.full, stage_class.stage->message, stage_class.sent);
  }
}

void StreamCache::clear() {
  for (StageClass& stage_class : classes_) stage_class = {stage_class.stage};
  filled_ = false;
}

std::vector<StageId> StreamCache::last_of_each_class(std::span<const StageTime> times) const {
  std::map<std::uint32_t, StageId> by_class;
  for (StageId id = 0; id < times.size(); ++id) {
    StageId& last = by_class.try_emplace(by_stage_[id].stage_class, id).first->second;
    if (times[id].end_s > times[last].end_s) last = id;
  }
  std::vector<StageId> stages;
  stages.reserve(by_class.size());
  for (const auto& entry : by_class) stages.push_back(entry.second);
  std::ranges::sort(stages, {}, [&](StageId id) { return times[id].end_s; });
  return stages;
}

}  // namespace podsim
