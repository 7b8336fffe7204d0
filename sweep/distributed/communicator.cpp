#include "sweep/distributed/communicator.h"

#include <algorithm>
#include <chrono>
#include <iostream>

#include "core/error.h"
#include "sweep/distributed/launch.h"

namespace podsim {
namespace {

constexpr std::chrono::seconds heartbeat_interval(5);
constexpr int most_missed_beats = 12;

}  // namespace

Communicator::Communicator(std::unique_ptr<MessageChannel> channel)
    : channel_(std::move(channel)),
      beats_since_heard_(size()),
      has_left_(size()),
      heartbeat_thread_([this] { send_heartbeats(); }) {}

Communicator::~Communicator() { stop_heartbeats(); }

void Communicator::send_heartbeats() {
  std::unique_lock lock(mutex_);
  while (!beating_ends_.wait_for(lock, heartbeat_interval, [this] { return !beating_; })) {
    // No other thread polls while a fabric is built or a file written, and unread heartbeats must not count as missed.
    while (receive_one()) continue;
    for (int rank = 0; rank < size(); ++rank) {
      if (!is_peer(rank) || has_left_[rank]) continue;
      channel_->send(rank, {static_cast<char>(MessageKind::heartbeat)});
      if (++beats_since_heard_[rank] > most_missed_beats) silent_rank_ = rank;
    }
  }
}

void Communicator::stop_heartbeats() {
  {
    const std::lock_guard lock(mutex_);
    beating_ = false;
  }
  beating_ends_.notify_all();
  if (heartbeat_thread_.joinable()) heartbeat_thread_.join();
}

void Communicator::send(int to, MessageKind kind, std::string body) {
  body += static_cast<char>(kind);
  const std::lock_guard lock(mutex_);
  channel_->send(to, std::move(body));
}

bool Communicator::receive_one() {
  auto arrived = channel_->poll();
  if (!arrived) return false;
  Message message{arrived->first, static_cast<MessageKind>(arrived->second.back()), std::move(arrived->second)};
  message.body.pop_back();
  beats_since_heard_[message.from] = 0;
  if (message.kind == MessageKind::stop || message.kind == MessageKind::bye) has_left_[message.from] = true;
  if (message.kind != MessageKind::heartbeat && message.kind != MessageKind::stop) inbox_.push_back(std::move(message));
  return true;
}

std::optional<Message> Communicator::poll() {
  const std::lock_guard lock(mutex_);
  while (inbox_.empty() && receive_one()) continue;
  if (!inbox_.empty()) {
    Message message = std::move(inbox_.front());
    inbox_.pop_front();
    return message;
  }
  if (has_left_[0]) throw Interrupted();
  if (silent_rank_) {
    throw RunError("process {} has not been heard from for {} s", *silent_rank_,
                   most_missed_beats * heartbeat_interval.count());
  }
  return std::nullopt;
}

std::optional<Message> Communicator::wait(const std::function<bool()>& is_over) {
  // MPI's own waiting spins, which would take a core from the simulation.
  constexpr std::chrono::microseconds longest_pause(1000);
  for (std::chrono::microseconds pause(10); !is_over(); pause = std::min(longest_pause, pause * 5 / 4)) {
    if (auto message = poll()) return message;
    std::this_thread::sleep_for(pause);
  }
  return std::nullopt;
}

void Communicator::check_command_lines(const std::string& command_line) {
  if (!is_leader()) {
    send(0, MessageKind::hello, command_line);
    return;
  }
  for (int heard = 1; heard < size(); ++heard) {
    if (const Message hello = *wait(); hello.body != command_line) {
      throw InputError("process {} has another command line than process 0, but they share one sweep; {}", hello.from,
                       how_to_run_apart);
    }
  }
}

void Communicator::await_start() { start_message_ = wait()->body; }

void Communicator::leave() {
  try {
    for (int rank = 1; is_leader() && rank < size(); ++rank) send(rank, MessageKind::stop);
    // The leader waits for every `bye`. A worker leaves the loop through the Interrupted that `stop` causes.
    for (int staying = size() - 1; staying > 0;) staying -= wait()->kind == MessageKind::bye ? 1 : 0;
  } catch (const Interrupted&) {
    send(0, MessageKind::bye);
  } catch (const RunError& error) {
    if (channel_->rank() == 1) std::cerr << "podsim: " << error.what() << '\n';
    stop_heartbeats();
    channel_->abort(1);
  }
  stop_heartbeats();
  channel_->finish();
}

}  // namespace podsim
