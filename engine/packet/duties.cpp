#include "engine/packet/duties.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/error.h"

namespace podsim {
namespace {

void make_set(std::vector<Node>& nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
}

}  // namespace

Duties::Duties(const Program& program, std::vector<std::vector<Node>> members)
    : program_(program), awaited_by_all_(members.size()) {
  // From the last stage back, the nodes whose later duties look through each.
  std::vector<std::vector<Node>> passing(members.size());
  for (auto id = static_cast<StageId>(members.size()); id-- > 0;) {
    const Stage& stage = program.stages[id];
    const std::vector<Node> sender =
        stage.pattern == Pattern::transfer ? std::vector{members[id][0]} : std::vector<Node>();
    make_set(members[id]);
    make_set(passing[id]);
    std::erase_if(passing[id], [&](Node node) { return std::ranges::binary_search(members[id], node); });
    for (const StageId earlier : stage.after) {
      const Pattern pattern = program.stages[earlier].pattern;
      if (stage.waits_for_all) awaited_by_all_[earlier] = true;
      if (stage.waits_for_all || pattern == Pattern::delay || pattern == Pattern::transfer) continue;
      std::ranges::copy(sender.empty() ? members[id] : sender, std::back_inserter(passing[earlier]));
      std::ranges::copy(passing[id], std::back_inserter(passing[earlier]));
    }
  }
  for (StageId id = 0; id < members.size(); ++id) add_duties(id, members[id], passing[id]);
  first_duty_.push_back(static_cast<DutyId>(duties_.size()));

  first_successor_.resize(duties_.size() + 1);
  for_each_dependency([&](DutyId earlier, DutyId) { ++first_successor_[earlier]; });
  std::partial_sum(first_successor_.begin(), first_successor_.end(), first_successor_.begin());
  successors_.resize(first_successor_.back());
  for_each_dependency([&](DutyId earlier, DutyId later) {
    successors_[--first_successor_[earlier]] = later;
    ++duties_[later].unmet;
  });
}

void Duties::add_duties(StageId stage, std::span<const Node> members, std::span<const Node> idle) {
  if ((duties_.size() + members.size() + idle.size()) >> news_id_bits != 0) {
    throw InputError("too many steps for the packet engine; use --engine flow");
  }
  first_duty_.push_back(static_cast<DutyId>(duties_.size()));
  for (const Node node : members) duties_.push_back({node, stage});
  for (const Node node : idle) duties_.push_back({node, stage, Part::idle});
  const auto first = duties_.begin() + first_duty_.back();
  std::ranges::inplace_merge(first, first + std::ssize(members), duties_.end(), {}, &Duty::node);
  if (program_.stages[stage].pattern == Pattern::transfer) {
    first[first->node == program_.stages[stage].members(0)[1] ? 0 : 1].part = Part::receives;
  }
}

template <typename Visit>
void Duties::for_each_dependency(const Visit& visit) const {
  for (StageId stage = 0; stage < program_.stages.size(); ++stage) {
    if (program_.stages[stage].waits_for_all) continue;
    for (const StageId earlier : program_.stages[stage].after) {
      const StageId smaller = count_in(earlier) < count_in(stage) ? earlier : stage;
      for (DutyId id = first_duty_[smaller]; id < first_duty_[smaller + 1]; ++id) {
        const DutyId before = find(earlier, duties_[id].node);
        const DutyId later = find(stage, duties_[id].node);
        if (std::max(before, later) < duties_.size() && duties_[later].part != Part::receives) visit(before, later);
      }
    }
  }
}

/// One past the last duty if there is none.
DutyId Duties::find(StageId stage, Node node) const {
  const auto end = duties_.begin() + first_duty_[stage + 1];
  const auto found = std::ranges::lower_bound(duties_.begin() + first_duty_[stage], end, node, {}, &Duty::node);
  return static_cast<DutyId>((found != end && found->node == node ? found : duties_.end()) - duties_.begin());
}

Picoseconds Duties::lateness_of(const Duty& duty) const {
  const auto late = program_.late.find(duty.node);
  return late == program_.late.end() ? 0 : late->second.picoseconds;
}

Reminders Duties::first_starts() const {
  Reminders starts;
  for (DutyId id = 0; id < duties_.size(); ++id) {
    const Duty& duty = duties_[id];
    const Stage& stage = program_.stages[duty.stage];
    if (duty.part == Part::receives) {
      starts.push_back({0, News::start, id});
    } else if (duty.unmet == 0 && !stage.waits_for_all) {
      starts.push_back({lateness_of(duty) + stage.wait.picoseconds, News::start, id});
    }
  }
  for (StageId id = 0; id < program_.stages.size(); ++id) {
    if (program_.stages[id].waits_for_all && program_.stages[id].after.empty()) start_together(id, 0, 0, starts);
  }
  return starts;
}

void Duties::start_together(StageId stage, Picoseconds ready, Picoseconds earliest, Reminders& starts) const {
  for (DutyId id = first_duty_[stage]; id < first_duty_[stage + 1]; ++id) {
    if (duties_[id].part == Part::member) ready = std::max(ready, lateness_of(duties_[id]));
  }
  const Picoseconds start = std::max(ready + program_.stages[stage].wait.picoseconds, earliest);
  for (DutyId id = first_duty_[stage]; id < first_duty_[stage + 1]; ++id) {
    if (duties_[id].part != Part::receives) starts.push_back({start, News::start, id});
  }
}

void Duties::start(DutyId id, Picoseconds now, Reminders& reminders) {
  duties_[id].started = true;
  duties_[id].start = now;
  end_if_done(id, now, reminders);
}

void Duties::end_task(DutyId id, Picoseconds now, Reminders& reminders) {
  --duties_[id].tasks;
  end_if_done(id, now, reminders);
}

void Duties::end_if_done(DutyId id, Picoseconds now, Reminders& reminders) {
  if (!duties_[id].started || duties_[id].tasks > 0) return;
  duties_[id].end = now;
  if (awaited_by_all_[duties_[id].stage]) reminders.push_back({now, News::end, id});
  for (std::size_t index = first_successor_[id]; index < first_successor_[id + 1]; ++index) {
    Duty& next = duties_[successors_[index]];
    if (--next.unmet == 0) {
      reminders.push_back({now + program_.stages[next.stage].wait.picoseconds, News::start, successors_[index]});
    }
  }
}

void Duties::report(std::span<StageTime> stages, std::span<double> finish_s) const {
  for (StageId id = 0; id < stages.size(); ++id) {
    const Stage& stage = program_.stages[id];
    Picoseconds start = std::numeric_limits<Picoseconds>::max();
    Picoseconds end = 0;
    for (const Duty& duty : std::span(duties_).first(first_duty_[id + 1]).subspan(first_duty_[id])) {
      if (duty.part == Part::idle) continue;
      if (duty.part == Part::member) start = std::min(start, duty.start);
      end = std::max(end, duty.end);
      if (duty.node < finish_s.size()) finish_s[duty.node] = std::max(finish_s[duty.node], Time{duty.end}.seconds());
    }
    stages[id].start_s = Time{start - (stage.pattern == Pattern::delay ? stage.wait.picoseconds : 0)}.seconds();
    stages[id].end_s = Time{end}.seconds();
  }
}

}  // namespace podsim
