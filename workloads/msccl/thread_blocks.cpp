#include "workloads/msccl/thread_blocks.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "workloads/msccl/chunk_order.h"
#include "workloads/msccl/runtime.h"

namespace podsim::msccl {
namespace {

const Action* action_named(std::string_view name) { return &*std::ranges::find(actions, name, &Action::name); }

/// Makes steps in the order of time, and then sorts them by rank and block.
class BlockAssigner {
 public:
  BlockAssigner(const SendGraph& graph, bool both_ways)
      : graph_(graph),
        both_ways_(both_ways),
        send_steps_(graph.hops.size()),
        receiving_blocks_(graph.hops.size()),
        blocks_in_channel_(graph.ranks()) {
    std::vector<StepIndex> first_copies(graph.ranks());
    for (std::uint32_t rank = 0; rank < graph.ranks(); ++rank) {
      first_copies[rank] = static_cast<StepIndex>(steps_.size());
      if (copies_share(rank)) add_copies(rank);
    }
    for (const Holding& holding : graph.holdings) states_.push_back({holding.own});
    for (const Hop& hop : graph.hops) {
      const Holding& holding = graph.holdings[hop.from];
      if (!holding.is_copied) continue;
      const auto last_chunk = static_cast<std::uint32_t>(holding.own.offset + hop.count - 1) % graph.share;
      states_[hop.from].awaited = first_copies[holding.rank] + last_chunk / runtime::most_count;
    }
  }

  void add_send(const HopEvent& event) {
    const Hop& hop = graph_.hops[event.hop];
    const std::uint32_t from = graph_.holdings[hop.from].rank;
    const std::uint32_t to = graph_.holdings[hop.to].rank;
    const auto [sending, receiving] = blocks_for(from, to, event.parallel_block, event.paced_by ? 2 : 1);
    blocks_[sending].send_to = to;
    blocks_[receiving].receive_from = from;
    receiving_blocks_[event.hop] = receiving;
    // A new block begins when the full one ends, so that the sends keep their order.
    std::optional<StepIndex>& last_send = last_sends_[{{from, to}, event.parallel_block}];
    if (last_send && steps_[*last_send].block != sending)
      add({.action = action_named("nop"), .block = sending, .awaited = last_send});
    if (event.paced_by) add({.action = action_named("nop"), .block = sending, .awaited = send_steps_[*event.paced_by]});
    HoldingState& state = states_[hop.from];
    last_send = send_steps_[event.hop] =
        add({action_named("s"), sending, state.place, state.place, hop.count, state.awaited});
    // In an all-reduce, the result will overwrite the sum that this step sends.
    if (hop.adds) state.awaited = last_send;
  }

  void add_receive(std::uint32_t index) {
    const Hop& hop = graph_.hops[index];
    const ChunkAddress target = graph_.holdings[hop.to].target;
    HoldingState& state = states_[hop.to];
    state = {target, add({action_named(hop.adds ? "rrc" : "r"), receiving_blocks_[index],
                          hop.adds ? state.place : target, target, hop.count, state.awaited})};
  }

