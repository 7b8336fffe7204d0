// What Ctrl-C and SIGTERM do while a command works.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace podsim {

inline constexpr int interrupted_status = 130;

/// While a guard exists, a signal makes `throw_if_interrupted` throw, so that the work ends in good order. If the work
/// has not ended 0.5 s later, the guard's own thread removes unfinished files and ends the process.
class InterruptGuard {
 public:
  /// `advice` is a line to print if the guard has to end the process, or is empty.
  explicit InterruptGuard(std::string advice);
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

 private:
  void watch();

  std::string advice_;
  std::mutex mutex_;
  std::condition_variable work_ends_;
  bool has_ended_ = false;
  std::thread watcher_;
};

/// Throws Interrupted if a guard has received a signal. Any thread may call it.
void throw_if_interrupted();

}  // namespace podsim
