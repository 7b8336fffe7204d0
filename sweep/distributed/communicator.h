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

enum class MessageKind : std::uint8_t {
  heartbeat,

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

struct Message {
  int from = 0;
  MessageKind kind = MessageKind::heartbeat;
  std::string body;
};

/// Any thread may send and poll.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<MessageChannel> channel);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  bool leads() const { return channel_->rank() == 0; }
  int size() const { return channel_->size(); }
  int size_on_this_machine() const { return channel_->size_on_this_machine(); }

  /// The leader throws an InputError unless every process has the same command line.
  void greet(const std::string& command_line);

  void send(int to, MessageKind kind, std::string body = "");

  /// Throws an Interrupted once the leader has said stop, and a RunError if a process has fallen silent.
  std::optional<Message> poll();

  /// Polls until a message comes, or `is_over`.
  std::optional<Message> wait(const std::function<bool()>& is_over = [] { return false; });

  /// Of a worker: waits to be started, and keeps what it was told.
  void await_start();
  const std::string& orders() const { return orders_; }

  /// Waits for the others to leave too. If one has fallen silent, it ends them all.
  void leave();

 private:
  /// Takes one message from the channel, if one has come. The mutex must be held.
  bool receive_one();
  void send_heartbeats();
  void stop_heartbeats();
  bool is_peer(int rank) const { return leads() != (rank == 0); }

  std::unique_ptr<MessageChannel> channel_;
  std::string orders_;
  std::mutex mutex_;
  std::deque<Message> inbox_;
  std::vector<int> beats_since_heard_;  // by rank. Unlike a clock, it stands still while a job is suspended
  std::vector<bool> has_left_;          // by rank: it has said stop or bye
  std::optional<int> silent_rank_;
  bool beating_ = true;
  std::condition_variable beating_ends_;
  std::thread heartbeat_thread_;
};

}  // namespace podsim
