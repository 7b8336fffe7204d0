#include "workloads/training/model.h"

#include <algorithm>

#include "core/arithmetic.h"

namespace podsim::training {
namespace {

double embedding_parameters(const Model& model) { return static_cast<double>(model.vocabulary) * model.hidden; }

/// Counts the parameters of all layers, with `experts` routed experts in each layer that has any.
double layer_parameters(const Model& model, std::uint32_t experts) {
  const double expert = mlp_block(model, model.expert_width, 1).parameters();
  double total = model.hidden;  // the last norm
  for (const Layer& layer : model.layers)
    total += dense_parameters(model, layer, 1) + (layer.has_experts ? experts * expert : 0);
  return total;
}

}  // namespace

double Block::parameters() const {
  double total = last.inputs * last.outputs;
  for (const Weights& weights : first) total += weights.inputs * weights.outputs;
  return total;
}

Block attention_block(const Model& model, std::uint32_t tp) {
  const double hidden = model.hidden;
  const double heads = ceil_div(model.heads, tp);
  const double queries = heads * model.key_size;
  Block block{.last = {heads * model.value_size, hidden}};
  if (!model.latent) {
    const double key_heads = ceil_div(model.key_heads, tp);  // chips beyond the key heads hold copies
    block.first = {{hidden, queries + key_heads * (model.key_size + model.value_size)}};
    return block;
  }
  const double query_rank = model.latent->query_rank;
  const double key_rank = model.latent->key_rank;
  const double rotary = model.latent->rotary_size;
  block.first = {{hidden, query_rank + key_rank + rotary},
                 {query_rank > 0 ? query_rank : hidden, queries},
                 {key_rank, heads * (model.key_size - rotary + model.value_size)}};
  return block;
}

Block mlp_block(const Model& model, double width, std::uint32_t tp) {
  const double hidden = model.hidden;
  return {{{hidden, (model.gated ? 2 : 1) * width / tp}}, {width / tp, hidden}};
}

double dense_width(const Model& model, const Layer& layer) {
  return layer.has_experts ? static_cast<double>(model.shared_experts) * model.expert_width : model.mlp_width;
}

double dense_parameters(const Model& model, const Layer& layer, std::uint32_t tp) {
  double norms = 2.0 * model.hidden + (model.head_norms ? 2.0 * model.key_size : 0);
  if (model.latent) norms += model.latent->query_rank + model.latent->key_rank;
  const double router = layer.has_experts ? static_cast<double>(model.hidden) * model.experts : 0;
  return attention_block(model, tp).parameters() + mlp_block(model, dense_width(model, layer), tp).parameters() +
         norms + router;
}

double parameters(const Model& model) {
  return (model.tied ? 1 : 2) * embedding_parameters(model) + layer_parameters(model, model.experts);
}

double active_parameters(const Model& model) {
  return (model.tied ? 1 : 2) * embedding_parameters(model) + layer_parameters(model, model.active_experts);
}

double context_of(const Layer& layer, std::uint32_t sequence) {
  return layer.window == 0 ? sequence : std::min(sequence, layer.window);
}

double flops_per_token(const Model& model, std::uint32_t sequence) {
  // Looking a token up costs nothing, so only the output's matrix counts.
  double products = embedding_parameters(model) + layer_parameters(model, model.active_experts);
  for (const Layer& layer : model.layers)
    products += context_of(layer, sequence) * model.heads * (model.key_size + model.value_size);
  return 6 * products;
}

}  // namespace podsim::training
