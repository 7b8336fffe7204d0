#include "core/files/unfinished_files.h"

#include <cstdlib>
#include <mutex>
#include <set>

namespace podsim {
namespace {

struct UnfinishedFiles {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;
};

UnfinishedFiles& unfinished_files() {
  static UnfinishedFiles files;
  return files;
}

}  // namespace

void mark_unfinished(const std::filesystem::path& path, bool is_unfinished) {
  UnfinishedFiles& files = unfinished_files();
  const std::lock_guard lock(files.mutex);
  if (is_unfinished) {
    files.paths.insert(path);
  } else {
    files.paths.erase(path);
  }
}

void exit_without_unfinished_files(int status) {
  UnfinishedFiles& files = unfinished_files();
  const std::lock_guard lock(files.mutex);
  std::error_code ignored;
  for (const std::filesystem::path& path : files.paths) std::filesystem::remove(path, ignored);
  std::_Exit(status);
}

}  // namespace podsim
