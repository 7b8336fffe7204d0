// The interface for sending bytes between processes. Its MPI implementation is a plugin, so that a plain run neither
// loads nor needs MPI.
#pragma once

#include <optional>
#include <string>
#include <utility>

namespace podsim {

/// Connects this process to all others of a launch, which are numbered by rank from 0. Call it from one thread at a
/// time. Only `finish` waits for another process.
class MessageChannel {
 public:
  virtual ~MessageChannel() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Returns how many of the processes, including this one, share this machine.
  virtual int size_on_this_machine() const = 0;

  /// Queues a message for process `to`. Messages to one process arrive in order, but may need the sender to keep
  /// polling.
  virtual void send(int to, std::string bytes) = 0;

  /// Returns the sender's rank and the bytes of the next message, or nothing if none has arrived.
  virtual std::optional<std::pair<int, std::string>> poll() = 0;

  /// Completes pending sends and closes the channel. Every process must call it.
  virtual void finish() = 0;

  /// Ends every process at once, with the given exit status.
  virtual void abort(int status) = 0;
};

/// The plugin's entry point, which starts MPI and returns a channel that the caller owns. The symbol's name must change
/// whenever MessageChannel does.
using OpenChannel = MessageChannel* (*)();
inline constexpr const char* open_channel_name = "podsim_open_channel_1";

}  // namespace podsim
