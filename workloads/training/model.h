// A decoder-only transformer, described by the shapes of its matrices, and the counts of parameters and FLOPs that
// follow from them. Biases and learnt position embeddings are left out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace podsim::training {

/// The properties in which one transformer layer may differ from another.
struct Layer {
  bool has_experts = false;  // its MLP is a mixture of experts
  std::uint32_t window = 0;  // the sliding window of attention, in tokens; 0 for the whole sequence

  bool operator==(const Layer&) const = default;
};

/// The sizes of multi-head latent attention, which projects queries, keys and values through low-rank vectors.
struct Latent {
  std::uint32_t query_rank = 0;   // 0 if queries are projected directly
  std::uint32_t key_rank = 0;     // of the vector that keys and values share
  std::uint32_t rotary_size = 0;  // the part of a key that all heads share
};

/// A transformer's architecture. Sizes and widths count elements.
struct Model {
  std::string name;
  std::uint32_t hidden = 0;  // the size of a token's hidden state
  std::uint32_t vocabulary = 0;
  std::uint32_t heads = 0;       // query heads
  std::uint32_t key_heads = 0;   // key-value heads; fewer than `heads` in grouped-query attention
  std::uint32_t key_size = 0;    // of one head's key or query
  std::uint32_t value_size = 0;  // of one head's value
  std::uint32_t mlp_width = 0;   // the inner width of a dense layer's MLP
  bool gated = true;             // an MLP has three matrices, rather than two
  bool tied = false;             // the output uses the embedding's matrix
  bool head_norms = false;       // queries and keys are normalised in each head
  std::optional<Latent> latent;
  std::uint32_t experts = 0;         // routed experts in a layer that has experts
  std::uint32_t active_experts = 0;  // routed experts that each token visits
  std::uint32_t shared_experts = 0;  // further experts that every token visits
  std::uint32_t expert_width = 0;    // the inner width of one expert's MLP
  std::uint32_t expert_groups = 0;   // equal runs of routed experts, each meant for one domain; 0 without a limit
  std::uint32_t top_domains = 0;     // the most of those groups that a token visits; 0 for no limit
  std::vector<Layer> layers;
  std::vector<std::string> warnings;  // what its file has that is left out or approximated
};

/// Returns the most domains that a token reaches when the experts are spread over `domains`, or 0 for no limit. That is
/// `Model::top_domains`, and more where each group of experts spans several domains.
inline std::uint32_t top_domains_among(const Model& model, std::uint32_t domains) {
  return model.top_domains == 0 ? 0 : model.top_domains * ((domains + model.expert_groups - 1) / model.expert_groups);
}

/// The shape of a weight matrix.
struct Weights {
  double inputs = 0;
  double outputs = 0;
};

/// One chip's part of the matrices of an attention block or an MLP. Tensor parallelism splits the first matrices by
/// their outputs and the last by its inputs, so that only what enters and leaves the block is exchanged.
struct Block {
  std::vector<Weights> first;
  Weights last;

  double parameters() const;
};

/// Returns one chip's part of an attention block, when `tp` chips share it.
Block attention_block(const Model& model, std::uint32_t tp);

/// Returns one chip's part of an MLP of inner width `width`, when `tp` chips share it.
Block mlp_block(const Model& model, double width, std::uint32_t tp);

/// Returns the width of the MLP that every token of the layer passes: the dense MLP or the shared experts. It may be 0.
double dense_width(const Model& model, const Layer& layer);

/// Counts the parameters in one chip's part of a layer, without the routed experts.
double dense_parameters(const Model& model, const Layer& layer, std::uint32_t tp);

/// Counts all parameters of the model.
double parameters(const Model& model);

/// Counts the parameters that one token uses, including the input and output embeddings.
double active_parameters(const Model& model);

/// Returns how many tokens of a sequence one token may attend to in this layer, before the causal mask.
double context_of(const Layer& layer, std::uint32_t sequence);

/// Returns the FLOPs of a token's forward and backward passes, without recomputation, and with nothing taken off for
/// the causal mask.
double flops_per_token(const Model& model, std::uint32_t sequence);

}  // namespace podsim::training
