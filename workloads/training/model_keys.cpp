#include "workloads/training/model_keys.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/units.h"

namespace podsim::training {
namespace {

using nlohmann::json;

constexpr std::uint32_t most_layers = 4096;

/// A key that starts so shows that a model has this.
struct Telltale {
  std::string_view prefix;
  std::string_view what;
};

constexpr std::array unmodelled_layers{Telltale{"mamba", "state-space layers"},
                                       Telltale{"ssm_", "state-space layers"},
                                       Telltale{"state_size", "state-space layers"},
                                       Telltale{"hybrid_override_pattern", "state-space layers"},
                                       Telltale{"linear_attn", "linear attention"},
                                       Telltale{"linear_num_", "linear attention"},
                                       Telltale{"full_attention_interval", "linear attention"},
                                       Telltale{"layer_group_size", "linear attention"},
                                       Telltale{"lru_width", "recurrent layers"},
                                       Telltale{"conv_L_cache", "convolution layers"},
                                       Telltale{"block_configs", "layers of differing shapes"},
                                       Telltale{"is_encoder_decoder", "an encoder and cross-attention"},
                                       Telltale{"cross_attention_layers", "cross-attention"}};

constexpr std::array approximations{
    Telltale{"index_topk", "sparse attention, which is counted as full attention"},
    Telltale{"hidden_size_per_layer_input", "embeddings for each layer, which are left out"},
    Telltale{"num_kv_shared_layers", "layers that share keys and values, which are counted as having their own"},
    Telltale{"global_head_dim", "other heads in its full-attention layers, which are counted like the rest"},
    Telltale{"swa_num_", "other heads in its sliding layers, which are counted like the rest"},
    Telltale{"zero_expert_num", "experts that compute nothing, which are left out"},
    Telltale{"moe_latent_size", "experts in a latent space, which are counted at the hidden size"}};

bool is_set(const json& value) { return !value.empty() && value != false && value != 0; }

/// Returns the file's first key that starts with `prefix` and is not null, false, 0 or empty, or else "".
std::string key_starting(const ModelConfig& config, std::string_view prefix) {
  for (const auto& entry : config.keys().items()) {
    if (entry.key().starts_with(prefix) && is_set(entry.value())) return printable(entry.key());
  }
  return "";
}

void refuse_unmodelled_layers(ModelConfig& config) {
  const Names attention{"full_attention", "sliding_attention", "chunked_attention", "attention",
                        "deepseek_sparse_attention"};
  const auto types = config.list({"layer_types", "layers_block_type"});
  for (const json& type : types.value_or(json::array())) {
    if (!type.is_string() || !find_name(type.get<std::string>(), attention))
      throw InputError("its layer types include {}; only full, sliding and chunked attention are modelled",
                       shown(type));
  }
  for (const json& type : config.list({"attn_type_list"}).value_or(json::array())) {
    if (type == 0) throw InputError("attn_type_list shows linear attention, which podsim does not model");
  }
  if (config.keys().value("architectures", json()).dump().find("ForMaskedLM") != std::string::npos)
    throw InputError("architectures shows an encoder, whose attention has no mask; only decoders are modelled");
  if (types && !types->empty()) return;  // which say that no other keys are in use
  for (const Telltale& sign : unmodelled_layers) {
    if (const std::string key = key_starting(config, sign.prefix); !key.empty())
      throw InputError("{} shows {}, which podsim does not model", key, sign.what);
  }
  const std::string type = lower_case(shown(config.keys().value("model_type", json())));
  for (const std::string_view recurrent : {"mamba", "rwkv", "xlstm"}) {
    if (type.find(recurrent) != std::string::npos)
      throw InputError("unknown model_type {}, which has state-space or recurrent layers; those are not modelled",
                       type);
  }
}

/// Returns a list with an entry for each layer, or an empty one. Entries for extra prediction layers may follow.
json list_by_layer(ModelConfig& config, std::string_view key, const Model& model) {
  json list = config.list({key}).value_or(json::array());
  if (!list.empty() && (list.size() < model.layers.size() ||
                        list.size() > model.layers.size() + config.count_or({"num_nextn_predict_layers"}, 0)))
    throw InputError("{} has {} entries, but there are {} layers", key, list.size(), model.layers.size());
  return list;
}

void read_heads(ModelConfig& config, Model& model) {
  model.heads = config.count({"num_attention_heads", "n_head", "n_heads", "num_heads"});
  if (const std::uint32_t key_rank = config.count_or({"kv_lora_rank"}, 0);
      key_rank > 0 && config.flag_or({"use_mla"}, true)) {
    model.latent = {config.count_or({"q_lora_rank"}, 0), key_rank, config.count({"qk_rope_head_dim"})};
    model.key_heads = model.heads;
    model.key_size = config.count({"qk_nope_head_dim"}) + model.latent->rotary_size;
    model.value_size = config.count_or({"v_head_dim"}, model.key_size - model.latent->rotary_size);
    return;
  }
  const bool has_one_key_head =
      config.flag_or({"multi_query"}, false) && !config.flag_or({"new_decoder_architecture"}, false);
  model.key_heads = has_one_key_head
                        ? 1
                        : config.count_or({"num_key_value_heads", "num_kv_heads", "n_kv_heads", "n_head_kv",
                                           "multi_query_group_num", "num_attention_groups", "num_query_groups"},
                                          model.heads, model.heads);
  const Names head_size{"head_dim", "kv_channels", "attention_head_dim"};
  if (config.find(head_size) == nullptr && config.states({"n_head"}) && model.hidden % model.heads != 0)
    throw InputError("n_head is {}, which does not divide n_embd, {}", model.heads, model.hidden);
  model.key_size = config.count_or(head_size, std::max(1U, model.hidden / model.heads));
  const std::uint32_t value_size = config.count_or({"v_head_dim"}, 0);
  model.value_size = value_size == 0 ? model.key_size : value_size;
}

/// The layers with a window are those that layer_types names, or else those that the family's pattern gives.
void read_windows(ModelConfig& config, const ModelFamily& family, Model& model) {
  if (family.windows == Windows::never) return;
  const std::uint32_t chunk = config.count_or({"attention_chunk_size"}, 0);
  if (chunk == 0 && !config.flag_or({"use_sliding_window"}, family.windows != Windows::on_request)) return;
  const std::uint32_t window = chunk > 0 ? chunk : config.count_or({"sliding_window"}, 0);
  const json types = list_by_layer(config, "layer_types", model);
  if (window == 0) return;
  const json with_rope = chunk > 0 ? list_by_layer(config, "no_rope_layers", model) : json::array();
  const json* pattern = config.find({"sliding_window_pattern"});
  const std::uint32_t period = pattern != nullptr && pattern->is_string()  // such as "LLLG"
                                   ? static_cast<std::uint32_t>(pattern->get<std::string>().size())
                                   : config.count_or({"sliding_window_pattern",
                                                      chunk > 0 ? "no_rope_layer_interval" : "_sliding_window_pattern"},
                                                     family.full_attention_period);
  const std::uint32_t first = config.count_or({"max_window_layers"}, 0);
  for (std::uint32_t index = 0; index < model.layers.size(); ++index) {
    bool slides = index >= first && (period == 0 || (index + 1) % period != 0);
    if (!with_rope.empty()) slides = is_set(with_rope[index]);
    if (!types.empty()) slides = types[index] == "sliding_attention" || types[index] == "chunked_attention";
    model.layers[index].window = slides ? window : 0;
  }
}

/// Marks the layers that have experts. Families list them, list the others, or give a first layer and a step.
void read_expert_layers(ModelConfig& config, Model& model) {
  const auto listed = config.list({"moe_layers"});
  const json dense = config.list({"mlp_only_layers"}).value_or(json::array());
  const json* frequency = config.find({"moe_layer_freq"});
  const bool has_flags = frequency != nullptr && frequency->is_array();
  const json by_layer = list_by_layer(config, has_flags ? "moe_layer_freq" : "mlp_layer_types", model);
  const std::uint32_t from_first = has_flags ? 1 : config.count_or({"moe_layer_freq"}, 1);
  const std::uint32_t to_last =
      config.count_or({"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"}, 1);
  const std::uint32_t first =
      config.count_or({"first_k_dense_replace", "num_dense_layers", "moe_layer_start_index"}, 0);
  for (std::uint32_t index = 0; index < model.layers.size(); ++index) {
    bool& has_experts = model.layers[index].has_experts;
    has_experts = index >= first && index % from_first == 0 && (index + 1) % to_last == 0 &&
                  std::count(dense.begin(), dense.end(), index) == 0;
    if (!by_layer.empty()) has_experts = is_set(by_layer[index]) && by_layer[index] != "dense";
    if (listed) has_experts = std::count(listed->begin(), listed->end(), index) > 0;
  }
}

void read_shared_experts(ModelConfig& config, const ModelFamily& family, Model& model) {
  model.shared_experts =
      config.count_or({"n_shared_experts", "num_shared_experts", "num_shared_expert", "moe_num_shared_experts"}, 0);
  const std::uint64_t width = std::uint64_t{std::max(model.shared_experts, 1U)} *
                              config.count_or({"shared_expert_intermediate_size", "moe_shared_expert_intermediate_size",
                                               "shared_intermediate_size", "share_expert_dim"},
                                              0);
  if (model.shared_experts == 0) model.shared_experts = family.shared_experts;
  if (width == 0) return;
  model.shared_experts = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>((width + model.expert_width / 2) / model.expert_width, 1, ModelConfig::most_width));
  if (const std::uint64_t counted = std::uint64_t{model.shared_experts} * model.expert_width; counted != width) {
    model.warnings.push_back(fmt::format(
        "its shared expert of width {} is counted as {} wide, a whole number of routed experts", width, counted));
  }
}

void read_experts(ModelConfig& config, const ModelFamily& family, Model& model) {
  model.experts = config.count_or({"num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts"}, 0);
  if (model.experts == 0) return;
  const Names top_k{"num_experts_per_tok",
                    "num_experts_per_token",
                    "experts_per_token",
                    "top_k_experts",
                    "moe_top_k",
                    "moe_topk",
                    "moe_k"};
  if (model.experts == 1 && config.find(top_k) == nullptr) {  // as some dense models say
    model.experts = 0;
    return;
  }
  model.active_experts = config.count(top_k, model.experts);
  model.expert_width = config.count_or(
      {"moe_intermediate_size", "expert_intermediate_size", "expert_ffn_hidden_size", "moe_ffn_hidden_size"},
      model.mlp_width);
  read_shared_experts(config, family, model);
  read_expert_layers(config, model);
  const std::uint32_t groups = config.count_or({"n_group"}, 1, model.experts);
  if (const std::uint32_t top = config.count_or({"topk_group"}, groups, groups); top < groups) {
    model.expert_groups = groups;
    model.top_domains = top;
  }
}

/// Returns the shape of a layer in a model of an unknown family. A gated MLP nearly always has the SiLU activation.
ModelFamily guess_family(ModelConfig& config) {
  const json* activation = config.find({"hidden_act", "activation_function", "activation"});
  const std::string name = activation == nullptr ? "" : lower_case(shown(*activation));
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  return {.gated = has("glu") || !has("elu"), .head_norms = config.flag_or({"use_qk_norm"}, false)};
}

void warn_of_approximations(const ModelConfig& config, bool is_known, Model& model) {
  for (const Telltale& sign : approximations) {
    if (const std::string key = key_starting(config, sign.prefix); !key.empty())
      model.warnings.push_back(fmt::format("{} shows {}", key, sign.what));
  }
  Names defaulted;
  for (const std::string_view key : {"hidden_size", "n_embd", "num_hidden_layers", "n_layer", "vocab_size"}) {
    if (config.used().contains(std::string(key)) && !config.states({key})) defaulted.push_back(key);
  }
  if (!defaulted.empty())
    model.warnings.push_back(fmt::format("it takes transformers' default for {}", fmt::join(defaulted, ", ")));
  if (is_known) return;
  std::string assumed = fmt::format(
      "its model_type is not one that podsim knows, so it is read by its keys, as a decoder with {} MLP, {} embeddings "
      "and {} parameters",
      model.gated ? "a gated" : "an ungated", model.tied ? "tied" : "separate",
      format_count(static_cast<std::uint64_t>(std::min(parameters(model), 1e18))));
  std::vector<std::string> unread;
  for (const auto& entry : config.keys().items()) {
    const bool counts = (entry.value().is_number_integer() && entry.value() > 1) ||
                        (entry.key().find("layers") != std::string::npos && is_set(entry.value()));
    const bool is_of_experts = entry.key().find("expert") != std::string::npos || entry.key().starts_with("moe");
    if (counts && is_of_experts && !config.used().contains(entry.key())) unread.push_back(printable(entry.key()));
  }
  if (!unread.empty()) assumed += fmt::format("; it does not read {}", fmt::join(unread, ", "));
  model.warnings.push_back(std::move(assumed));
}

}  // namespace

