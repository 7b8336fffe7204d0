// A program's dependencies as each chip sees them. A duty is one chip's part in one stage, and follows that chip's
// duties in the stages before. Where a chip has no part in one of those it gets an idle duty, which passes the
// dependency on. Delays and transfers pass nothing on, so memory follows the members rather than chips x stages.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/program.h"
#include "engine/outcome.h"
#include "engine/packet/event.h"

namespace podsim {

using DutyId = std::uint32_t;

class Duties {
 public:
  /// `members` has, by stage, the nodes that take part, in any order.
  Duties(const Program& program, std::vector<std::vector<Node>> members);

  std::size_t size() const { return duties_.size(); }
  DutyId find(StageId stage, Node node) const;
  Node node_of(DutyId id) const { return duties_[id].node; }
  StageId stage_of(DutyId id) const { return duties_[id].stage; }
  DutyId count_in(StageId stage) const { return first_duty_[stage + 1] - first_duty_[stage]; }
  bool has_started(DutyId id) const { return duties_[id].started; }

  /// The starts of those that wait for no other.
  Reminders first_starts() const;

  /// Adds the starts of a stage that waits for all, given when the last of those ended.
  void start_together(StageId stage, Picoseconds ready, Picoseconds earliest, Reminders& starts) const;

  /// A duty ends once it has started and each of its tasks is done.
  void add_task(DutyId id) { ++duties_[id].tasks; }
  void start(DutyId id, Picoseconds now, Reminders& reminders);
  void end_task(DutyId id, Picoseconds now, Reminders& reminders);

  /// Its last acknowledgement counts for its time, but holds up nothing.
  void note_acknowledgement(DutyId id, Picoseconds now) { duties_[id].end = std::max(duties_[id].end, now); }

  /// Sets each stage's start and end, and each chip's finish.
  void report(std::span<StageTime> stages, std::span<double> finish_s) const;

 private:
  enum class Part : std::uint8_t {
    member,
    idle,
    receives
  };  // the last only receives a transfer, and waits for nothing

  struct Duty {
    Node node = 0;
    StageId stage = 0;
    Part part = Part::member;
    bool started = false;
    std::uint32_t unmet = 0;
    std::uint32_t tasks = 0;
    Picoseconds start = 0;
    Picoseconds end = 0;
  };

  Picoseconds lateness_of(const Duty& duty) const;
  void add_duties(StageId stage, std::span<const Node> members, std::span<const Node> idle);
  template <typename Visit>
  void for_each_dependency(const Visit& visit) const;
  void end_if_done(DutyId id, Picoseconds now, Reminders& reminders);

  const Program& program_;
  std::vector<Duty> duties_;                  // by stage, then node
  std::vector<DutyId> first_duty_;            // by stage, and one past the last
  std::vector<std::size_t> first_successor_;  // by duty, likewise
  std::vector<DutyId> successors_;
  std::vector<bool> awaited_by_all_;  // by stage
};

}  // namespace podsim
