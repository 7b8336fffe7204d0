#include "sweep/timeline.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>
#include <set>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/hash.h"
#include "topology/fault.h"

namespace podsim {
namespace {

using Span = RunTimeline::Span;

/// Faults and finishes each get so many, which leaves the stages most of the room.
constexpr std::size_t most_marks = 1'000;

/// Perfetto's resolution. Spans are placed after rounding, so that it cannot make them overlap.
std::int64_t nanoseconds(double seconds) { return std::llround(seconds * 1e9); }

std::string_view kind_of(Pattern pattern) {
  switch (pattern) {
    case Pattern::ring:
      return "ring";
    case Pattern::pipeline:
      return "pipeline";
    case Pattern::transfer:
      return "transfer";
    case Pattern::delay:
      return "delay";
    default:
      return "exchange";
  }
}

/// "chip 3", "chips 0-7, 16-23" or "64 chips: 0, 8, 16, ... 504", from chips in order.
std::string describe_chips(const std::vector<Chip>& chips) {
  constexpr std::size_t most_ranges = 3;
  std::vector<std::string> ranges;
  std::size_t first = 0;
  for (std::size_t last = 0; first < chips.size() && ranges.size() < most_ranges; last = first = last + 1) {
    while (last + 1 < chips.size() && chips[last + 1] == chips[last] + 1) ++last;
    ranges.push_back(last == first ? std::to_string(chips[first]) : fmt::format("{}-{}", chips[first], chips[last]));
  }
  if (first < chips.size())
    return fmt::format("{} chips: {}, ... {}", chips.size(), fmt::join(ranges, ", "), chips.back());
  return fmt::format("chip{} {}", chips.size() == 1 ? "" : "s", fmt::join(ranges, ", "));
}

/// Spans that share tracks.
struct TrackGroup {
  std::string name;
  std::vector<Span> spans;
  Chip first_chip = 0;
};

/// Gathers a section's stages by their chips. A transfer goes by its sender.
class ChipGroups {
 public:
  explicit ChipGroups(std::uint32_t chips) : seen_(chips) {}

  TrackGroup& group_of(const Stage& stage) {
    std::vector<Chip> chips;
    std::uint64_t set = 0;  // a sum of hashes, which needs no sorting
    for (std::uint32_t team = 0; team < stage.teams; ++team) {
      std::vector<Chip> members = stage.members(team);
      if (stage.pattern == Pattern::transfer) members.resize(1);
      for (const Chip chip : members) {
        if (chip >= seen_.size() || seen_[chip]) continue;  // a pipeline may have switches as members
        seen_[chip] = true;
        chips.push_back(chip);
        set += mix(chip);
      }
    }
    for (const Chip chip : chips) seen_[chip] = false;
    const auto found = indices_.try_emplace(set, groups_.size());
    if (found.second) {
      std::ranges::sort(chips);
      groups_.push_back({describe_chips(chips), {}, chips.empty() ? 0 : chips.front()});
    }
    return groups_[found.first->second];
  }

  std::vector<TrackGroup> take() {
    std::ranges::stable_sort(groups_, {}, &TrackGroup::first_chip);
    return std::move(groups_);
  }

 private:
  std::vector<bool> seen_;
  std::unordered_map<std::uint64_t, std::size_t> indices_;
  std::vector<TrackGroup> groups_;
};

/// The time of a stage, or of the library's launch before it.
struct Interval {
  std::size_t result;  // which of the point's rows it belongs to
  StageId stage;
  bool is_launch;
  std::int64_t start_ns;
  std::int64_t end_ns;
};

std::vector<Interval> find_intervals(std::span<const RowRun> rows) {
  std::vector<Interval> intervals;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const RowResult& result = rows[index].result;
    const Simulation& simulation = result.simulation;
    for (StageId id = result.first_stage; id < result.stages_end(); ++id) {
      const Stage& stage = simulation.program->stages[id];
      const StageTime& time = simulation.outcome.stages[id];
      const Interval interval{index, id, false, nanoseconds(time.start_s),
                              nanoseconds(std::max(time.start_s, time.end_s))};
      if (stage.pattern == Pattern::delay && stage.wait.picoseconds == 0) continue;
      intervals.push_back(interval);
      // A transfer's wait is only its start time.
      if (stage.pattern == Pattern::delay || stage.pattern == Pattern::transfer) continue;
      const std::int64_t launch_ns = nanoseconds(std::max(0.0, time.start_s - stage.wait.seconds()));
      if (launch_ns < interval.start_ns) intervals.push_back({index, id, true, launch_ns, interval.start_ns});
    }
  }
  return intervals;
}

class TimelineMaker {
 public:
  TimelineMaker(const Point& point, const Fabric& fabric, std::span<const RowRun> rows)
      : point_(point), fabric_(fabric), rows_(rows) {}

  RunTimeline build() {
    timeline_.sections.push_back({std::string(point_.text("name"))});
    add_runs();
    add_faults();
    add_finishes();
    std::vector<Interval> intervals = find_intervals(rows_);
    keep_longest(intervals);
    for (auto first = intervals.begin(); first != intervals.end();) {
      const auto end = std::find_if(first, intervals.end(),
                                    [&](const Interval& interval) { return interval.result != first->result; });
      add_stages({first, end});
      first = end;
    }
    return std::move(timeline_);
  }

 private:
  bool has_labels() const { return !rows_.front().result.label.empty(); }
  const Detail& detail() const { return rows_.front().result.simulation.outcome.detail; }

