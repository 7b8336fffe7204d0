// Messages between processes. Its MPI implementation is a plugin, so that a plain run neither loads nor needs MPI.
#pragma once

#include <optional>
#include <string>
#include <utility>

namespace podsim {

/// Call it from one thread at a time. Nothing but `finish` waits for another process.
class MessageChannel {
 public:
  virtual ~MessageChannel() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual int size_on_this_machine() const = 0;

  /// Messages to one process arrive in order. They move while their sender polls.
  virtual void send(int to, std::string bytes) = 0;

  /// The next message that has arrived, after its sender's rank.
  virtual std::optional<std::pair<int, std::string>> poll() = 0;

  /// Every process must call it.
  virtual void finish() = 0;

  /// Ends every process.
  virtual void abort(int status) = 0;
};

/// The plugin's one function, which starts MPI. Its name must change whenever MessageChannel does.
using OpenChannel = MessageChannel* (*)();
inline constexpr const char* open_channel_name = "podsim_open_channel_1";

}  // namespace podsim
