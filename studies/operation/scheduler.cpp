#include "studies/operation/scheduler.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

namespace podsim::operation {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// A job that is `starting` holds its slice, while circuits move or it restarts.
enum class JobState : std::uint8_t { absent, waiting, starting, running };

struct JobStatus {
  JobState state = JobState::absent;
  double since_s = 0;
  double until_s = 0;  // when starting or running ends, if no failure comes first
};

class Scheduler {
 public:
  Scheduler(const CubePod& pod, CubeWiring wiring, const JobLog& log, const std::vector<SliceShape>& shapes,
            const Conditions& conditions, const Progress& progress)
      : pod_(pod),
        log_(log),
        shapes_(shapes),
        conditions_(conditions),
        progress_(progress),
        allocator_(pod, wiring, shapes),
        failures_(pod, conditions.reliability),
        arrivals_(log.jobs.size()),
        statuses_(log.jobs.size()),
        result_{std::vector<JobOutcome>(log.jobs.size()), std::vector<Interval>(history_intervals)} {
    std::iota(arrivals_.begin(), arrivals_.end(), 0);
    std::ranges::stable_sort(arrivals_, {}, [&](JobId job) { return log.jobs[job].submit_s; });
  }

  Operation run() {
    while (true) {
      advance_to(std::min({next_timer_s(), failures_.next_s(), next_arrival_s(), conditions_.end_s}));
      while (next_timer_s() <= now_s_) end_timer(timers_.begin()->second);
      if (now_s_ == conditions_.end_s) break;
      while (failures_.next_s() <= now_s_) handle(failures_.pop());
      while (next_arrival_s() <= now_s_) enqueue(arrivals_[arrived_++]);
      start_what_fits();
    }
    for (JobId job = 0; job < statuses_.size(); ++job) enter(job, JobState::absent);
    return std::move(result_);
  }

 private:
  /// The waiting jobs of one size, by submit time and then by line.
  using Waiting = std::pair<double, JobId>;
  using Queue = std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>>;

  double next_timer_s() const { return timers_.empty() ? never : timers_.begin()->first; }
  double next_arrival_s() const {
    return arrived_ < arrivals_.size() ? log_.jobs[arrivals_[arrived_]].submit_s : never;
  }
  const SliceShape& shape_of(JobId job) const { return shapes_[log_.jobs[job].request]; }

  void count_step() {
    constexpr std::uint64_t steps_between_reports = 256;
    if (++result_.steps % steps_between_reports == 0 && progress_) progress_(now_s_ / conditions_.end_s);
  }

  /// Moves the clock, and adds the pod's state meanwhile to the history.
  void advance_to(double time_s) {
    const double width_s = conditions_.end_s / history_intervals;
    while (now_s_ < time_s) {
      const double edge_s = interval_ + 1 < history_intervals ? width_s * static_cast<double>(interval_ + 1) : never;
      const double until_s = std::min(time_s, edge_s);
      const double weight = (until_s - now_s_) / width_s;
      Interval& means = result_.history[interval_];
      means.utilization += weight * running_ranks_ / pod_.domain().chips;
      means.down += weight * down_cubes_ / pod_.cubes();
      means.waiting_jobs += weight * waiting_jobs_;
      now_s_ = until_s;
      if (now_s_ == edge_s) ++interval_;
    }
  }

  /// Charges the job for the state that it leaves. If the new state ends by itself, it lasts `length_s`.
  void enter(JobId job, JobState state, double length_s = never) {
    JobStatus& status = statuses_[job];
    const std::uint32_t ranks = log_.requests[log_.jobs[job].request].ranks;
    timers_.erase({status.until_s, job});
    if (status.state == JobState::waiting) {
      result_.jobs[job].wait_s += now_s_ - status.since_s;
      --waiting_jobs_;
    } else if (status.state == JobState::running) {
      result_.jobs[job].run_s += now_s_ - status.since_s;
      running_ranks_ -= ranks;
    }
    status = {state, now_s_, now_s_ + length_s};
    if (state == JobState::waiting) ++waiting_jobs_;
    if (state == JobState::running) running_ranks_ += ranks;
    if (status.until_s < never) timers_.emplace(status.until_s, job);
  }

