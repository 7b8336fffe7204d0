// The processes that a launcher started for one command. The first leads: it alone prints, writes files and has an exit
// status. The others are workers, which do nothing unless it starts them.
//
// A launcher need not end a job when one process dies, so leader and workers send each other heartbeats.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "sweep/distributed/message_channel.h"

namespace podsim {

enum class Subject : std::uint8_t {
  beat,

  // From a worker.
  hello,  // its command line
  ask,    // for a point
  rows,
  refused,  // these three with a message
  failed,
  interrupted,
  bye,

  // From the leader.
  start,
  point,  // empty if none is left
  stop,
};

struct Letter {
  int from = 0;
  Subject subject = Subject::beat;
  std::string body;
};

/// Any thread may send and poll.
class Cluster {
 public:
  explicit Cluster(std::unique_ptr<Courier> courier);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  bool leads() const { return courier_->rank() == 0; }
  int size() const { return courier_->size(); }
  int size_on_this_machine() const { return courier_->size_on_this_machine(); }

  /// The leader throws an InputError unless every process has the same command line.
  void greet(const std::string& command_line);

  void send(int to, Subject subject, std::string body = "");

  /// Throws an Interrupted once the leader has said stop, and a RunError if a process has fallen silent.
  std::optional<Letter> poll();

  /// Polls until a letter comes, or `is_over`.
  std::optional<Letter> wait(const std::function<bool()>& is_over = [] { return false; });

  /// Of a worker: waits to be started, and keeps what it was told.
  void await_start();
  const std::string& orders() const { return orders_; }

  /// Waits for the others to leave too. If one has fallen silent, it ends them all.
  void leave();

 private:
  /// Takes one message from the courier, if one has come. The mutex must be held.
  bool collect();
  void beat();
  void stop_beating();
  bool is_peer(int rank) const { return leads() != (rank == 0); }

  std::unique_ptr<Courier> courier_;
  std::string orders_;
  std::mutex mutex_;
  std::deque<Letter> inbox_;
  std::vector<int> beats_since_heard_;  // by rank. Unlike a clock, it stands still while a job is suspended
  std::vector<bool> gone_;              // by rank: it has said stop or bye
  std::optional<int> silent_;
  bool beating_ = true;
  std::condition_variable beating_ends_;
  std::thread heart_;
};

}  // namespace podsim
