// Communication among the processes that a launcher started for one command. Process 0 is the leader: it alone prints,
// writes files and sets the exit status. The others are workers, which do nothing until the leader starts them.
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

/// The messages of the protocol between the leader and its workers.
enum class MessageKind : std::uint8_t {
  heartbeat,

  // From a worker.
  hello,        // carries the worker's command line
  ask,          // requests a point to run
  rows,         // carries a finished point's results
  refused,      // reports bad input, with the error's text
  failed,       // reports a run that could not finish, with the error's text
  interrupted,  // reports that the worker was interrupted
  bye,          // acknowledges `stop`

  // From the leader.
  start,  // carries the study's identity and the worker's first point
  point,  // answers `ask`; empty if no point is left
  stop,   // tells the worker to leave
};

/// A message that has been received.
struct Message {
  int from = 0;  // the sender's rank
  MessageKind kind = MessageKind::heartbeat;
  std::string body;
};

/// This process's end of the protocol, over a MessageChannel. A background thread sends the heartbeats. Any thread may
/// send and poll.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<MessageChannel> channel);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  bool is_leader() const { return channel_->rank() == 0; }
  int size() const { return channel_->size(); }
  int size_on_this_machine() const { return channel_->size_on_this_machine(); }

  /// Sends a worker's command line to the leader. The leader waits for them all, and throws an InputError if one
  /// differs from its own.
  void check_command_lines(const std::string& command_line);

  void send(int to, MessageKind kind, std::string body = "");

  /// Returns the next message, or nothing if none has arrived. Throws Interrupted once the leader has sent `stop`, and
  /// a RunError if a process has stopped sending heartbeats.
  std::optional<Message> poll();

  /// Polls until a message arrives. Returns nothing if `is_over` returns true first.
  std::optional<Message> wait(const std::function<bool()>& is_over = [] { return false; });

  /// Makes a worker wait for the leader's `start` message, whose body `start_message` then returns.
  void await_start();
  const std::string& start_message() const { return start_message_; }

  /// Shuts down together with the other processes. If one has stopped sending heartbeats, all are aborted.
  void leave();

 private:
  /// Takes one message from the channel. Returns false if none has arrived. The mutex must be held.
  bool receive_one();
  void send_heartbeats();
  void stop_heartbeats();

  /// Returns whether this process exchanges heartbeats with `rank`. Workers do so only with the leader.
  bool is_peer(int rank) const { return is_leader() != (rank == 0); }

  std::unique_ptr<MessageChannel> channel_;
  std::string start_message_;
  std::mutex mutex_;
  std::deque<Message> inbox_;

  /// By rank, the heartbeats sent since that process was last heard. Unlike a clock, the count stands still while a job
  /// is suspended.
  std::vector<int> beats_since_heard_;
  std::vector<bool> has_left_;      // by rank: that process has sent `stop` or `bye`
  std::optional<int> silent_rank_;  // a process that has missed too many heartbeats
  bool beating_ = true;
  std::condition_variable beating_ends_;
  std::thread heartbeat_thread_;
};

}  // namespace podsim
