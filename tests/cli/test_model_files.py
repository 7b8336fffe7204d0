"""Models read by their keys, with the defaults of Hugging Face transformers."""

import json
from pathlib import Path

import pytest

H, LAYERS, HEADS, WIDTH, VOCABULARY = 512, 4, 16, 1024, 1000
BASE = {
    "hidden_size": H,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": HEADS,
    "intermediate_size": WIDTH,
    "vocab_size": VOCABULARY,
}
EXPERTS = {"num_local_experts": 8, "num_experts_per_tok": 2}
LATENT = {"kv_lora_rank": 64, "n_routed_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 128}
TRAIN = "train --model m.json --system h100 --ranks 1 --sequence 16384"


def write(config):
    Path("m.json").write_text(json.dumps(config))


def figures(podsim, config):
    write(config)
    (row,) = podsim.rows(TRAIN)
    return row["parameters"], row["time_s"]


def counted(mlp, key_heads=HEADS, head=H // HEADS, embeddings=2, norms=0):
    return embeddings * VOCABULARY * H + H + LAYERS * (2 * H * head * (HEADS + key_heads) + 2 * H + norms + mlp)


@pytest.mark.parametrize(
    ("keys", "defaults", "other"),
    [
        ({"model_type": "qwen3"}, {"head_dim": 128}, {"head_dim": None}),
        ({"model_type": "mistral"}, {"sliding_window": 4096}, {"sliding_window": None}),
        ({"model_type": "mistral"}, {"num_key_value_heads": 8}, {"num_key_value_heads": None}),
        (
            {"model_type": "gpt_oss", **EXPERTS},
            {"layer_types": ["sliding_attention", "full_attention"] * 2, "sliding_window": 128},
            {"layer_types": ["sliding_attention"] * 4},
        ),
        ({"model_type": "deepseek_v3", **LATENT}, {"first_k_dense_replace": 3}, {"first_k_dense_replace": 0}),
        ({"model_type": "deepseek_v3", **LATENT}, {"q_lora_rank": 1536}, {"q_lora_rank": None}),
        ({"model_type": "deepseek_v3", **LATENT}, {"n_shared_experts": 1}, {"n_shared_experts": 0}),
        ({"model_type": "llama4_text", **EXPERTS}, {"moe_layers": [0, 1, 2, 3]}, {"moe_layers": [1]}),
    ],
)
def test_a_missing_key_has_the_default_of_transformers(podsim, keys, defaults, other):
    absent = figures(podsim, BASE | keys)
    assert absent == figures(podsim, BASE | keys | defaults)
    assert absent != figures(podsim, BASE | keys | other)


@pytest.mark.parametrize("keys", [{}, {"sliding_window": None}])
def test_a_stored_scenario_keeps_a_default_and_a_null(podsim, keys):
    write(BASE | {"model_type": "mistral"} | keys)
    time = podsim.time(f"{TRAIN} -o out.h5")
    Path("again.toml").write_text(podsim.text("show out.h5 --scenario 0"))
    assert podsim.time("run again.toml") == time


@pytest.mark.parametrize(
    ("config", "parameters", "warning"),
    [
        (BASE | {"model_type": "phi3", "limit": [float("inf"), float("nan")]}, counted(3 * H * WIDTH), ""),
        (BASE | {"model_type": "qwen"}, counted(3 * H * WIDTH // 2), ""),
        (BASE | {"model_type": "bitnet", "hidden_act": "relu2"}, counted(3 * H * WIDTH), ""),
        (
            BASE | {"model_type": "mpt", "intermediate_size": None, "expansion_ratio": 3},
            counted(2 * H * 3 * H, embeddings=1),
            "",
        ),
        (BASE | {"model_type": "gpt_neox"}, counted(2 * H * WIDTH), ""),
        (BASE | {"model_type": "gemma"}, counted(3 * H * WIDTH, head=256, embeddings=1), ""),
        (BASE | {"model_type": "new", "architectures": ["GPTNeoXForCausalLM"]}, counted(2 * H * WIDTH), ""),
        (BASE | {"model_type": "new", "hidden_act": "silu"}, counted(3 * H * WIDTH), "with a gated MLP"),
        (BASE | {"model_type": "new", "hidden_act": "relu2"}, counted(2 * H * WIDTH), "with an ungated MLP"),
        (BASE | {"model_type": "llama", "index_topk": 64}, counted(3 * H * WIDTH), "counted as full attention"),
        (
            BASE | EXPERTS | {"model_type": "qwen3_moe", "moe_intermediate_size": 64},
            counted(8 * H + 8 * 3 * H * 64, key_heads=4, norms=2 * H // HEADS),
            "",
        ),
        (
            BASE
            | EXPERTS
            | {"model_type": "qwen2_moe", "moe_intermediate_size": 64, "shared_expert_intermediate_size": 256},
            counted(8 * H + 3 * H * (8 * 64 + 256)),
            "",
        ),
        (
            {
                "model_type": "qwen3_vl",
                "tie_word_embeddings": True,
                "text_config": BASE | {"model_type": "qwen3_vl_text"},
            },
            counted(3 * H * WIDTH, head=128, embeddings=1, norms=256),
            "only its text tower",
        ),
    ],
)
def test_a_transformer_is_read_by_its_keys(podsim, config, parameters, warning):
    assert figures(podsim, config)[0] == parameters
    about_model = [line for line in podsim.call(TRAIN).stderr.splitlines() if ": m: " in line]
    assert [warning in line for line in about_model] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"layer_types": ["linear_attention", "full_attention"] * 2}, "'linear_attention'"),
        ({"mamba_d_state": 16}, "mamba_d_state shows state-space layers"),
        ({"attn_type_list": [0, 0, 0, 1]}, "linear attention"),
        ({"is_encoder_decoder": True}, "an encoder"),
        ({"architectures": ["BertForMaskedLM"]}, "only decoders"),
        ({"model_type": "rwkv"}, "recurrent layers"),
        ({"intermediate_size": [1, 2, 3, 4]}, "intermediate_size differs from layer to layer"),
    ],
)
def test_layers_that_are_not_modelled_are_refused_by_name(podsim, keys, message):
    write(BASE | {"model_type": "new"} | keys)
    assert message in podsim.refusal(TRAIN)
