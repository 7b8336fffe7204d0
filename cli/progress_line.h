// The progress bar of a long command, and its handling of Ctrl-C.
#pragma once

#include <chrono>

namespace podsim {

/// Writes warnings to standard error, and a progress bar too if that is a terminal. While a ProgressLine exists, Ctrl-C
/// and SIGTERM make `show` throw Interrupted, so that the work ends in good order. A third Ctrl-C ends the process at
/// once.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// Redraws the bar, at most five times a second. `share_done` is from 0 to 1.
  void show(double share_done);

  /// Erases the bar and prints a warning.

  /// Erases the bar until `show` next draws it.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_ + std::chrono::milliseconds(500);
};

}  // namespace podsim