  /// Each span goes on the first of the group's tracks that is free.
  void place(TrackGroup group) {
    std::vector<RunTimeline::Track>& tracks = timeline_.sections.back().tracks;
    std::ranges::stable_sort(group.spans, {}, &Span::start_ns);
    using Busy = std::pair<std::int64_t, std::size_t>;  // until when, and which track
    std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy;
    std::set<std::size_t> free;
    for (Span& span : group.spans) {
      for (; !busy.empty() && busy.top().first <= span.start_ns; busy.pop()) free.insert(busy.top().second);
      if (spans_ == RunTimeline::most_spans || (free.empty() && tracks_ == RunTimeline::most_tracks)) {
        ++timeline_.left_out;
        continue;
      }
      if (free.empty()) {
        free.insert(tracks.size());
        tracks.push_back({busy.empty() ? group.name : fmt::format("{} ({})", group.name, busy.size() + 1)});
        ++tracks_;
      }
      const std::size_t track = free.extract(free.begin()).value();
      busy.emplace(span.end_ns, track);
      tracks[track].spans.push_back(std::move(span));
      ++spans_;
    }
  }

  void place_marks(TrackGroup group) {
    if (group.spans.size() > most_marks) {
      timeline_.left_out += group.spans.size() - most_marks;
      group.spans.resize(most_marks);
    }
    place(std::move(group));
  }

  void add_runs() {
    TrackGroup runs{has_labels() ? "jobs" : "run"};
    for (const RowRun& row : rows_) {
      const RowResult& result = row.result;
      std::string name = has_labels() ? fmt::format("{}: {}", result.label, result.title) : result.title;
      const double start_s = std::fmax(result.start_s, 0);
      runs.spans.push_back({std::move(name), "run", nanoseconds(start_s),
                            nanoseconds(start_s + result.simulation.outcome.time_s),
                            result.simulation.outcome.bottleneck});
      if (const auto& rest = result.extrapolated) {
        runs.spans.push_back({rest->what + " are extrapolated, and not shown", "run", nanoseconds(rest->start_s),
                              runs.spans.back().end_ns});
      }
    }
    place_marks(std::move(runs));
  }

  void add_faults() {
    TrackGroup faults{"faults"};
    const std::int64_t end_ns = nanoseconds(detail().duration_s);
    for (const std::string& text : point_.list("faults")) {
      const Fault fault = parse_fault(text);
      const std::int64_t time_ns = nanoseconds(fault.time.seconds());
      if (fault.target == Fault::Target::rank) {
        faults.spans.push_back({fault.text, "fault", 0, time_ns});
      } else if (time_ns <= end_ns) {
        faults.spans.push_back({fault.text, "fault", time_ns, end_ns});
      }
    }
    // A damaged pod has many from the start, which say less than one that begins on the way.
    std::ranges::stable_sort(faults.spans, std::greater(), &Span::start_ns);
    place_marks(std::move(faults));
  }

  void add_finishes() {
    std::map<std::int64_t, std::vector<Chip>, std::greater<>> chips;  // the latest first
    for (Chip chip = 0; chip < detail().finish_s.size(); ++chip) {
      if (detail().finish_s[chip] > 0) chips[nanoseconds(detail().finish_s[chip])].push_back(chip);
    }
    TrackGroup finishes{"finishes"};
    for (const auto& entry : chips)
      finishes.spans.push_back({describe_chips(entry.second), "finish", entry.first, entry.first});
    place_marks(std::move(finishes));
  }

  void keep_longest(std::vector<Interval>& intervals) {
    const std::size_t room = RunTimeline::most_spans - spans_;
    if (intervals.size() <= room) return;
    std::ranges::stable_sort(intervals, {},
                             [](const Interval& interval) { return interval.start_ns - interval.end_ns; });
    timeline_.left_out += intervals.size() - room;
    intervals.resize(room);
    std::ranges::stable_sort(intervals, {},
                             [](const Interval& interval) { return std::pair(interval.result, interval.stage); });
  }

  /// Adds the intervals of one row.
  void add_stages(std::span<const Interval> intervals) {
    const RowResult& result = rows_[intervals.front().result].result;
    const Simulation& simulation = result.simulation;
    ChipGroups groups(fabric_.chips());
    for (const Interval& interval : intervals) {
      const Stage& stage = simulation.program->stages[interval.stage];
      Span span{interval.is_launch ? "launch" : std::string(stage.name), "delay", interval.start_ns, interval.end_ns};
      if (!interval.is_launch && stage.pattern != Pattern::delay) {
        span.kind = kind_of(stage.pattern);
        span.bottleneck = name_of(fabric_, simulation.outcome.stages[interval.stage].cause);
        span.message_bytes = stage.message.count;
      }
      if (stage.pattern == Pattern::transfer) span.name += fmt::format(" to chip {}", stage.members(0)[1]);
      groups.group_of(stage).spans.push_back(std::move(span));
    }
    if (has_labels()) timeline_.sections.push_back({result.label});
    for (TrackGroup& group : groups.take()) place(std::move(group));
    if (has_labels() && timeline_.sections.back().tracks.empty()) timeline_.sections.pop_back();
  }

  const Point& point_;
  const Fabric& fabric_;
  std::span<const RowRun> rows_;
  RunTimeline timeline_;
  std::size_t spans_ = 0;
  std::size_t tracks_ = 0;
};

}  // namespace

RunTimeline timeline_of(const Point& point, const Fabric& fabric, const PointRun& run) {
  return run.rows.front().status == status_ok ? TimelineMaker(point, fabric, run.rows).build() : RunTimeline();
}

std::string describe_left_out(const RunTimeline& timeline) {
  return fmt::format("{} events are left out, since a trace holds at most {} on {} tracks, and {} faults or finishes",
                     format_count(timeline.left_out), format_count(RunTimeline::most_spans),
                     format_count(RunTimeline::most_tracks), format_count(most_marks));
}

}  // namespace podsim
