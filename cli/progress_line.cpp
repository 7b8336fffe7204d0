#include "cli/progress_line.h"

#include <cmath>
#include <iostream>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

namespace podsim {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

std::string format_roughly(double seconds) {
  if (seconds < 90) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 90 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(::isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() { clear(); }

void ProgressLine::show(double share_done) {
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
