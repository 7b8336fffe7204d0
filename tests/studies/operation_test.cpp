#include <map>
#include <set>

#include "settings/pod.h"
#include "studies/operation/scheduler.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"
#include "topology/ocs/goodput.h"
#include "topology/ocs/planner.h"

namespace podsim::operation {
namespace {

using test::near;
using test::Random;

constexpr Reliability no_failures{INFINITY, 0, 0};

/// A pod of TPU v4, whose switches take 10 s.
CubePod pod_of_cubes(int cubes) {
  return read_cube_pod(Point(test::study_of(fmt::format("tpu-v4 scale_up.chips={}", 64 * cubes)).front()));
}

/// Each of the lines is "submit_s,shape,duration_s".
Operation replay_lines(const CubePod& pod, CubeWiring wiring, const std::string& lines, const Conditions& conditions) {
  const JobLog log = parse_job_log("submit_s,shape,duration_s\n" + lines, "log");
  std::vector<SliceShape> shapes;
  std::ranges::transform(log.requests, std::back_inserter(shapes), [](const auto& one) { return one.shape.value(); });
  return operate(pod, wiring, log, shapes, conditions);
}

std::string random_slice(Random& random) {
  return random.pick({"2x2x1", "2x2x2", "2x4x4", "4x4x4", "4x4x8", "4x4x8:twist", "4x4x12", "4x8x8:twist", "4x4x20"});
}

/// Random changes to an allocator. With optical switches, `plan_pod` makes each change too, and checks every port.
class AllocatorTrial {
 public:
  AllocatorTrial(const CubePod& pod, CubeWiring wiring)
      : pod_(pod),
        wiring_(wiring),
        allocator_(pod, wiring, {parse_slice_shape("4x4x8"), parse_slice_shape("4x4x20")}) {}

  void change(Random& random) {
    const std::uint32_t kind = random.below(6);
    if (kind < 3) add(parse_slice_shape(random_slice(random)));
    if (kind == 3 && !jobs_.empty()) remove(*std::next(jobs_.begin(), random.below(jobs_.size())));
    if (kind == 4) fail(random.below(pod_.cubes()));
    if (kind == 5 && !down_.empty()) allocator_.set_down(down_.extract(down_.begin()).value(), false);
  }

  void check() const {
    std::map<JobId, std::uint32_t> chips;
    bool is_sound = true;
    for (Cube cube = 0; cube < pod_.cubes(); ++cube) {
      std::uint32_t end = 0;
      for (const Tenant& tenant : allocator_.tenants(cube)) {
        is_sound &= !down_.contains(cube) && tenant.first_chip >= end && tenant.first_chip % tenant.chips == 0;
        end = tenant.first_chip + tenant.chips;
        chips[tenant.job] += tenant.chips;
      }
      is_sound &= end <= pod_.chips_per_cube();
    }
    for (const JobId job : jobs_) {
      const Slice& slice = allocator_.slice(job);
      const auto in_block = [&](Cube cube) { return cube / slice.cubes.size() == slice.cubes[0] / slice.cubes.size(); };
      is_sound &= chips[job] == chips_in(slice.shape.shape);
      is_sound &= wiring_ == CubeWiring::optical || std::ranges::all_of(slice.cubes, in_block);
    }
    REQUIRE((is_sound && chips.size() == jobs_.size()));
  }

  int heals() const { return heals_; }

 private:
  bool has_circuits(const SliceShape& shape) const {
    return wiring_ == CubeWiring::optical && chips_in(shape.shape) >= pod_.chips_per_cube();
  }

  /// The pod as `plan_pod` sees it, to which a cube that small jobs share is down.
  PodState state() const {
    PodState now{{}, {}, {down_, {}}};
    for (const JobId job : jobs_) {
      Slice slice = allocator_.slice(job);
      slice.name = std::to_string(job);
      if (has_circuits(slice.shape)) {
        std::ranges::copy(pod_.circuits_for(slice), std::back_inserter(now.circuits));
        now.slices.push_back(slice);
      } else {
        now.down.cubes.insert(slice.cubes.begin(), slice.cubes.end());
      }
    }
    return now;
  }

  void compare(const PodState& before, const PodChanges& changes, JobId job, std::uint64_t moved) const {
    const Plan plan = plan_pod(pod_, before, changes);
    CHECK(plan.state.slice(std::to_string(job)).cubes == allocator_.slice(job).cubes);
    CHECK(plan.moved_circuits == moved);
  }

  void add(const SliceShape& shape) {
    if (!allocator_.has_room(chips_in(shape.shape))) return;
    const PodState before = state();
    const JobId job = next_job_++;
    const std::uint64_t moved = allocator_.place(job, shape);
    jobs_.insert(job);
    if (has_circuits(shape)) compare(before, {{{std::to_string(job), shape, {}}}}, job, moved);
  }

