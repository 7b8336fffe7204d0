"""What a recipe adds to a layout: its framework, precision, experts, stragglers, failures and measured step."""

import csv
import json
from math import exp, pi, sqrt
from pathlib import Path
from statistics import mean

import pytest

GPT = {"model_type": "gpt2", "n_embd": 4096, "n_layer": 8, "n_head": 32, "vocab_size": 32768}
IDEAL = "train --model gpt.json --system ideal-switch --set scale_up.latency=0"
ONLY_ARITHMETIC = "--set chip.memory_bandwidth=1PB/s --set chip.tflops=1 --set chip.fused_attention=false"
SMALL = "train --model llama-3.1-8b --system h100"
MIXTRAL = "train --model mixtral-8x7b --system ideal-switch --set scale_up.latency=0 --ranks 8"

# The operations of one sequence of 4,096 tokens in the forward pass of GPT's eight layers.
MATMUL_FLOPS = 8 * 24 * 4096 * 4096**2
ATTENTION_FLOPS = 8 * 4 * 4096**2 * 4096


@pytest.fixture(autouse=True)
def _model(podsim):
    Path("gpt.json").write_text(json.dumps(GPT))


def test_a_step_waits_for_the_slowest_chip(podsim):
    # The expected greatest of two normal variables is 1 / sqrt(pi), and of three 1.5 / sqrt(pi).
    one, two, three = podsim.rows(f"{IDEAL} --ranks 1,2,3 --accumulation 1 --set chip.speed_spread=0.1")
    assert two["compute_s"] / one["compute_s"] == pytest.approx(1 + 0.1 / sqrt(pi))
    assert three["compute_s"] / one["compute_s"] == pytest.approx(1 + 0.15 / sqrt(pi))


def test_wider_gradients_and_larger_buckets_leave_more_to_wait_for(podsim):
    # With one bucket nothing overlaps, and each of two ranks sends all its gradients once at 50 GB/s.
    line = f"{IDEAL} --ranks 2 --accumulation 1 --set training.bucket_parameters=1e12 --set training.gradient_bytes=2,4"
    for row, width in zip(podsim.rows(line), (2, 4), strict=True):
        assert row["exposed_data_s"] == pytest.approx(width * row["parameters"] / 50e9, rel=1e-4)


def test_computation_is_slower_beside_a_collective(podsim):
    line = f"{IDEAL} --ranks 2 --accumulation 1 --set chip.tflops=1 --set training.overlap_cost=0,0.5"
    free, slowed = podsim.rows(line)
    hidden_s = 2 * free["parameters"] / 50e9 - free["exposed_data_s"]
    assert slowed["step_s"] - free["step_s"] == pytest.approx(hidden_s / 2, rel=0.01)
    assert slowed["compute_s"] == pytest.approx(free["compute_s"])


def test_sharding_stops_at_the_shard_size(podsim):
    two, eight = podsim.rows(f"{IDEAL} --ranks 8 --accumulation 1 --zero 1 --shard-size 2,8")
    assert two["memory_bytes"] - eight["memory_bytes"] == pytest.approx(12 * two["parameters"] * (1 / 2 - 1 / 8), 1e-4)


def test_xla_shards_within_a_slice(podsim):
    line = "train --model gpt.json --system tpu-v5e --shape 4x4 --ranks 64 --zero 3"
    assert [row["shard_size"] for row in podsim.rows(f"{line} --framework xla,fsdp")] == [16, 64]


def test_what_is_kept_is_not_computed_again(podsim):
    line = f"{IDEAL} --ranks 1 {ONLY_ARITHMETIC} --recompute"
    plain, full = podsim.rows(f"{line} none,full")
    assert full["step_s"] - plain["step_s"] == pytest.approx((MATMUL_FLOPS + ATTENTION_FLOPS) / 1e12, rel=1e-3)
    # Of a layer's twelve squares of weights, three give the queries, keys and values, and four feed the MLP.
    (kept,) = podsim.rows(f"{line} full --keep qkv+mlp-in")
    assert full["step_s"] - kept["step_s"] == pytest.approx(7 / 12 * MATMUL_FLOPS / 1e12, rel=1e-3)
    assert full["memory_bytes"] < kept["memory_bytes"] < plain["memory_bytes"]