Model model_from_keys(ModelConfig& config, const ModelFamily* family) {
  refuse_unmodelled_layers(config);
  const ModelFamily shape = family != nullptr ? *family : guess_family(config);
  Model model{.gated = shape.gated, .head_norms = shape.head_norms};
  model.hidden = config.count({"hidden_size", "n_embd", "n_embed", "d_model", "dim"});
  model.layers.resize(config.count({"num_hidden_layers", "n_layer", "n_layers", "num_layers"}, most_layers));
  model.vocabulary = config.count({"vocab_size", "padded_vocab_size"});
  model.tied = config.flag_or({"tie_word_embeddings"}, shape.tied);
  if (shape.name == "glm4_moe") model.head_norms = config.flag_or({"use_qk_norm"}, false);
  read_heads(config, model);
  read_windows(config, shape, model);
  const Names width{"intermediate_size", "ffn_hidden_size", "ffn_dim", "n_inner", "d_ff", "hidden_dim"};
  model.mlp_width = model.gated ? config.count(width)
                                : config.count_or(width, config.count_or({"expansion_ratio"}, 4, 64) * model.hidden);
  if (shape.name == "qwen") model.mlp_width = std::max(1U, model.mlp_width / 2);  // its key counts the gate too
  read_experts(config, shape, model);
  model.mlp_width = config.count_or({"intermediate_size_mlp", "dense_intermediate_size"}, model.mlp_width);
  warn_of_approximations(config, family != nullptr, model);
  return model;
}

}  // namespace podsim::training
