// A decoder-only transformer, as the shapes of its matrices. Biases and learnt positions are left out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace podsim::training {

struct Layer {
  bool has_experts = false;
  std::uint32_t window = 0;  // the most tokens that one attends to; 0 for all

  bool operator==(const Layer&) const = default;
};

/// Attention whose queries, keys and values pass through narrow vectors.
struct Latent {
  std::uint32_t query_rank = 0;  // 0 if the queries do not
  std::uint32_t key_rank = 0;
  std::uint32_t rotary_size = 0;  // the part of a key that all heads share
};

struct Model {
  std::string name;
  std::uint32_t hidden = 0;
  std::uint32_t vocabulary = 0;
  std::uint32_t heads = 0;
  std::uint32_t key_heads = 0;
  std::uint32_t key_size = 0;  // of one head, as is the next
  std::uint32_t value_size = 0;
  std::uint32_t mlp_width = 0;
  bool gated = true;  // an MLP has three matrices, rather than two
  bool tied = false;  // the output uses the embedding's matrix
  bool head_norms = false;
  std::optional<Latent> latent;
  std::uint32_t experts = 0;
  std::uint32_t active_experts = 0;  // for each token
  std::uint32_t shared_experts = 0;
  std::uint32_t expert_width = 0;
  std::vector<Layer> layers;
};

struct Weights {
  double inputs = 0;
  double outputs = 0;
};

/// One chip's part of an attention or an MLP. Tensor parallelism splits the first matrices by their outputs and the
/// last by its inputs, so that only what enters and leaves the block is exchanged.
struct Block {
  std::vector<Weights> first;
  Weights last;

  double parameters() const;
};

Block attention_block(const Model& model, std::uint32_t tp);
Block mlp_block(const Model& model, double width, std::uint32_t tp);

/// The width of the MLP that every token of the layer passes, which may be 0.
double dense_width(const Model& model, const Layer& layer);

/// Of one chip's part of a layer, without its routed experts.
double dense_parameters(const Model& model, const Layer& layer, std::uint32_t tp);

double parameters(const Model& model);

/// Those that one token passes, with both embeddings.
double active_parameters(const Model& model);

/// The tokens that one may attend to, before the causal mask.
double context_of(const Layer& layer, std::uint32_t sequence);

/// Forward and backward, without recomputation, and with nothing taken off for the causal mask.
double flops_per_token(const Model& model, std::uint32_t sequence);

}  // namespace podsim::training
