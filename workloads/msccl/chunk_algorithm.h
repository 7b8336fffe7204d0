// A collective algorithm as MSCCL writes it: on each rank, thread blocks that run at once, each a list of steps that
// move chunks between that rank's buffers and one peer in each direction.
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

using StepIndex = std::uint32_t;

enum class Goal : std::uint8_t { all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, reduce, custom };

/// In the order of the enumerators.
const Names& goal_names();

/// Nothing where podsim has no such collective.
std::optional<Collective> collective_of(Goal goal);

enum class Buffer : std::uint8_t { input, output, scratch };

struct ChunkAddress {
  Buffer buffer = Buffer::input;
  std::int64_t offset = 0;
};

/// A step adds up all that it takes in.
struct Action {
  std::string_view name;
  bool receives = false;
  bool reads_source = false;
  bool reads_target = false;
  bool writes = false;
  bool sends = false;
};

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

struct ChunkStep {
  const Action* action = nullptr;
  std::uint32_t block = 0;
  ChunkAddress source;
  ChunkAddress target;
  std::uint32_t count = 0;
  std::optional<StepIndex> awaited;  // on the same rank
  std::optional<StepIndex> sender;   // of what it receives
};

struct ThreadBlock {
  std::uint32_t rank = 0;
  std::uint32_t id = 0;
  std::optional<std::uint32_t> send_to;
  std::optional<std::uint32_t> receive_from;
  std::uint32_t channel = 0;
  StepIndex first_step = 0;
  StepIndex end_step = 0;
};

struct ChunkAlgorithm {
  std::string file;
  std::string name;
  Goal goal = Goal::custom;
  std::size_t protocol = 0;  // among protocol_kinds
  std::uint32_t chunks = 0;  // in the larger of the input and the output
  bool in_place = false;
  bool out_of_place = false;
  Bytes least;  // of the sizes that it is meant for
  std::optional<Bytes> most;
  std::vector<std::array<std::uint32_t, 3>> lengths;  // by rank, of each buffer as declared
  std::vector<ThreadBlock> blocks;
  std::vector<ChunkStep> steps;
  std::vector<StepIndex> order;  // in which they can run
  std::vector<std::string> warnings;
  std::uint64_t checksum = 0;  // of its file

  std::uint32_t ranks() const { return static_cast<std::uint32_t>(lengths.size()); }
  const ThreadBlock& block_of(StepIndex step) const { return blocks[steps[step].block]; }

  /// The step before it in its block, the one that it awaits, and its sender.
  std::array<std::optional<StepIndex>, 3> earlier_than(StepIndex step) const;

  /// "rank 3, block 0, step 5 (rrc)".
  std::string describe(StepIndex step) const;
};

}  // namespace podsim::msccl
