#include "cli/interrupt_guard.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <utility>

#include <unistd.h>

#include "core/error.h"
#include "core/files/unfinished_files.h"

namespace podsim {
namespace {

constexpr std::chrono::milliseconds signal_poll_interval(50);
constexpr std::chrono::milliseconds grace_period(500);

std::atomic<bool>& signal_received() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

void handle_signals(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, handler);
}

}  // namespace

InterruptGuard::InterruptGuard(std::string advice) : advice_(std::move(advice)), watcher_([this] { watch(); }) {
  handle_signals([](int) { signal_received() = true; });
}

InterruptGuard::~InterruptGuard() {
  handle_signals(SIG_DFL);
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
  }
  work_ends_.notify_all();
  watcher_.join();
}

void InterruptGuard::watch() {
  std::unique_lock lock(mutex_);
  const auto has_ended = [this] { return has_ended_; };
  while (!signal_received()) {
    if (work_ends_.wait_for(lock, signal_poll_interval, has_ended)) return;
  }
  if (work_ends_.wait_for(lock, grace_period, has_ended)) return;
  // If standard error is a full pipe, the alarm ends the process.
  ::alarm(1);
  const std::string message =
      fmt::format("{}{}podsim: interrupted\n", ::isatty(STDERR_FILENO) != 0 ? "\n" : "", advice_);
  std::fputs(message.c_str(), stderr);
  exit_without_unfinished_files(interrupted_status);
}

void throw_if_interrupted() {
  if (signal_received()) throw Interrupted();
}

}  // namespace podsim
