// The parallel layout of a training step: the degrees of parallelism, the batch, and which layers and ranks each
// pipeline stage has.
//
// Ranks count through the tensor dimension fastest, then context, data and pipeline, so a stage's ranks are
// consecutive. An expert group is `ep` consecutive replicas.
#pragma once

#include <cstdint>
#include <vector>

namespace podsim::training {

/// Which activations the backward pass computes again instead of storing: none, those of attention, or whole layers.
enum class Recompute : std::uint8_t { none, selective, full };

/// The degrees of parallelism and the batch of a training step.
struct Plan {
  std::uint32_t tp = 1;              // tensor parallelism
  std::uint32_t cp = 1;              // context parallelism
  std::uint32_t dp = 1;              // data parallelism: the number of replicas
  std::uint32_t pp = 1;              // pipeline stages
  std::uint32_t ep = 1;              // expert parallelism; divides dp
  std::uint32_t virtual_stages = 1;  // model chunks on each pipeline stage
  std::uint32_t zero = 0;            // ZeRO level: 1 shards optimizer state, 2 gradients too, 3 weights too
  std::uint32_t sequence = 1;        // tokens in a sequence
  std::uint32_t micro_batch = 1;     // sequences in a micro-batch
  std::uint64_t micro_batches = 1;   // micro-batches that each replica runs in a step
  bool sequence_parallel = false;    // activations between tensor-parallel blocks are split too
  Recompute recompute = Recompute::none;

  std::uint32_t stage_ranks() const { return tp * cp * dp; }
  std::uint64_t global_batch() const { return micro_batches * micro_batch * dp; }

  /// The model is cut into this many chunks, and chunk c runs on stage c mod pp.
  std::uint32_t chunks() const { return pp * virtual_stages; }
};

/// The kinds of group in which ranks communicate.
enum class Group : std::uint8_t {
  tensor,
  context,
  expert,
  data,            // ranks that hold the same dense weights
  expert_data,     // ranks that hold the same experts
  next_stage,      // a rank and its counterpart in the next pipeline stage
  previous_stage,  // a rank and its counterpart in the previous pipeline stage
  ends,            // counterparts in the first and the last pipeline stage
};

/// Returns the number of ranks in one group of this kind.
std::uint32_t size_of(Group group, const Plan& plan);

/// Lists the ranks of all groups of this kind in a pipeline stage, one group after another.
std::vector<std::uint32_t> ranks_of(Group group, const Plan& plan, std::uint32_t stage);

/// Returns the most chunks that a model can be cut into. The embedding and the output may each be a chunk with no
/// layer.
constexpr std::uint64_t most_chunks(std::uint64_t layers) { return layers + 2; }

/// Returns the number of layers in each chunk. The numbers differ by at most one. The last and the first chunk also run
/// the output and the embedding, so they are the first to get fewer layers.
std::vector<std::uint32_t> split_layers(std::uint32_t layers, std::uint32_t chunks);

/// Returns the default number of virtual stages: the one, up to 8, that makes the pipeline shortest if only layers take
/// time.
std::uint32_t default_virtual_stages(std::uint32_t layers, const Plan& plan);

}  // namespace podsim::training
