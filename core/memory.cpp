#include "core/memory.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include <sys/resource.h>
#include <unistd.h>

namespace podsim {
namespace {

/// Returns `least`, or the limit of this process's control group or of one above it if that is lower.
std::uint64_t within_control_groups(std::uint64_t least) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    for (const std::filesystem::path& name : std::filesystem::path("." + line.substr(3))) {
      folder /= name;
      // Without a limit the file says "max", which is no number.
      if (std::uint64_t most = 0; std::ifstream(folder / "memory.max") >> most) least = std::min(least, most);
    }
  }
  return least;
}

std::uint64_t find_memory_limit() {
  auto least = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0) least = std::min<std::uint64_t>(least, limit.rlim_cur);
  }
  return within_control_groups(least);
}

}  // namespace

Bytes memory_limit() {
  static const Bytes limit{find_memory_limit()};
  return limit;
}

}  // namespace podsim