  void remove(JobId job) {
    allocator_.release(job);
    jobs_.erase(job);
  }

  void fail(Cube cube) {
    down_.insert(cube);
    allocator_.set_down(cube, true);
    while (!allocator_.tenants(cube).empty()) {
      const JobId job = allocator_.tenants(cube).front().job;
      const PodState before = state();
      if (const auto moved = allocator_.heal(job)) {
        compare(before, {}, job, *moved);
        ++heals_;
      } else {
        remove(job);
      }
    }
  }

  const CubePod& pod_;
  CubeWiring wiring_;
  SliceAllocator allocator_;
  std::set<JobId> jobs_;
  std::set<Cube> down_;
  JobId next_job_ = 0;
  int heals_ = 0;
};

void check_conservation(const CubePod& pod, const JobLog& log, const Operation& run, double end_s) {
  double chip_s = 0;
  double wait_s = 0;
  bool is_sound = true;
  for (std::size_t index = 0; index < log.jobs.size(); ++index) {
    const Job& job = log.jobs[index];
    const JobOutcome& outcome = run.jobs[index];
    chip_s += outcome.run_s * log.requests[job.request].ranks;
    wait_s += outcome.wait_s;
    const bool is_finished = !std::isnan(outcome.finish_s);
    const double left_s = job.duration_s - outcome.run_s;
    is_sound &= is_finished ? std::abs(left_s) < 1e-6 : left_s > 0 || job.duration_s == 0;
    is_sound &= outcome.wait_s + outcome.run_s <= (is_finished ? outcome.finish_s : end_s) - job.submit_s + 1e-6;
  }
  double waiting_jobs = 0;
  for (const Interval& interval : run.history) {
    is_sound &= interval.utilization + interval.down < 1 + 1e-9;
    waiting_jobs += interval.waiting_jobs / history_intervals;
  }
  CHECK(is_sound);
  CHECK_THAT(run.utilization() * pod.domain().chips * end_s, near(chip_s));
  CHECK_THAT(waiting_jobs * end_s, near(wait_s));  // Little's law
}

}  // namespace

TEST_CASE("the allocator gives no chip twice, and plans as plan_pod does", "[studies]") {
  const CubePod pod = pod_of_cubes(12);
  for (const CubeWiring wiring : {CubeWiring::optical, CubeWiring::fixed}) {
    int heals = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      Random random(seed);
      AllocatorTrial trial(pod, wiring);
      for (int step = 0; step < 40; ++step) {
        trial.change(random);
        trial.check();
      }
      heals += trial.heals();
    }
    CHECK((wiring == CubeWiring::optical ? heals > 10 : heals == 0));
  }
}

TEST_CASE("the oldest job that fits starts, and static wiring needs a whole block", "[studies]") {
  // Four jobs fill the four cubes, and those on cubes 1 and 2 end first. The whole pod is not free until the others
  // end, so the job of two cubes passes the older one, but only if switches can join cubes 1 and 2.
  const CubePod pod = pod_of_cubes(4);
  const std::string lines = "0,4x4x4,1000\n0,4x4x4,100\n0,4x4x4,100\n0,4x4x4,1000\n1,4x8x8,50\n2,4x4x8,200\n";
  const Operation ocs = replay_lines(pod, CubeWiring::optical, lines, {2000, 0, no_failures});
  CHECK(ocs.jobs[5].start_s == 10 + 100);
  CHECK(ocs.jobs[5].finish_s == 110 + 10 + 200);
  CHECK(ocs.jobs[4].wait_s == 10 + 1000 - 1);
  CHECK(ocs.moved_circuits == 48 * (4 + 4 + 2));
  const Operation wired = replay_lines(pod, CubeWiring::fixed, lines, {2000, 0, no_failures});
  CHECK(wired.jobs[4].start_s == 1000);
  CHECK(wired.jobs[5].start_s == 1000 + 50);
  CHECK(wired.moved_circuits == 0);
}

TEST_CASE("with static wiring, a small job leaves the only large block free", "[studies]") {
  // The first job frees cubes 0 and 1 while the second holds cube 2. The small job must take cube 3, or the last job
  // would wait until 1200 s.
  for (const char* small : {"4x4x4", "2x2x2"}) {
    const std::string lines = fmt::format("0,4x4x8,100\n0,4x4x4,2000\n200,{},1000\n300,4x4x8,100\n", small);
    CHECK(replay_lines(pod_of_cubes(4), CubeWiring::fixed, lines, {3000, 0, no_failures}).jobs[3].start_s == 300);
  }
}

