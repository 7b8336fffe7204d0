// A collective algorithm as MSCCL describes it. Each rank has thread blocks that run concurrently. A thread block is a
// list of steps that move chunks between the rank's buffers, one peer that it sends to and one that it receives from.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/collective.h"
#include "core/units.h"

namespace podsim::msccl {

/// An index into ChunkAlgorithm::steps.
using StepIndex = std::uint32_t;

/// The collective that an algorithm claims to implement.
enum class Goal : std::uint8_t { all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, reduce, custom };

/// Returns the names of the goals, in the order of the enumerators.
const Names& goal_names();

/// Returns podsim's own collective for `goal`, or nothing if it has none.
std::optional<Collective> collective_of(Goal goal);

/// The three buffers of a rank.
enum class Buffer : std::uint8_t { input, output, scratch };

/// A position in one of a rank's buffers.
struct ChunkAddress {
  Buffer buffer = Buffer::input;
  std::int64_t offset = 0;  // in chunks
};

/// A type of step. The step sums the chunks that it receives and reads, and then writes the sum, sends it, or both.
struct Action {
  std::string_view name;  // the `type` attribute in the XML
  bool receives = false;
  bool reads_source = false;
  bool reads_target = false;
  bool writes = false;  // to the target
  bool sends = false;
};

/// MSCCL's step types. Their names abbreviate send, receive, reduce and copy: "rrcs" is receive-reduce-copy-send.
inline constexpr std::array actions{
    Action{.name = "s", .reads_source = true, .sends = true},
    Action{.name = "r", .receives = true, .writes = true},
    Action{.name = "rcs", .receives = true, .writes = true, .sends = true},
    Action{.name = "rrc", .receives = true, .reads_source = true, .writes = true},
    Action{.name = "rrs", .receives = true, .reads_source = true, .sends = true},
    Action{.name = "rrcs", .receives = true, .reads_source = true, .writes = true, .sends = true},
    Action{.name = "cpy", .reads_source = true, .writes = true},
    Action{.name = "re", .reads_source = true, .reads_target = true, .writes = true},
    Action{.name = "nop"}};

/// One instruction of a thread block.
struct ChunkStep {
  const Action* action = nullptr;  // an element of `actions`
  std::uint32_t block = 0;         // an index into ChunkAlgorithm::blocks
  ChunkAddress source;
  ChunkAddress target;
  std::uint32_t count = 0;           // the number of consecutive chunks that the step moves
  std::optional<StepIndex> awaited;  // a step of the same rank that must finish first
  std::optional<StepIndex> sender;   // the step that sends what this step receives
};

/// A sequence of steps on one rank, from `first_step` up to but excluding `end_step`.
struct ThreadBlock {
  std::uint32_t rank = 0;
  std::uint32_t id = 0;                       // counted from 0 within the rank
  std::optional<std::uint32_t> send_to;       // a rank
  std::optional<std::uint32_t> receive_from;  // a rank
  std::uint32_t channel = 0;                  // tells apart the connections between one pair of ranks
  StepIndex first_step = 0;
  StepIndex end_step = 0;
};

/// The thread blocks and steps of all ranks, with what the file declares about them.
struct ChunkAlgorithm {
  std::string file;
  std::string name;
  Goal goal = Goal::custom;
  std::size_t protocol = 0;                           // an index into protocol_kinds
  std::uint32_t chunks = 0;                           // the number of chunks in the larger of the input and the output
  bool in_place = false;                              // it may run with the input and the output in one buffer
  bool out_of_place = false;                          // it may run with separate input and output buffers
  Bytes least;                                        // the smallest size that it is meant for
  std::optional<Bytes> most;                          // the largest such size, if the file gives one
  std::vector<std::array<std::uint32_t, 3>> lengths;  // by rank, then Buffer: the declared number of chunks
  std::vector<ThreadBlock> blocks;
  std::vector<ChunkStep> steps;
  std::vector<StepIndex> order;  // a topological order of all steps
  std::vector<std::string> warnings;
  std::uint64_t checksum = 0;  // of the file's text

  std::uint32_t ranks() const { return static_cast<std::uint32_t>(lengths.size()); }
  const ThreadBlock& block_of(StepIndex step) const { return blocks[steps[step].block]; }

  /// Returns the steps that `step` waits for, each if there is one: the previous step of its block, the step that it
  /// awaits, and its sender.
  std::array<std::optional<StepIndex>, 3> earlier_than(StepIndex step) const;

  /// Names a step for a message: "rank 3, block 0, step 5 (rrc)".
  std::string describe(StepIndex step) const;
};

}  // namespace podsim::msccl
