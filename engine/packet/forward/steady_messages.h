// Skipping within messages: the test of whether every sender's rate is steady, and how far those rates can be extended.
//
// Three samples bound two intervals. The difference between a sender's rates in the two is its noise, and the
// difference between the sums over all senders is the drift. Any drift to speak of rules out a skip. Noise only
// shortens it, so that the next skip starts from fresh rates and the errors average out.
#pragma once

#include <array>
#include <span>

#include "engine/packet/forward/skip.h"
#include "engine/packet/host/progress.h"

namespace podsim {

/// Every sender's progress at one time.
struct MessageSample {
  Picoseconds time = 0;
  std::span<const MessageProgress> senders;
};

/// Whether no message began or ended between two samples.
bool same_messages(std::span<const MessageProgress> before, std::span<const MessageProgress> after);

/// Plans a skip from the last of three samples of the same messages, which have been under way for `age`, skips
/// included. The skip is at most `longest`, and ends before any message does.
Skip plan_message_skip(const std::array<MessageSample, 3>& samples, Picoseconds age, Picoseconds longest);

}  // namespace podsim