def test_fp8_speeds_up_only_the_matmuls_of_the_layers(podsim):
    wide, narrow = podsim.rows(f"{IDEAL} --ranks 1 {ONLY_ARITHMETIC} --set chip.fp8_tflops=2 --precision bf16,fp8")
    assert wide["step_s"] - narrow["step_s"] == pytest.approx(3 * MATMUL_FLOPS / 2e12, rel=1e-3)


def test_experts_without_tensor_parallelism_need_no_all_reduce(podsim):
    line = f"{MIXTRAL} --tp 2 --sequence-parallel --ep 4 --accumulation 64 --set chip.tflops=1e6 --expert-tp 1,2"
    whole, split = podsim.rows(f"{line} --set chip.memory_bandwidth=1PB/s")
    # A block has five collectives that each send half its rows of 4,096 values, and a token goes to two experts.
    assert split["exposed_tensor_s"] - whole["exposed_tensor_s"] == pytest.approx(
        64 * 32 * 5 * 2 * 4096 * 4096 / 50e9, rel=0.01
    )


def test_a_token_is_sent_to_a_rank_once_if_asked(podsim):
    # Each of two ranks has four of the experts, so a token needs the other rank unless both of its own are here.
    copies, once = podsim.rows(f"{MIXTRAL} --ep 2 --accumulation 1 --dispatch direct,per-rank")
    assert once["exposed_expert_s"] / copies["exposed_expert_s"] == pytest.approx(1 - 4 / 8 * 3 / 7, rel=1e-3)


def test_expert_overlap_hides_exchanges_behind_computation(podsim):
    line = f"{MIXTRAL} --ep 8 --accumulation 2 --set chip.tflops=100"
    (plain,), (overlapped,) = podsim.rows(line), podsim.rows(f"{line} --expert-overlap")
    assert plain["exposed_expert_s"] == pytest.approx(2 * 32 * 4 * 0.875 * 4096 * 4096 * 2 * 2 / 50e9)
    assert overlapped["exposed_expert_s"] < 0.01 * plain["exposed_expert_s"]
    assert overlapped["compute_s"] == pytest.approx(plain["compute_s"])


def test_a_slower_network_adds_no_bubble(podsim):
    line = f"{IDEAL} --ranks 16 --tp 2 --pp 4 --accumulation 8 --set scale_up.bandwidth=100TB/s,50GB/s,5GB/s"
    fast, *slower = podsim.rows(line)
    for row in slower:
        assert row["step_s"] > 1.1 * fast["step_s"]
        assert row["bubble_s"] == pytest.approx(fast["bubble_s"], rel=0.01)


def test_goodput_is_that_of_the_best_interval(podsim):
    line = f"{SMALL} --ranks 64 --tp 8 --tokens 1T"
    (row,) = podsim.rows(f"{line} --chip-mtbf 200h --checkpoint-time 30s --restart-time 5min")
    mtbf = 200 * 3600 / 64

    def goodput(interval):
        # Daly (2006), equation 20: the expected time for one interval's work under exponential failures.
        return interval / (mtbf * exp(300 / mtbf) * (exp((interval + 30) / mtbf) - 1))

    best = max(range(1, 5000), key=goodput)
    assert row["checkpoint_interval_s"] == pytest.approx(best, abs=1)
    assert (row["chip_mtbf_s"], row["checkpoint_time_s"], row["restart_time_s"]) == (720_000, 30, 300)
    assert row["goodput"] == pytest.approx(goodput(best))
    assert row["days"] == pytest.approx(podsim.rows(line)[0]["days"] / row["goodput"])


def test_a_measured_step_anchors_the_other_sizes(podsim):
    line = f"{SMALL} --ranks 8,64 --tp 8 --global-batch 64"
    plain = podsim.rows(line)
    small, large = podsim.rows(f"{line} --measured-step 8:{1.5 * plain[0]['step_s']:.9f}s -o step.h5")
    assert small["step_s"] == pytest.approx(1.5 * plain[0]["step_s"], rel=1e-5)
    assert large["compute_s"] == pytest.approx(plain[1]["compute_s"] / small["speed_factor"], rel=1e-6)
    Path("again.toml").write_text(podsim.text("show step.h5 --scenario 1"))
    assert podsim.time("train again.toml") == pytest.approx(large["step_s"])


