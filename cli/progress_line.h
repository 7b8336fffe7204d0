#pragma once

#include <chrono>
#include <string>

namespace podsim {

/// Progress and warnings on standard error; progress only on a terminal. While one exists, Ctrl-C and SIGTERM end the
/// work in good order, as an Interrupted thrown from `show`. Repeated Ctrl-C ends the process at once.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(double share_done);
  void warn(const std::string& message);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_ + std::chrono::milliseconds(500);
};

}  // namespace podsim
