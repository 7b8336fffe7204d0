#include "workloads/msccl/send_order.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <ranges>
#include <tuple>

namespace podsim::msccl {
namespace {

template <typename Value>
using LeastFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

/// A message is due this many messages earlier for each hop that follows: one for the hop, and one for its queue.
constexpr double lead_per_hop = 2;

class SendScheduler {
 public:
  SendScheduler(const SendGraph& graph, const PaceBetween& pace_between, std::optional<double> window)
      : graph_(graph), window_(window), inputs_(2 * graph.holdings.size()), arrived_(graph.ranks()) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> by_ranks;
    for (std::uint32_t index = 0; index < graph.hops.size(); ++index) {
      const Hop& hop = graph.hops[index];
      const std::pair ranks{graph.holdings[hop.from].rank, graph.holdings[hop.to].rank};
      const auto [found, is_new] = by_ranks.try_emplace(ranks, static_cast<std::uint32_t>(queues_.size()));
      if (is_new) queues_.emplace_back(pace_between(ranks.first, ranks.second));
      queue_of_.push_back(found->second);
      inputs_[hop.input].takers.push_back(index);
      ++inputs_[hop.output].missing;
    }
    for (const Hop& hop : std::views::reverse(graph.hops)) {
      inputs_[hop.input].hops_left = std::max(inputs_[hop.input].hops_left, inputs_[hop.output].hops_left + 1);
    }
  }

  std::vector<HopEvent> run() {
    for (const Input& input : inputs_) {
      if (input.missing == 0) release(input);
    }
    while (!agenda_.empty()) {
      const Due due = agenda_.top();
      agenda_.pop();
      now_ = due.time;
      if (due.what == What::block_free) {
        send_next(due.index, due.parallel_block);
        continue;
      }
      const Hop& hop = graph_.hops[due.index];
      events_.push_back({due.index, true});
      if (window_) arrived_[graph_.holdings[hop.from].rank].push(due);
      if (Input& input = inputs_[hop.output]; --input.missing == 0) release(input);
    }
    return std::move(events_);
  }

 private:
  enum class What : std::uint8_t { arrival, block_free };

  struct Due {
    double time;
    What what;
    std::uint32_t index;  // of the hop that arrives, or of the free block's connection
    std::uint32_t parallel_block = 0;

    auto operator<=>(const Due&) const = default;
  };

  /// One value of Hop::input.
  struct Input {
    std::vector<std::uint32_t> takers;  // the hops that wait for it
    std::uint32_t missing = 0;          // the hops that it waits for
    std::uint32_t hops_left = 0;        // on the longest way from here
  };

  /// The hops that are ready on one connection, by when they are due.
  struct SendQueue {
    explicit SendQueue(ConnectionPace of_blocks) : pace(of_blocks), idle_blocks(pace.parallel_blocks) {
      std::iota(idle_blocks.rbegin(), idle_blocks.rend(), 0);
    }

    ConnectionPace pace;
    std::vector<std::uint32_t> idle_blocks;
    LeastFirst<std::pair<double, std::uint32_t>> ready;
  };

  void release(const Input& input) {
    for (const std::uint32_t index : input.takers) {
      const Hop& hop = graph_.hops[index];
      SendQueue& queue = queues_[queue_of_[index]];
      queue.ready.emplace(hop.progress * graph_.most_messages - lead_per_hop * inputs_[hop.output].hops_left, index);
      if (queue.idle_blocks.empty()) continue;
      agenda_.push({now_, What::block_free, queue_of_[index], queue.idle_blocks.back()});
      queue.idle_blocks.pop_back();
    }
  }

  /// Takes the sender's oldest arrival from another connection, if that is at least a window ago.
  std::optional<std::uint32_t> take_pacing_hop(std::uint32_t hop) {
    std::queue<Due>& arrived = arrived_[graph_.holdings[graph_.hops[hop].from].rank];
    while (window_ && !arrived.empty() && arrived.front().time <= now_ - *window_) {
      const std::uint32_t earlier = arrived.front().index;
      arrived.pop();
      if (queue_of_[earlier] != queue_of_[hop]) return earlier;
    }
    return std::nullopt;
  }

  void send_next(std::uint32_t connection, std::uint32_t parallel_block) {
    SendQueue& queue = queues_[connection];
    if (queue.ready.empty()) {
      queue.idle_blocks.push_back(parallel_block);
      return;
    }
    const std::uint32_t index = queue.ready.top().second;
    queue.ready.pop();
    events_.push_back({index, false, parallel_block, take_pacing_hop(index)});
    const double sent = now_ + graph_.hops[index].count * queue.pace.per_chunk;
    agenda_.push({sent, What::block_free, connection, parallel_block});
    agenda_.push({sent + queue.pace.latency, What::arrival, index});
  }

  const SendGraph& graph_;
  std::optional<double> window_;
  std::vector<Input> inputs_;
  std::vector<SendQueue> queues_;
  std::vector<std::uint32_t> queue_of_;  // by hop
  LeastFirst<Due> agenda_;
  std::vector<std::queue<Due>> arrived_;  // by sender: the arrivals that no send waits for yet
  double now_ = 0;
  std::vector<HopEvent> events_;
};

}  // namespace

std::vector<HopEvent> order_sends(const SendGraph& graph, const PaceBetween& pace_between,
                                  std::optional<double> window) {
  return SendScheduler(graph, pace_between, window).run();
}

}  // namespace podsim::msccl
