// The parallel layout of a training step: the degrees of parallelism, the batch, and which layers and ranks each
// pipeline stage has.
//
// Ranks count through the tensor dimension fastest, then context, data and pipeline, so a stage's ranks are
// consecutive. The experts divide the same ranks in their own way: through `expert_tp` fastest, then `ep`.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace podsim::training {

/// Which activations the backward pass computes again instead of storing: none, those of attention, or whole layers.
enum class Recompute : std::uint8_t { none, selective, full };

/// The results within a layer that full recomputation may keep, as bits.
namespace result {
inline constexpr std::uint8_t qkv = 1;       // the projections into queries, keys and values
inline constexpr std::uint8_t context = 2;   // attention's core
inline constexpr std::uint8_t out = 4;       // attention's last projection
inline constexpr std::uint8_t mlp_in = 8;    // the first matrices of an MLP or an expert
inline constexpr std::uint8_t mlp_out = 16;  // the last matrix of an MLP or an expert
}  // namespace result

/// The degrees of parallelism and the batch of a training step.
struct Plan {
  std::uint32_t tp = 1;              // tensor parallelism
  std::uint32_t cp = 1;              // context parallelism
  std::uint32_t dp = 1;              // data parallelism: the number of replicas
  std::uint32_t pp = 1;              // pipeline stages
  std::uint32_t ep = 1;              // expert parallelism
  std::uint32_t virtual_stages = 1;  // model chunks on each pipeline stage
  std::uint32_t zero = 0;            // ZeRO level: 1 shards optimizer state, 2 gradients too, 3 weights too
  std::uint32_t sequence = 1;        // tokens in a sequence
  std::uint32_t micro_batch = 1;     // sequences in a micro-batch
  std::uint64_t micro_batches = 1;   // micro-batches that each replica runs in a step
  bool sequence_parallel = false;    // activations between tensor-parallel blocks are split too
  Recompute recompute = Recompute::none;
  std::uint8_t keep = 0;         // with full recomputation, the bits of `result` that are stored instead
  std::uint32_t expert_tp = 0;   // tensor parallelism inside experts; 0 for the same as `tp`
  std::uint32_t shard_size = 0;  // the consecutive replicas among which ZeRO shards; 0 for all
  bool fp8 = false;              // the layers' matmuls and the experts' dispatch have 8 bits
  std::string_view dispatch;     // the algorithm of dispatch and combine; empty for the library's all-to-all
  bool expert_overlap = false;   // dispatch and combine run beside another micro-batch's computation

  std::uint32_t expert_tensor_ranks() const { return expert_tp == 0 ? tp : expert_tp; }
  std::uint32_t shard_replicas() const { return shard_size == 0 ? dp : shard_size; }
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
  expert_tensor,   // ranks that split the matrices of the same experts
  data,            // ranks that use the same dense weights, and among which ZeRO shards them
  expert_data,     // the same for experts
  replica,         // ranks of different `data` groups that hold the same shard
  expert_replica,  // the same for experts
  next_stage,      // a rank and its counterpart in the next pipeline stage
  previous_stage,  // a rank and its counterpart in the previous pipeline stage
  ends,            // counterparts in the first and the last pipeline stage
};

/// Returns the number of ranks in one group of this kind.
std::uint32_t size_of(Group group, const Plan& plan);

/// Returns how far apart the ranks of one group of this kind are.
std::uint32_t stride_of(Group group, const Plan& plan);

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
