// The workload of a study with [[job]] tables: several collectives that share one fabric, each with a row of its own.
#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "workloads/collective/call_keys.h"
#include "workloads/collective/call_run.h"
#include "workloads/jobs/job_ranks.h"
#include "workloads/placement.h"
#include "workloads/workload_kind.h"

namespace podsim {
namespace {

// clang-format off
constexpr std::array job_keys{
    Key{.name = "job", .type = ValueType::tables, .most = "1024",
        .choices = "name ranks first_rank rank_stride start repeats protocol skew collective size algorithm group_size "
                   "group_stride"},
    Key{.name = "first_rank", .type = ValueType::count, .least = "0", .most = "2097151", .arity = Arity::single,
        .scope = Scope::entry},
    Key{.name = "rank_stride", .type = ValueType::count, .fallback = "1", .least = "1", .most = "2097152",
        .arity = Arity::single, .scope = Scope::entry},
    Key{.name = "start", .type = ValueType::time, .fallback = "0 s", .arity = Arity::single, .scope = Scope::entry},
};
// clang-format on

struct Job {
  std::string name;
  std::vector<Chip> chips;  // by the job's own rank
  Time start;
  std::uint32_t repeats = 1;  // how often the call runs, each time after the last has ended
  CollectiveCall call;
};

/// `point` has the job's table laid over it.
Job read_job(const Point& point, const JobRanks& ranks, const RunSettings& settings, const System& system,
             const Blueprint& blueprint) {
  constexpr std::uint64_t most_repeats = 10'000;
  if (const std::uint32_t all = ranks_of(point, blueprint); ranks.last() >= all) {
    throw InputError("{}: the job needs ranks up to {}, but the fabric's last is {}", ranks.entry->origin, ranks.last(),
                     all - 1);
  }
  if (point.count("repeats") > most_repeats)
    throw InputError("{}: is past a job's limit of {}", point.origin("repeats"), format_count(most_repeats));
  Job job{std::string(point.text("name")), {}, point.time("start"), point.small_count("repeats")};
  for (std::uint32_t rank = ranks.first; rank <= ranks.last(); rank += ranks.stride)
    job.chips.push_back(settings.chip_of(rank));
  job.call = read_call(point, job.chips, system, blueprint);
  return job;
}

/// Adds a job's stages to `program`: a delay until its start, and then each repeat.
void append_job(const Job& job, const Program& once, Program& program) {
  std::vector<StageId> last{program.add(delay_stage(job.chips, job.start))};
  for (std::uint32_t repeat = 0; repeat < job.repeats; ++repeat) last = program.append(once, last);
}

/// The program of all jobs together.
struct JointProgram {
  Program program;
  std::vector<Choice> choices;      // by job
  std::vector<StageId> stage_ends;  // by job, the stage after its last
};

class JobsWorkload : public Workload {
 public:
  JobsWorkload(const Point& point, RunSettings run, const System& system, const Blueprint& blueprint)
      : Workload(std::move(run)), parameters_(system.library) {
    for (const JobRanks& ranks : ranks_of_jobs(point))
      jobs_.push_back(read_job(point.with(ranks.entry->settings), ranks, settings(), system, blueprint));
  }

  std::string title() const override { return "the jobs"; }

  Simulation forecast(const Fabric& fabric, CollectiveLibrary& library, const RunContext& context) const override {
    return forecast_program(fabric, join(library).program, settings(), context);
  }

  /// Runs the jobs together, and then each alone for its slowdown. Each of the two is about half of the work.
  std::vector<RowResult> simulate(const Fabric& fabric, CollectiveLibrary& library,
                                  const RunContext& context) const override {
    JointProgram joint = join(library);
    const Simulation together = run(fabric, std::move(joint.program), context.part(0, 2));
    std::vector<RowResult> results;
    results.reserve(jobs_.size());
    for (std::size_t index = 0; index < jobs_.size(); ++index) {
      const Job& job = jobs_[index];
      RowResult& result = results.emplace_back(result_of(index, fabric, joint, together));

      Program alone;
      append_job(job, library.lower(job.call, joint.choices[index]), alone);
      RunContext part = context.part(jobs_.size() + index, 2 * jobs_.size());
      part.detail = false;
      const Outcome by_itself = run(fabric, std::move(alone), part).outcome;
      const double alone_s = by_itself.time_s - result.start_s;
      // The slowdown is approximate if either run skipped time.
      if (Outcome& outcome = result.simulation.outcome; outcome.skipped == 0 && by_itself.skipped > 0) {
        outcome.approximate = true;
        outcome.skipped = by_itself.skipped;
      }
      result.fields.push_back({"alone_s", alone_s});
      result.fields.push_back({"slowdown", alone_s > 0 ? result.simulation.outcome.time_s / alone_s : undefined});
    }
    return results;
  }

