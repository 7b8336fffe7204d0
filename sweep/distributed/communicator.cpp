#include "sweep/distributed/communicator.h"

#include <algorithm>
#include <chrono>
#include <iostream>

#include "core/error.h"
#include "sweep/distributed/launch.h"

namespace podsim {
namespace {

constexpr std::chrono::seconds beat_interval(5);
constexpr int most_missed_beats = 12;

}  // namespace

Cluster::Cluster(std::unique_ptr<Courier> courier)
    : courier_(std::move(courier)), beats_since_heard_(size()), gone_(size()), heart_([this] { beat(); }) {}

Cluster::~Cluster() { stop_beating(); }

void Cluster::beat() {
  std::unique_lock lock(mutex_);
  while (!beating_ends_.wait_for(lock, beat_interval, [this] { return !beating_; })) {
    // Nobody else listens while a fabric is built or a file written, and that must not count against the others.
    while (collect()) continue;
    for (int rank = 0; rank < size(); ++rank) {
      if (!is_peer(rank) || gone_[rank]) continue;
      courier_->send(rank, {static_cast<char>(Subject::beat)});
      if (++beats_since_heard_[rank] > most_missed_beats) silent_ = rank;
    }
  }
}

void Cluster::stop_beating() {
  {
    const std::lock_guard lock(mutex_);
    beating_ = false;
  }
  beating_ends_.notify_all();
  if (heart_.joinable()) heart_.join();
}

void Cluster::send(int to, Subject subject, std::string body) {
  body += static_cast<char>(subject);
  const std::lock_guard lock(mutex_);
  courier_->send(to, std::move(body));
}

bool Cluster::collect() {
  auto message = courier_->poll();
  if (!message) return false;
  Letter letter{message->first, static_cast<Subject>(message->second.back()), std::move(message->second)};
  letter.body.pop_back();
  beats_since_heard_[letter.from] = 0;
  if (letter.subject == Subject::stop || letter.subject == Subject::bye) gone_[letter.from] = true;
  if (letter.subject != Subject::beat && letter.subject != Subject::stop) inbox_.push_back(std::move(letter));
  return true;
}

std::optional<Letter> Cluster::poll() {
  const std::lock_guard lock(mutex_);
  while (inbox_.empty() && collect()) continue;
  if (!inbox_.empty()) {
    Letter letter = std::move(inbox_.front());
    inbox_.pop_front();
    return letter;
  }
  if (gone_[0]) throw Interrupted();
  if (silent_) {
    throw RunError("process {} has not been heard from for {} s", *silent_, most_missed_beats * beat_interval.count());
  }
  return std::nullopt;
}

std::optional<Letter> Cluster::wait(const std::function<bool()>& is_over) {
  // MPI's own waiting spins, which would take a core from the simulation.
  constexpr std::chrono::microseconds longest_pause(1000);
  for (std::chrono::microseconds pause(10); !is_over(); pause = std::min(longest_pause, pause * 5 / 4)) {
    if (auto letter = poll()) return letter;
    std::this_thread::sleep_for(pause);
  }
  return std::nullopt;
}

void Cluster::greet(const std::string& command_line) {
  if (!leads()) {
    send(0, Subject::hello, command_line);
    return;
  }
  for (int heard = 1; heard < size(); ++heard) {
    if (const Letter hello = *wait(); hello.body != command_line) {
      throw InputError("process {} has another command line than process 0, but they share one sweep; {}", hello.from,
                       how_to_run_apart);
    }
  }
}

void Cluster::await_start() { orders_ = wait()->body; }

void Cluster::leave() {
  try {
    for (int rank = 1; leads() && rank < size(); ++rank) send(rank, Subject::stop);
    // A worker gets out of this when it is told to stop.
    for (int staying = size() - 1; staying > 0;) staying -= wait()->subject == Subject::bye ? 1 : 0;
  } catch (const Interrupted&) {
    send(0, Subject::bye);
  } catch (const RunError& error) {
    if (courier_->rank() == 1) std::cerr << "podsim: " << error.what() << '\n';
    stop_beating();
    courier_->abort(1);
  }
  stop_beating();
  courier_->finish();
}

}  // namespace podsim
