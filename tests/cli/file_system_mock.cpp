// A library for LD_PRELOAD that stands for a cluster's file system. `flock` fails with the errno in MOCK_FLOCK_ERRNO,
// and syncs and removals are logged to standard error.
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include <sys/stat.h>

// <fcntl.h> has a struct named flock, so its AT_FDCWD is repeated here.
constexpr int working_folder = -100;

extern "C" {

int unlinkat(int folder, const char* path, int flags);

int flock(int /*descriptor*/, int /*operation*/) {
  const char* number = std::getenv("MOCK_FLOCK_ERRNO");
  if (number == nullptr) return 0;
  errno = static_cast<int>(std::strtol(number, nullptr, 10));
  return -1;
}

int fsync(int descriptor) {
  struct stat status{};
  const bool is_folder = fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode);
  std::fputs(is_folder ? "mock: sync folder\n" : "mock: sync file\n", stderr);
  if (!is_folder || std::getenv("MOCK_FOLDER_FAILS") == nullptr) return 0;
  errno = EIO;
  return -1;
}

int unlink(const char* path) {
  std::fputs("mock: remove ", stderr);
  std::fputs(path, stderr);
  std::fputs("\n", stderr);
  return unlinkat(working_folder, path, 0);
}
}
