#include "workloads/msccl/chunk_order.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/error.h"

namespace podsim::msccl {
namespace {

/// The steps at the two ends of one channel from one rank to another, in order.
struct Connection {
  std::vector<StepIndex> sends;
  std::vector<StepIndex> receives;
};

/// Appends `step` to one end of a connection. All steps at an end must belong to one thread block.
void add_end(const ChunkAlgorithm& algorithm, StepIndex step, std::vector<StepIndex>& end) {
  if (!end.empty() && algorithm.steps[end.back()].block != algorithm.steps[step].block) {
    throw InputError("{} uses the same peer and channel as block {}; each block needs a connection of its own",
                     algorithm.describe(step), algorithm.block_of(end.back()).id);
  }
  end.push_back(step);
}

void match(ChunkAlgorithm& algorithm, const Connection& connection) {
  const std::size_t pairs = std::min(connection.sends.size(), connection.receives.size());
  if (connection.sends.size() != connection.receives.size()) {
    const bool sends = connection.sends.size() > pairs;
    const StepIndex step = (sends ? connection.sends : connection.receives)[pairs];
    const ThreadBlock& block = algorithm.block_of(step);
    throw InputError("{} {} rank {} on channel {}, which has no {} left to match it", algorithm.describe(step),
                     sends ? "sends to" : "receives from", sends ? *block.send_to : *block.receive_from, block.channel,
                     sends ? "receive" : "send");
  }
  for (std::size_t index = 0; index < pairs; ++index) {
    ChunkStep& receive = algorithm.steps[connection.receives[index]];
    receive.sender = connection.sends[index];
    if (const std::uint32_t sent = algorithm.steps[*receive.sender].count; sent != receive.count) {
      throw InputError("{} has cnt {}, but its sender, {}, has cnt {}", algorithm.describe(connection.receives[index]),
                       receive.count, algorithm.describe(*receive.sender), sent);
    }
  }
}

void match_sends(ChunkAlgorithm& algorithm) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, Connection> connections;
  for (StepIndex step = 0; step < algorithm.steps.size(); ++step) {
    const ThreadBlock& block = algorithm.block_of(step);
    const Action& action = *algorithm.steps[step].action;
    if ((action.sends && !block.send_to) || (action.receives && !block.receive_from)) {
      throw InputError("{} needs a peer, but its block's {} is -1", algorithm.describe(step),
                       action.sends && !block.send_to ? "send" : "recv");
    }
    if (action.sends) add_end(algorithm, step, connections[{block.rank, *block.send_to, block.channel}].sends);
    if (action.receives)
      add_end(algorithm, step, connections[{*block.receive_from, block.rank, block.channel}].receives);
  }
  for (const auto& entry : connections) match(algorithm, entry.second);
}

/// Each step of the cycle waits for the next, and the last for the first.
[[noreturn]] void refuse_deadlock(const ChunkAlgorithm& algorithm, std::span<const StepIndex> cycle) {
  constexpr std::size_t most_named = 4;
  std::string text = algorithm.describe(cycle.front());
  for (std::size_t index = 1; index <= std::min(cycle.size(), most_named); ++index)
    text +=
        fmt::format("{} waits for {}", index == 1 ? "" : ", which", algorithm.describe(cycle[index % cycle.size()]));
  if (cycle.size() > most_named) text += fmt::format(", and so on round {} steps", format_count(cycle.size()));
  throw InputError("the ranks deadlock: {}", text);
}

}  // namespace

void order_steps(ChunkAlgorithm& algorithm) {
  match_sends(algorithm);
  enum class State : std::uint8_t { unseen, open, ordered };
  std::vector<State> states(algorithm.steps.size());
  std::vector<StepIndex> path;
  for (StepIndex root = 0; root < states.size(); ++root) {
    if (states[root] == State::unseen) path.push_back(root);
    while (!path.empty()) {
      states[path.back()] = State::open;
      const auto earlier = algorithm.earlier_than(path.back());
      const auto* next =
          std::ranges::find_if(earlier, [&](const auto& step) { return step && states[*step] != State::ordered; });
      if (next == earlier.end()) {
        states[path.back()] = State::ordered;
        algorithm.order.push_back(path.back());
        path.pop_back();
      } else if (states[**next] == State::open) {
        refuse_deadlock(algorithm, {std::ranges::find(path, **next), path.end()});
      } else {
        path.push_back(**next);
      }
    }
  }
}

}  // namespace podsim::msccl
