#include "workloads/jobs/job_ranks.h"

#include "core/error.h"
#include "core/limits.h"

namespace podsim {

std::vector<JobRanks> ranks_of_jobs(const Point& point) {
  const auto list = point.contents<EntryList>("job");
  std::vector<JobRanks> jobs;

  for (const Entry& entry : list->entries) {
    const Point own(entry.settings, point.keys());
    if (!own.has("ranks")) throw InputError("{}: a job needs its number of ranks, such as ranks = 64", entry.origin);
    const std::uint32_t next = jobs.empty() ? 0 : jobs.back().last() + 1;
    const JobRanks job{&entry, own.has("first_rank") ? own.small_count("first_rank") : next, own.small_count("ranks"),
                       own.small_count("rank_stride")};
    if (job.first + std::uint64_t{job.count - 1} * job.stride >= limits::ranks) {
      throw InputError("{}: the job reaches past the limit of {} ranks", entry.origin, format_count(limits::ranks));
    }
    jobs.push_back(job);
  }
  return jobs;
}

}  // namespace podsim