  /// Fills in the algorithm's blocks and steps.
  void finish(ChunkAlgorithm& algorithm) const {
    std::vector<StepIndex> sorted(steps_.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::stable_sort(
        sorted, {}, [&](StepIndex step) { return std::pair(blocks_[steps_[step].block].rank, steps_[step].block); });
    std::vector<StepIndex> new_index(steps_.size());
    for (StepIndex index = 0; index < sorted.size(); ++index) new_index[sorted[index]] = index;
    for (StepIndex index = 0; index < sorted.size(); ++index) {
      ChunkStep step = steps_[sorted[index]];
      if (index == 0 || step.block != steps_[sorted[index - 1]].block) {
        ThreadBlock block = blocks_[step.block];
        if (index > 0 && algorithm.blocks.back().rank == block.rank) block.id = algorithm.blocks.back().id + 1;
        block.first_step = index;
        algorithm.blocks.push_back(block);
      }
      algorithm.blocks.back().end_step = index + 1;
      step.block = static_cast<std::uint32_t>(algorithm.blocks.size() - 1);
      if (step.awaited) step.awaited = new_index[*step.awaited];
      algorithm.steps.push_back(step);
    }
  }

 private:
  using RankPair = std::pair<std::uint32_t, std::uint32_t>;
  using ParallelBlock = std::pair<RankPair, std::uint32_t>;

  /// Where a holding's chunks are by now, and the step that the next to use them must wait for.
  struct HoldingState {
    ChunkAddress place;
    std::optional<StepIndex> awaited;
  };

  /// The latest blocks of two ranks that face each other.
  struct BlockPair {
    std::uint32_t first_block = 0;  // the other one is the next
    std::uint32_t steps = 0;        // of either, at most
  };

  StepIndex add(const ChunkStep& step) {
    steps_.push_back(step);
    return static_cast<StepIndex>(steps_.size() - 1);
  }

  std::uint32_t& blocks_in(std::uint32_t rank, std::uint32_t channel) {
    std::vector<std::uint32_t>& counts = blocks_in_channel_[rank];
    if (counts.size() <= channel) counts.resize(channel + 1);
    return counts[channel];
  }

  std::uint32_t add_block(std::uint32_t rank, std::uint32_t channel) {
    ++blocks_in(rank, channel);
    blocks_.push_back({.rank = rank, .channel = channel});
    return static_cast<std::uint32_t>(blocks_.size() - 1);
  }

  bool copies_share(std::uint32_t rank) const {
    if (graph_.collective == Collective::broadcast) return rank == graph_.holdings.front().rank;
    return graph_.collective == Collective::all_gather || graph_.collective == Collective::all_to_all;
  }

  /// Adds a block that copies the rank's own share from its input to its output.
  void add_copies(std::uint32_t rank) {
    const std::uint32_t block = add_block(rank, 0);
    const std::int64_t target = graph_.collective == Collective::broadcast ? 0 : std::int64_t{rank} * graph_.share;
    const std::int64_t source = graph_.collective == Collective::all_to_all ? target : 0;
    for (std::uint32_t done = 0; done < graph_.share; done += runtime::most_count) {
      add({action_named("cpy"),
           block,
           {Buffer::input, source + done},
           {Buffer::output, target + done},
           std::min(runtime::most_count, graph_.share - done)});
    }
  }

  /// Returns the sender's and the receiver's block for a hop of that many steps. Each keeps one step free for a nop.
  std::pair<std::uint32_t, std::uint32_t> blocks_for(std::uint32_t from, std::uint32_t to, std::uint32_t parallel_block,
                                                     std::uint32_t steps) {
    const bool is_reversed = both_ways_ && to < from;
    const RankPair ranks = is_reversed ? RankPair{to, from} : RankPair{from, to};
    BlockPair& pair = pairs_[{ranks, parallel_block}];
    if (pair.steps == 0 || pair.steps + steps >= runtime::most_steps) {
      std::uint32_t& channel = next_channels_[ranks];
      while (blocks_in(from, channel) == runtime::most_blocks_in_channel ||
             blocks_in(to, channel) == runtime::most_blocks_in_channel)
        ++channel;
      pair = {add_block(ranks.first, channel)};
      add_block(ranks.second, channel++);
    }
    pair.steps += steps;
    if (is_reversed) return {pair.first_block + 1, pair.first_block};
    return {pair.first_block, pair.first_block + 1};
  }

  const SendGraph& graph_;
  bool both_ways_;
  std::vector<ThreadBlock> blocks_;
  std::vector<ChunkStep> steps_;
  std::vector<HoldingState> states_;                           // by holding
  std::vector<StepIndex> send_steps_;                          // by hop
  std::vector<std::uint32_t> receiving_blocks_;                // by hop
  std::vector<std::vector<std::uint32_t>> blocks_in_channel_;  // by rank, then channel
  std::map<RankPair, std::uint32_t> next_channels_;
  std::map<ParallelBlock, BlockPair> pairs_;
  std::map<ParallelBlock, std::optional<StepIndex>> last_sends_;
};

}  // namespace

ChunkAlgorithm assign_blocks(const SendGraph& graph, const std::vector<HopEvent>& events, bool both_ways) {
  ChunkAlgorithm algorithm{.name = "optimal",
                           .goal = static_cast<Goal>(find_name(name_of(graph.collective), goal_names()).value()),
                           .chunks = graph.chunks(),
                           .in_place = graph.collective != Collective::all_to_all,
                           .out_of_place = true};
  for (const std::uint32_t scratch : graph.scratch) {
    algorithm.lengths.push_back({graph.collective == Collective::all_gather ? graph.share : graph.chunks(),
                                 graph.collective == Collective::reduce_scatter ? graph.share : graph.chunks(),
                                 scratch});
  }
  BlockAssigner assigner(graph, both_ways);
  for (const HopEvent& event : events) event.arrives ? assigner.add_receive(event.hop) : assigner.add_send(event);
  assigner.finish(algorithm);
  order_steps(algorithm);
  return algorithm;
}

std::optional<std::string> runtime_limit_passed(const ChunkAlgorithm& algorithm) {
  const auto passed = [](std::uint32_t count, std::string_view what, std::uint32_t limit) {
    return fmt::format("{} {}, past the MSCCL runtime's limit of {}", count, what, limit);
  };
  const std::uint32_t blocks = std::ranges::max(algorithm.blocks, {}, &ThreadBlock::id).id + 1;
  if (blocks > runtime::most_blocks) return passed(blocks, "thread blocks on one rank", runtime::most_blocks);
  const std::uint32_t channels = std::ranges::max(algorithm.blocks, {}, &ThreadBlock::channel).channel + 1;
  if (channels > runtime::most_channels) return passed(channels, "channels", runtime::most_channels);
  for (const ThreadBlock& block : algorithm.blocks) {
    if (block.end_step - block.first_step > runtime::most_steps)
      return passed(block.end_step - block.first_step, "steps in one thread block", runtime::most_steps);
  }
  return std::nullopt;
}

}  // namespace podsim::msccl
