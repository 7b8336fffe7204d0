#include "workloads/training/model_families.h"

#include <array>
#include <string>

#include "core/names.h"

namespace podsim::training {
namespace {

// The defaults are those of the configuration classes of Hugging Face transformers 5.17.
// clang-format off
constexpr std::array model_families{
    ModelFamily{.name = "bitnet"},
    ModelFamily{.name = "bloom", .gated = false, .tied = true,
        .defaults = "vocab_size=250880 hidden_size=64 n_layer=2 n_head=8"},
    ModelFamily{.name = "cohere", .tied = true,
        .defaults = "vocab_size=256000 hidden_size=8192 intermediate_size=22528 num_hidden_layers=40 "
                    "num_attention_heads=64"},
    ModelFamily{.name = "cohere2", .tied = true, .full_attention_period = 4,
        .defaults = "vocab_size=256000 hidden_size=8192 intermediate_size=22528 num_hidden_layers=40 "
                    "num_attention_heads=64 sliding_window=4096"},
    ModelFamily{.name = "deepseek_v2",
        .defaults = "vocab_size=102400 hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 "
                    "num_attention_heads=32 first_k_dense_replace=0 kv_lora_rank=512 q_lora_rank=1536 "
                    "n_routed_experts=64 n_shared_experts=2 qk_nope_head_dim=128 qk_rope_head_dim=64 "
                    "v_head_dim=128 moe_intermediate_size=1407"},
    ModelFamily{.name = "deepseek_v3", .windows = Windows::never,
        .defaults = "vocab_size=129280 hidden_size=7168 intermediate_size=18432 moe_intermediate_size=2048 "
                    "num_hidden_layers=61 num_attention_heads=128 n_shared_experts=1 n_routed_experts=256 "
                    "kv_lora_rank=512 q_lora_rank=1536 qk_rope_head_dim=64 v_head_dim=128 qk_nope_head_dim=128 "
                    "n_group=8 topk_group=4 num_experts_per_tok=8 first_k_dense_replace=3"},
    ModelFamily{.name = "deepseek_v32",
        .defaults = "vocab_size=129280 hidden_size=7168 intermediate_size=18432 moe_intermediate_size=2048 "
                    "num_hidden_layers=61 num_attention_heads=128 n_shared_experts=1 n_routed_experts=256 "
                    "kv_lora_rank=512 q_lora_rank=1536 qk_rope_head_dim=64 v_head_dim=128 qk_nope_head_dim=128 "
                    "n_group=8 topk_group=4 num_experts_per_tok=8 first_k_dense_replace=3"},
    ModelFamily{.name = "exaone4", .head_norms = true, .full_attention_period = 4,
        .defaults = "vocab_size=102400 hidden_size=4096 intermediate_size=16384 num_hidden_layers=32 "
                    "num_attention_heads=32 num_key_value_heads=32 sliding_window=4096"},
    ModelFamily{.name = "falcon", .gated = false, .tied = true,
        .defaults = "vocab_size=65024 hidden_size=4544 num_hidden_layers=32 num_attention_heads=71 "
                    "multi_query=true"},
    ModelFamily{.name = "gemma", .tied = true,
        .defaults = "vocab_size=256000 hidden_size=3072 intermediate_size=24576 num_hidden_layers=28 "
                    "num_attention_heads=16 num_key_value_heads=16 head_dim=256"},
    ModelFamily{.name = "gemma2", .tied = true, .full_attention_period = 2,
        .defaults = "vocab_size=256000 hidden_size=2304 intermediate_size=9216 num_hidden_layers=26 "
                    "num_attention_heads=8 num_key_value_heads=4 head_dim=256 sliding_window=4096"},
    ModelFamily{.name = "gemma3", .tied = true, .head_norms = true, .full_attention_period = 6,
        .defaults = "vocab_size=262208 hidden_size=2304 intermediate_size=9216 num_hidden_layers=26 "
                    "num_attention_heads=8 num_key_value_heads=4 head_dim=256 sliding_window=4096"},
    ModelFamily{.name = "glm",
        .defaults = "vocab_size=151552 hidden_size=4096 intermediate_size=13696 num_hidden_layers=40 "
                    "num_attention_heads=32 num_key_value_heads=2 head_dim=128"},
    ModelFamily{.name = "glm4",
        .defaults = "vocab_size=151552 hidden_size=4096 intermediate_size=13696 num_hidden_layers=40 "
                    "num_attention_heads=32 num_key_value_heads=2 head_dim=128"},
    ModelFamily{.name = "glm4_moe",
        .defaults = "vocab_size=151552 hidden_size=4096 intermediate_size=10944 num_hidden_layers=46 "
                    "num_attention_heads=96 num_key_value_heads=8 moe_intermediate_size=1408 "
                    "num_experts_per_tok=8 n_shared_experts=1 n_routed_experts=128 n_group=1 topk_group=1 "
                    "first_k_dense_replace=1"},
    ModelFamily{.name = "gpt2", .gated = false, .tied = true, .windows = Windows::never,
        .defaults = "vocab_size=50257 n_embd=768 n_layer=12 n_head=12"},
    ModelFamily{.name = "gpt_bigcode", .gated = false, .tied = true,
        .defaults = "vocab_size=50257 n_embd=768 n_layer=12 n_head=12 multi_query=true"},
    ModelFamily{.name = "gpt_neox", .gated = false,
        .defaults = "vocab_size=50432 hidden_size=6144 num_hidden_layers=44 num_attention_heads=64 "
                    "intermediate_size=24576"},
    ModelFamily{.name = "gpt_oss", .full_attention_period = 2,
        .defaults = "num_hidden_layers=36 num_local_experts=128 vocab_size=201088 hidden_size=2880 "
                    "intermediate_size=2880 head_dim=64 num_attention_heads=64 num_key_value_heads=8 "
                    "sliding_window=128 num_experts_per_tok=4"},
    ModelFamily{.name = "gptj", .gated = false,
        .defaults = "vocab_size=50400 n_embd=4096 n_layer=28 n_head=16"},
    ModelFamily{.name = "granite",
        .defaults = "vocab_size=32000 hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 "
                    "num_attention_heads=32"},
    ModelFamily{.name = "granitemoe",
        .defaults = "vocab_size=32000 hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 "
                    "num_attention_heads=32 num_local_experts=8 num_experts_per_tok=2"},
    ModelFamily{.name = "llama", .windows = Windows::never,
        .defaults = "vocab_size=32000 hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 "
                    "num_attention_heads=32"},
    ModelFamily{.name = "llama4", .full_attention_period = 4, .shared_experts = 1,
        .defaults = "vocab_size=202048 hidden_size=5120 intermediate_size=8192 intermediate_size_mlp=16384 "
                    "num_hidden_layers=48 num_attention_heads=40 num_key_value_heads=8 head_dim=128 "
                    "num_experts_per_tok=1 num_local_experts=16 attention_chunk_size=8192"},
    ModelFamily{.name = "minimax_m2",
        .defaults = "vocab_size=200064 hidden_size=3072 intermediate_size=1536 num_hidden_layers=62 "
                    "num_attention_heads=48 num_key_value_heads=8 head_dim=128 num_experts_per_tok=8 "
                    "num_local_experts=256"},
    ModelFamily{.name = "ministral",
        .defaults = "vocab_size=32000 hidden_size=4096 intermediate_size=14336 num_hidden_layers=32 "
                    "num_attention_heads=32 num_key_value_heads=8 sliding_window=4096"},
    ModelFamily{.name = "ministral3",
        .defaults = "vocab_size=131072 hidden_size=4096 intermediate_size=14336 num_hidden_layers=34 "
                    "num_attention_heads=32 num_key_value_heads=8 head_dim=128"},
    ModelFamily{.name = "mistral",
        .defaults = "vocab_size=32000 hidden_size=4096 intermediate_size=14336 num_hidden_layers=32 "
                    "num_attention_heads=32 num_key_value_heads=8 sliding_window=4096"},
    ModelFamily{.name = "mixtral",
        .defaults = "vocab_size=32000 hidden_size=4096 intermediate_size=14336 num_hidden_layers=32 "
                    "num_attention_heads=32 num_key_value_heads=8 num_experts_per_tok=2 num_local_experts=8"},
    ModelFamily{.name = "mpt", .gated = false, .tied = true},
    ModelFamily{.name = "nemotron", .gated = false,
        .defaults = "vocab_size=256000 hidden_size=6144 intermediate_size=24576 num_hidden_layers=32 "
                    "num_attention_heads=48"},
    ModelFamily{.name = "olmo",
        .defaults = "vocab_size=50304 hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 "
                    "num_attention_heads=32"},
    ModelFamily{.name = "olmo2",
        .defaults = "vocab_size=50304 hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 "
                    "num_attention_heads=32"},
    ModelFamily{.name = "olmo3", .full_attention_period = 4,
        .defaults = "vocab_size=50304 hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 "
                    "num_attention_heads=32 sliding_window=4096"},
    ModelFamily{.name = "olmoe",
        .defaults = "vocab_size=50304 hidden_size=2048 intermediate_size=2048 num_hidden_layers=16 "
                    "num_attention_heads=16 num_experts_per_tok=8 num_experts=64"},
    ModelFamily{.name = "opt", .gated = false, .tied = true,
        .defaults = "vocab_size=50272 hidden_size=768 num_hidden_layers=12 ffn_dim=3072 num_attention_heads=12"},
    ModelFamily{.name = "phi", .gated = false,
        .defaults = "vocab_size=51200 hidden_size=2048 intermediate_size=8192 num_hidden_layers=24 "
                    "num_attention_heads=32"},
    ModelFamily{.name = "phi3",
        .defaults = "vocab_size=32064 hidden_size=3072 intermediate_size=8192 num_hidden_layers=32 "
                    "num_attention_heads=32"},
    ModelFamily{.name = "phimoe",
        .defaults = "vocab_size=32064 hidden_size=4096 intermediate_size=6400 num_hidden_layers=32 "
                    "num_attention_heads=32 num_key_value_heads=8 num_experts_per_tok=2 num_local_experts=16"},
    ModelFamily{.name = "qwen"},
    ModelFamily{.name = "qwen2", .windows = Windows::on_request,
        .defaults = "vocab_size=151936 hidden_size=4096 intermediate_size=22016 num_hidden_layers=32 "
                    "num_attention_heads=32 num_key_value_heads=32 sliding_window=4096 max_window_layers=28"},
    ModelFamily{.name = "qwen2_5_vl", .windows = Windows::on_request,
        .defaults = "vocab_size=152064 hidden_size=8192 intermediate_size=29568 num_hidden_layers=80 "
                    "num_attention_heads=64 num_key_value_heads=8 sliding_window=4096 max_window_layers=80"},
    ModelFamily{.name = "qwen2_moe", .windows = Windows::on_request,
        .defaults = "vocab_size=151936 hidden_size=2048 intermediate_size=5632 num_hidden_layers=24 "
                    "num_attention_heads=16 num_key_value_heads=16 sliding_window=4096 max_window_layers=28 "
                    "moe_intermediate_size=1408 shared_expert_intermediate_size=5632 num_experts_per_tok=4 "
                    "num_experts=60"},
    ModelFamily{.name = "qwen2_vl", .windows = Windows::on_request,
        .defaults = "vocab_size=152064 hidden_size=8192 intermediate_size=29568 num_hidden_layers=80 "
                    "num_attention_heads=64 num_key_value_heads=8 sliding_window=4096 max_window_layers=80"},
    ModelFamily{.name = "qwen3", .head_norms = true, .windows = Windows::on_request,
        .defaults = "vocab_size=151936 hidden_size=4096 intermediate_size=22016 num_hidden_layers=32 "
                    "num_attention_heads=32 num_key_value_heads=32 head_dim=128 sliding_window=4096 "
                    "max_window_layers=28"},
    ModelFamily{.name = "qwen3_moe", .head_norms = true, .windows = Windows::on_request,
        .defaults = "vocab_size=151936 hidden_size=2048 intermediate_size=6144 num_hidden_layers=24 "
                    "num_attention_heads=32 num_key_value_heads=4 sliding_window=4096 moe_intermediate_size=768 "
                    "num_experts_per_tok=8 num_experts=128"},
    ModelFamily{.name = "qwen3_vl", .head_norms = true, .windows = Windows::on_request,
        .defaults = "vocab_size=151936 hidden_size=4096 intermediate_size=22016 num_hidden_layers=32 "
                    "num_attention_heads=32 num_key_value_heads=32 head_dim=128"},
    ModelFamily{.name = "qwen3_vl_moe", .tied = true, .head_norms = true, .windows = Windows::on_request,
        .defaults = "vocab_size=151936 hidden_size=2048 intermediate_size=5632 num_hidden_layers=24 "
                    "num_attention_heads=16 num_key_value_heads=16 moe_intermediate_size=1408 "
                    "num_experts_per_tok=4 num_experts=60"},
    ModelFamily{.name = "smollm3", .tied = true, .windows = Windows::on_request,
        .defaults = "vocab_size=128256 hidden_size=2048 intermediate_size=11008 num_hidden_layers=36 "
                    "num_attention_heads=16 num_key_value_heads=4"},
    ModelFamily{.name = "starcoder2", .gated = false, .tied = true,
        .defaults = "vocab_size=49152 hidden_size=3072 intermediate_size=12288 num_hidden_layers=30 "
                    "num_attention_heads=24 num_key_value_heads=2"},
};
// clang-format on

std::string letters_and_digits(std::string_view name) {
  std::string kept = lower_case(name);
  std::erase_if(kept, [](char letter) { return letter == '_' || letter == '-'; });
  return kept;
}

}  // namespace

const ModelFamily* find_model_family(std::string_view name) {
  std::string wanted = letters_and_digits(name);
  for (const std::string_view suffix : {"forcausallm", "forconditionalgeneration", "lmheadmodel", "text"}) {
    if (wanted.ends_with(suffix)) wanted.resize(wanted.size() - suffix.size());
  }
  for (const ModelFamily& family : model_families) {
    if (letters_and_digits(family.name) == wanted) return &family;
  }
  return nullptr;
}

nlohmann::json defaults_of(const ModelFamily& family) {
  nlohmann::json defaults = nlohmann::json::object();
  for (const std::string_view entry : split(family.defaults, " ")) {
    const auto parts = split(entry, "=");
    if (parts.size() == 2) defaults[std::string(parts[0])] = nlohmann::json::parse(parts[1]);
  }
  return defaults;
}

}  // namespace podsim::training