def test_a_measured_step_has_the_shape_of_its_ranks(podsim):
    line = "train --model gpt.json --system ideal-torus --zero 3 --measured-step"
    assert podsim.rows(f"{line} 16:1s --shape 2x4,2x8")[1]["step_s"] == pytest.approx(1, rel=1e-5)
    (large,), (small,) = podsim.rows(f"{line} 4:1s --shape 4x4"), podsim.rows(f"{line} 4:1s --ranks 4")
    assert large["speed_factor"] == pytest.approx(small["speed_factor"])


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        (f"{SMALL} --ranks 16 --tp 8 --measured-step 16:2s --network efa,infiniband", "every system and network"),
        (f"{SMALL} --tp 8 --measured-step 8:100s", "more than twofold"),
        (f"{SMALL} --tp 8 --chip-mtbf 1h", "one chip, not of the cluster"),
        (f"{MIXTRAL} --dispatch per-rank", "--dispatch has no effect"),
        ("train tuned.toml --framework fsdp", "overrides this profile's training.gradient_bytes"),
    ],
)
def test_a_likely_slip_gets_a_warning(podsim, line, warning):
    Path("tuned.toml").write_text('system = "h100"\nmodel = "gpt.json"\n[training]\ngradient_bytes = 4\n')
    done = podsim.call(line)
    assert done.returncode == 0
    assert warning in done.stderr


def test_only_a_real_framework_has_been_measured(podsim):
    line = f"{SMALL} --ranks 16 --tp 8"
    assert [row["evidence"] for row in podsim.rows(f"{line} --framework megatron,none")] == ["measured", "extrapolated"]
    assert podsim.rows(f"{line} --set training.overlap_cost=0")[0]["evidence"] == "extrapolated"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train --model gpt.json --system a100 --precision fp8", "a100 has no FP8 rate; use --precision bf16"),
        (f"{SMALL} --framework deepspeed", "megatron"),
        (f"{SMALL} --keep qkv", "give --recompute full"),
        (f"{SMALL} --recompute full --keep qkv+norm", "unknown result 'norm'"),
        (f"{SMALL} --shard-size 4", "nothing is sharded with ZeRO 0"),
        (f"{SMALL} --zero 3 --shard-size 3", "the nearest that works is 2"),
        (f"{SMALL} --expert-overlap", "has no experts"),
        (f"{MIXTRAL} --ep 8 --expert-tp 2", "the nearest that works is 4"),
        (f"{MIXTRAL} --ep 8 --expert-overlap", "give a --global-batch of 16"),
        (f"{MIXTRAL} --ep 4 --pp 3", "the nearest that works is 12, or on these ranks --pp 2"),
        (f"{SMALL} --restart-time 5min", "give --chip-mtbf too"),
        (f"{SMALL} --measured-step 8:1ms", "even with matmuls at the chip's peak"),
        (f"{SMALL} --measured-step 12s", "such as 64:12.3s"),
        (f"{SMALL} --measured-step 8:1s --layout best", "not --layout"),
    ],
)
def test_a_recipe_that_cannot_be_is_refused(podsim, line, message):
    assert message in podsim.refusal(line)


@pytest.mark.slow
def test_published_recipes_are_matched(podsim, published):
    table = published("measurements/training-recipes.csv")
    errors = {"dense": [], "moe": [], "memory": []}
    steps = {}
    with table.open(newline="") as file:
        for run in csv.DictReader(file):
            model = table.parent / run["model"] if run["model"].endswith(".json") else run["model"]
            (row,) = podsim.rows(f"train --model {model} --system {run['system']} {run['flags']}")
            steps[run["id"]] = row["step_s"]
            if run["step_s"]:
                errors[run["kind"]].append(abs(row["step_s"] / float(run["step_s"]) - 1))
            if run["memory_GB"]:
                errors["memory"].append(abs(row["memory_bytes"] / 1e9 / float(run["memory_GB"]) - 1))
    assert mean(errors["dense"]) <= 0.1
    assert mean(errors["moe"]) <= 0.2
    assert mean(errors["memory"]) <= 0.2
    assert steps["moe-zoo-01"] < steps["moe-zoo-05"]  # two layouts of one model, which took 19.7 s and 29.0 s