  double bound_s(const LowerBound& bound, std::size_t index) const override {
    return jobs_[index].repeats * bound_of_call(jobs_[index].call, parameters_, bound);
  }

  void describe(const Point& point, std::size_t index, Row& row) const override {
    const Job& job = jobs_[index];
    describe_call(job.call, point.with(point.contents<EntryList>("job")->entries[index].settings), row);
    row.set("job", job.name);
    row.set("start_s", job.start.seconds());
    row.set("repeats", count_cell(job.repeats));
  }

  std::vector<Field> fields_after_failure(CollectiveLibrary& library, std::size_t index) const override {
    return choice_fields(library.choose_uncached(jobs_[index].call));
  }

 private:
  /// Each job's library chooses as if the job were alone.
  JointProgram join(CollectiveLibrary& library) const {
    JointProgram joint;
    for (const Job& job : jobs_) {
      append_job(job, library.lower(job.call, joint.choices.emplace_back(library.choose_uncached(job.call))),
                 joint.program);
      joint.stage_ends.push_back(static_cast<StageId>(joint.program.stages.size()));
    }
    return joint;
  }

  Simulation run(const Fabric& fabric, Program program, const RunContext& context) const {
    Simulation flow = forecast_program(fabric, std::move(program), settings(), forecast_context(settings(), context));
    return run_chosen_engine(fabric, std::move(flow), settings(), context);
  }

  /// Returns one job's part of the run of all jobs together.
  RowResult result_of(std::size_t index, const Fabric& fabric, const JointProgram& joint,
                      const Simulation& together) const {
    const Job& job = jobs_[index];
    RowResult result{.simulation = together,
                     .fields = choice_fields(joint.choices[index]),
                     .title = fmt::format("{}, {}", title_of(job.call), joint.choices[index].algorithm->name),
                     .label = job.name,
                     .start_s = job.start.seconds(),
                     .first_stage = index == 0 ? 0 : joint.stage_ends[index - 1],
                     .end_stage = joint.stage_ends[index]};
    const auto stages = std::span(together.outcome.stages).first(joint.stage_ends[index]).subspan(result.first_stage);
    const StageTime last = std::ranges::max(stages, {}, &StageTime::end_s);
    Outcome& outcome = result.simulation.outcome;
    outcome.time_s = last.end_s - result.start_s;
    // A cause that only the packet engine sees, such as PFC, is known only for the whole scale-out network.
    if (is_flow_bottleneck(fabric, outcome.bottleneck) || !job.call.groups.by_domain().span_domains)
      outcome.bottleneck = stages.size() == 1 ? "" : name_of(fabric, last.critical_path_cause);
    add_bandwidths(job.call, job.repeats, result);
    return result;
  }

  const LibraryParameters& parameters_;
  std::vector<Job> jobs_;
};

std::uint32_t ranks_of_all_jobs(const Point& point) {
  std::uint32_t ranks = 0;
  for (const JobRanks& job : ranks_of_jobs(point)) ranks = std::max(ranks, job.last() + 1);
  return ranks;
}

}  // namespace

WorkloadKind jobs_kind() {
  return {.selects = [](const Point& point) { return point.find("job") != nullptr; },
          .read = make_workload<JobsWorkload>,
          .own_keys = job_keys,
          .shared_keys = call_keys(),
          .ranks_needed = ranks_of_all_jobs,
          .complete_scenario = [](const StoredRow& stored) { stored.add_defaults(is_shared_row_key); }};
}

}  // namespace podsim
