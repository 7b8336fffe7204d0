// Reads a log of jobs, with the columns submit_s, ranks or shape, and duration_s.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/ocs/cube_pod.h"

namespace podsim::operation {

inline constexpr std::size_t most_jobs = 1U << 22;

/// The chips that some jobs ask for.
struct SliceRequest {
  std::uint32_t ranks = 0;
  std::optional<SliceShape> shape;  // absent if any shape will do
  std::string origin;               // where it is first written, for messages
};

struct Job {
  double submit_s = 0;
  double duration_s = 0;    // the running time that it needs; infinite if it never ends
  std::size_t request = 0;  // an index into the log's requests
};

struct JobLog {
  std::string name;  // of its file
  std::vector<SliceRequest> requests;
  std::vector<Job> jobs;              // in the order of the file's lines
  std::vector<std::string> warnings;  // about what the file holds besides
};

/// Throws an InputError that starts with `name` and the line. If the submit times are Unix times, they are counted from
/// the earliest.
JobLog parse_job_log(std::string_view text, const std::string& name);

/// Returns the log in the plainest form, which reads back the same.
std::string format_job_log(const JobLog& log);

}  // namespace podsim::operation
