#include "engine/flow/stream_cache.h"

#include <algorithm>
#include <map>

#include "engine/flow/alike_stages.h"
#include "topology/cut_off.h"

namespace podsim {

StreamCache::StreamCache(const StageGraph& graph)
    : by_stage_(graph.repeats()), classes_(std::ranges::max(by_stage_, {}, &StageRepeat::stage_class).stage_class + 1) {
  std::vector<const Stage*> stages(classes_.size());
  std::vector<bool> is_known(classes_.size());
  for (StageId id = 0; id < by_stage_.size(); ++id) {
    const std::uint32_t index = by_stage_[id].stage_class;
    if (is_known[index]) continue;
    is_known[index] = true;
    if (graph.stage(id).pattern != Pattern::delay) stages[index] = classes_[index].stage = &graph.stage(id);
  }
  alike_ = group_alike_stages(stages);
}

void StreamCache::fill(const Fabric& state, StreamMaker& maker) {
  loads_ = ConstraintClasses(state);
  std::size_t classes_done = 0;
  for (std::uint32_t group = 0; group < alike_.size(); ++group) {
    std::vector<const Stage*> stages;
    for (const std::uint32_t index : alike_[group]) stages.push_back(classes_[index].stage);
    AlikeStreams made{std::vector<Stream>(stages.size())};
    std::exception_ptr cut;
    try {
      made = maker.make_alike(state, stages, classes_done);
    } catch (const CutOff&) {
      cut = std::current_exception();
    }
    loads_.add(made.loads);
    for (std::size_t member = 0; member < stages.size(); ++member)
      classes_[alike_[group][member]] = {stages[member], made.streams[member], group, 0, cut};
    classes_done += stages.size();
  }
  binding_ = loads_.binding_loads();
  if (classes_repeat()) keep_uses(state);
  filled_ = true;
}

void StreamCache::keep_uses(const Fabric& state) {
  std::map<std::uint32_t, ConstraintUsers> by_constraint;
  for (std::uint32_t index = 0; index < classes_.size(); ++index) {
    if (classes_[index].stage == nullptr) continue;
    for (const Use& use : uses_of(state, binding_[classes_[index].group], classes_[index].stage->message)) {
      ConstraintUsers& of = by_constraint[use.constraint];
      of.users.push_back(index);
      of.amounts.push_back(use.amount);
    }
  }
  std::vector<std::uint32_t> constraints;
  std::vector<ConstraintUsers> users;
  for (auto& entry : by_constraint) {
    constraints.push_back(entry.first);
    users.push_back(std::move(entry.second));
  }
  for (const std::uint32_t index : binding_constraints(users)) {
    const ConstraintUsers& of = users[index];
    for (std::size_t user = 0; user < of.users.size(); ++user)
      classes_[of.users[user]].stream.uses.push_back({constraints[index], of.amounts[user]});
  }
}

Stream StreamCache::stream_of(StageId id, const Fabric& state, StreamMaker& maker, std::vector<Use> spare) {
  if (!filled_) fill(state, maker);
  const StageClass& stage_class = classes_[by_stage_[id].stage_class];
  if (stage_class.cut) std::rethrow_exception(stage_class.cut);
  Stream stream{std::move(spare)};
  stream = stage_class.stream;
  if (!classes_repeat()) stream.uses = uses_of(state, binding_[stage_class.group], stage_class.stage->message);
  for (double* figure : {&stream.bytes, &stream.flowing_s, &stream.tail_s, &stream.packet_hops})
    *figure *= by_stage_[id].times;
  return stream;
}

void StreamCache::report_sent(const Fabric& state, LinkCounters& counters) const {
  if (!filled_) return;
  loads_.for_each([&](std::uint32_t group, std::span<const LinkLoad> loads) {
    std::map<Bytes, double> sent;  // by the size of a message
    for (const std::uint32_t index : alike_[group]) {
      if (classes_[index].sent > 0) sent[classes_[index].stage->message] += classes_[index].sent;
    }
    for (const auto& of_size : sent)
      counters.add(state, {uses_of(state, loads, of_size.first)}, of_size.first, of_size.second);
  });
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
