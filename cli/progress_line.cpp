#include "cli/progress_line.h"

#include <atomic>
#include <cmath>
#include <csignal>
#include <iostream>

#include <unistd.h>

#include "core/error.h"

namespace podsim {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

std::atomic<bool>& signal_received() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

void note_signal(int number) {
  // `timeout` and job managers signal a process and then its group, so it takes a third Ctrl-C to stop at once.
  if (signal_received().exchange(true) && number == SIGINT) std::signal(number, SIG_DFL);
}

void handle_signals(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, handler);
}

std::string format_roughly(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 90 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(::isatty(STDERR_FILENO) != 0) { handle_signals(note_signal); }

ProgressLine::~ProgressLine() {
  clear();
  handle_signals(SIG_DFL);
}

void ProgressLine::show(double share_done) {
  if (signal_received()) throw Interrupted();
  if (!on_terminal_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(200);
  const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  constexpr int width = 30;
  const std::string left =
      share_done > 0 ? fmt::format(", about {} left", format_roughly(elapsed / share_done - elapsed)) : "";
  std::cerr << fmt::format("{}[{:<{}}] {:.0f}%{}", erase_line,
                           std::string(static_cast<std::size_t>(share_done * width), '#'), width,
                           std::floor(100 * share_done), left);
  drawn_ = true;
}

void ProgressLine::clear() {
  if (std::exchange(drawn_, false)) std::cerr << erase_line;
}

}  // namespace podsim
