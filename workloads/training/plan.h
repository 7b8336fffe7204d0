// How a step is laid out: the degrees of parallelism, the batch, and which layers and ranks each stage has.
//
// Ranks count through the tensor dimension fastest, then context, data and pipeline, so a stage's ranks are
// consecutive. An expert group is `ep` consecutive replicas.
#pragma once

#include <cstdint>
#include <vector>

namespace podsim::training {

enum class Recompute : std::uint8_t { none, selective, full };

struct Plan {
  std::uint32_t tp = 1;
  std::uint32_t cp = 1;
  std::uint32_t dp = 1;
  std::uint32_t pp = 1;
  std::uint32_t ep = 1;  // divides dp
  std::uint32_t virtual_stages = 1;
  std::uint32_t zero = 0;
  std::uint32_t sequence = 1;       // tokens
  std::uint32_t micro_batch = 1;    // sequences
  std::uint64_t micro_batches = 1;  // that each replica runs in a step
  bool sequence_parallel = false;
  Recompute recompute = Recompute::none;

  std::uint32_t stage_ranks() const { return tp * cp * dp; }
  std::uint64_t global_batch() const { return micro_batches * micro_batch * dp; }

  /// The model is cut into this many chunks, and chunk c runs on stage c mod pp.
  std::uint32_t chunks() const { return pp * virtual_stages; }
};

/// Ranks that exchange something.
enum class Group : std::uint8_t {
  tensor,
  context,
  expert,
  data,          // those that hold the same dense weights
  expert_data,   // those that hold the same experts
  next_stage,    // a rank and its like in the next stage
  stage_before,  // the same, in the stage before
  ends,          // the same, of the first and the last stage
};

std::uint32_t size_of(Group group, const Plan& plan);

/// The ranks of all of a stage's groups of that kind, one group after another.
std::vector<std::uint32_t> ranks_of(Group group, const Plan& plan, std::uint32_t stage);

/// The embedding and the output may each be a chunk with no layer.
constexpr std::uint64_t most_chunks(std::uint64_t layers) { return layers + 2; }

/// By chunk. They differ by at most one, and the last and the first, which have more to do, are the first to go short.
std::vector<std::uint32_t> split_layers(std::uint32_t layers, std::uint32_t chunks);

/// The count, up to 8, that makes the pipeline shortest if only layers take time.
std::uint32_t usual_virtual_stages(std::uint32_t layers, const Plan& plan);

}  // namespace podsim::training
