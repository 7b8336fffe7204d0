// The progress bar of a long command.
#pragma once

#include <chrono>

namespace podsim {

/// Draws a progress bar on standard error, if that is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// Redraws the bar, at most five times a second. `share_done` is from 0 to 1.
  void show(double share_done);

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