TEST_CASE("small jobs share a cube, and leave the others whole", "[studies]") {
  const std::string lines = "0,2x2x2,100\n0,2x4x4,100\n0,2x2x4,100\n0,2x2x2,100\n0,4x4x4,100\n0,2x2x1,100\n";
  const Operation run = replay_lines(pod_of_cubes(2), CubeWiring::optical, lines, {300, 0, no_failures});
  for (std::size_t job = 0; job < 5; ++job) CHECK(run.jobs[job].start_s == 0);
  CHECK(run.jobs[5].start_s == 100);
  CHECK(run.moved_circuits == 48);
}

TEST_CASE("each failure costs a healed job one switching and one restart", "[studies]") {
  // Repairs are instant and there are spares, so the job never waits. No two failures come within 70 s.
  const Operation run = replay_lines(pod_of_cubes(8), CubeWiring::optical, "0,4x4x8,1e7\n", {2e7, 60, {3e7, 0, 1}});
  const JobOutcome& job = run.jobs[0];
  REQUIRE(job.interruptions > 3);
  CHECK(job.wait_s == 0);
  CHECK_THAT(job.finish_s, near(10 + 1e7 + job.interruptions * (10 + 60)));
  // The spare's three + faces move, and its neighbour's towards it.
  CHECK(run.moved_circuits == 96 + job.interruptions * 4 * 16);
}

TEST_CASE("chip time and waiting time are conserved, and both wirings meet the same failures", "[studies]") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const CubePod pod = pod_of_cubes(random.pick({5, 8, 13}));
    std::string lines;
    for (int job = 0; job < 100; ++job) {
      lines += fmt::format("{},", 100 * random.below(1000));
      lines += random_slice(random);
      lines += fmt::format(",{}\n", 500 * random.below(30));
    }
    const Conditions conditions{1e5, random.pick({0.0, 300.0}), {5e5, random.pick({0.0, 1e3, 2e4}), seed}};
    const JobLog log = parse_job_log("submit_s,shape,duration_s\n" + lines, "log");
    const Operation ocs = replay_lines(pod, CubeWiring::optical, lines, conditions);
    const Operation wired = replay_lines(pod, CubeWiring::fixed, lines, conditions);
    check_conservation(pod, log, ocs, conditions.end_s);
    check_conservation(pod, log, wired, conditions.end_s);
    CHECK(ocs.host_failures == wired.host_failures);
    CHECK(std::ranges::equal(ocs.history, wired.history, [](const auto& one, const auto& other) {
      return std::abs(one.down - other.down) < 1e-9;
    }));
  }
}

TEST_CASE("a full queue reaches the exact goodput in the long run", "[studies]") {
  // Each of 128 hosts fails about 200 times, and is up 99% of the time.
  const CubePod pod = pod_of_cubes(8);
  const Conditions conditions{2e9, 0, {9.9e6, 1e5, 0}};
  const std::string lines = "0,4x4x8,1e10\n0,4x4x8,1e10\n0,4x4x8,1e10\n0,4x4x8,1e10\n";
  const Goodput exact = goodput(pod, 2, 0.99);
  const Operation ocs = replay_lines(pod, CubeWiring::optical, lines, conditions);
  CHECK_THAT(ocs.utilization(), near(exact.with_ocs, 0.01));
  CHECK_THAT(replay_lines(pod, CubeWiring::fixed, lines, conditions).utilization(), near(exact.wired, 0.01));
  CHECK_THAT(static_cast<double>(ocs.host_failures), near(128 * 200, 0.02));
}

TEST_CASE("hosts start in their steady state", "[studies]") {
  const CubePod pod = pod_of_cubes(64);
  double down = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed)
    down += replay_lines(pod, CubeWiring::fixed, "0,4x4x4,1\n", {1, 0, {9.5e6, 5e5, seed}}).history[0].down / 40;
  CHECK_THAT(down, near(1 - std::pow(0.95, 16), 0.05));  // three standard deviations of 2,560 cubes
}

TEST_CASE("ten times the days take at most twelve times the steps, while the queue grows", "[studies]") {
  const CubePod pod = pod_of_cubes(16);
  for (const CubeWiring wiring : {CubeWiring::optical, CubeWiring::fixed}) {
    const auto run = [&](int jobs) {
      Random random(1);
      std::string lines;
      for (int job = 0; job < jobs; ++job) lines += fmt::format("{},{},30000\n", 1000 * job, random_slice(random));
      return replay_lines(pod, wiring, lines, {1000.0 * jobs, 0, {3e6, 1e4, 0}});
    };
    const Operation brief = run(500);
    const Operation tenfold = run(5000);
    CHECK(tenfold.history.back().waiting_jobs > 8 * brief.history.back().waiting_jobs);
    CHECK(tenfold.steps <= 12 * brief.steps);
  }
}

}  // namespace podsim::operation