  void enqueue(JobId job) {
    count_step();
    enter(job, JobState::waiting);
    queues_[chips_in(shape_of(job).shape)].emplace(log_.jobs[job].submit_s, job);
  }

  /// The job has just been given a slice, or had its slice healed.
  void start(JobId job, std::uint64_t moved_circuits) {
    JobOutcome& outcome = result_.jobs[job];
    if (std::isnan(outcome.start_s)) outcome.start_s = now_s_;
    result_.moved_circuits += moved_circuits;
    const double switching_s = moved_circuits > 0 ? pod_.ocs().reconfigure_time.seconds() : 0;
    enter(job, JobState::starting, switching_s + (outcome.interruptions > 0 ? conditions_.restart_s : 0));
  }

  void end_timer(JobId job) {
    count_step();
    if (statuses_[job].state == JobState::starting) {
      enter(job, JobState::running, std::max(0.0, log_.jobs[job].duration_s - result_.jobs[job].run_s));
      return;
    }
    enter(job, JobState::absent);
    result_.jobs[job].finish_s = now_s_;
    allocator_.release(job);
  }

  void handle(const HostEvent& event) {
    count_step();
    if (event.is_failure && now_s_ > 0) ++result_.host_failures;
    if (!event.changes_cube) return;
    allocator_.set_down(event.cube, event.is_failure);
    down_cubes_ = event.is_failure ? down_cubes_ + 1 : down_cubes_ - 1;
    while (!allocator_.tenants(event.cube).empty()) {
      const JobId job = allocator_.tenants(event.cube).back().job;
      ++result_.jobs[job].interruptions;
      if (const auto moved_circuits = allocator_.heal(job)) {
        start(job, *moved_circuits);
      } else {
        allocator_.release(job);
        enqueue(job);
      }
    }
  }

  /// Jobs of one size fit alike, so only the oldest of each size is looked at, however long the queue is.
  void start_what_fits() {
    while (true) {
      auto oldest = queues_.end();
      for (auto queue = queues_.begin(); queue != queues_.end(); ++queue) {
        count_step();
        const bool is_older = oldest == queues_.end() || queue->second.top() < oldest->second.top();
        if (is_older && allocator_.has_room(queue->first)) oldest = queue;
      }
      if (oldest == queues_.end()) return;
      const JobId job = oldest->second.top().second;
      oldest->second.pop();
      if (oldest->second.empty()) queues_.erase(oldest);
      start(job, allocator_.place(job, shape_of(job)));
    }
  }

  const CubePod& pod_;
  const JobLog& log_;
  const std::vector<SliceShape>& shapes_;
  const Conditions& conditions_;
  const Progress& progress_;
  SliceAllocator allocator_;
  HostFailures failures_;

  std::vector<JobId> arrivals_;  // by submit time
  std::size_t arrived_ = 0;
  std::vector<JobStatus> statuses_;
  std::map<std::uint32_t, Queue> queues_;      // by the chips of a slice; none is empty
  std::set<std::pair<double, JobId>> timers_;  // each job's `until_s`, if that is finite

  double now_s_ = 0;
  std::size_t interval_ = 0;  // of the history
  std::uint32_t running_ranks_ = 0;
  std::uint32_t down_cubes_ = 0;
  std::uint32_t waiting_jobs_ = 0;
  Operation result_;
};

}  // namespace

double Operation::utilization() const {
  double sum = 0;
  for (const Interval& interval : history) sum += interval.utilization;
  return std::min(1.0, sum / static_cast<double>(history.size()));
}

Operation operate(const CubePod& pod, CubeWiring wiring, const JobLog& log, const std::vector<SliceShape>& shapes,
                  const Conditions& conditions, const Progress& progress) {
  return Scheduler(pod, wiring, log, shapes, conditions, progress).run();
}

}  // namespace podsim::operation
