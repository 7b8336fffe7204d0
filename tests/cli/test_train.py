import csv
import json
from pathlib import Path

import pytest

GPT = {"model_type": "gpt2", "n_embd": 4096, "n_layer": 8, "n_head": 32, "vocab_size": 32768}
KINDS = ("tensor", "context", "expert", "pipeline", "data")
SMALL = "train --model llama-3.1-8b --system h100"


def write_model(config=GPT, **changes):
    Path("gpt.json").write_text(json.dumps(config | changes))
    return "gpt.json"


# Added up from the shapes in each configuration, without biases.
@pytest.mark.parametrize(
    ("name", "file", "total", "active"),
    [
        ("llama-3.1-8b", "meta-llama--Meta-Llama-3.1-8B", 8_030_261_248, None),
        ("llama-3.1-70b", "meta-llama--Meta-Llama-3.1-70B", 70_553_706_496, None),
        ("llama-3.1-405b", "meta-llama--Meta-Llama-3.1-405B", 405_853_388_800, None),
        ("qwen3-32b", "Qwen--Qwen3-32B", 32_762_123_264, None),
        ("mixtral-8x7b", "mistralai--Mixtral-8x7B-v0.1", 46_702_792_704, 12_879_925_248),
        ("qwen3-235b-a22b", "Qwen--Qwen3-235B-A22B", 235_093_634_560, 22_190_763_520),
        ("deepseek-v3", "deepseek-ai--DeepSeek-V3", 671_026_404_352, 37_552_282_624),
        ("gpt-3-175b", None, 96 * (12 * 12288**2 + 2 * 12288) + 50258 * 12288, None),
        (None, "Qwen--Qwen3-0.6B", 596_049_920, None),
        (None, "openai--gpt-oss-120b", 116_789_048_640, 5_710_443_840),
        (None, "meta-llama--Llama-4-Maverick-17B-128E-Instruct", 400_711_848_960, 17_184_691_200),
    ],
)
def test_parameters_are_counted(podsim, published, name, file, total, active):
    def counts(model):
        (row,) = podsim.rows(f"train --model {model} --system h100 --ranks 1")
        return row["parameters"], row["active_parameters"]

    if name:
        assert counts(name) == (total, active or total)
    if file:
        assert counts(published(f"samples/hf-config/{file}.json")) == (total, active or total)


def test_one_chip_has_no_communication_and_runs_at_its_roofline(podsim):
    (row,) = podsim.rows(
        f"train --model {write_model()} --system ideal-switch --ranks 1 --global-batch 4 --sequence 2048 --zero 3 "
        "--set chip.memory_bandwidth=1PB/s --set chip.tflops=1 --set chip.fused_attention=false"
    )
    assert (row["exposed_s"], row["bubble_s"], row["bottleneck"]) == (0, 0, "")
    # Narayanan et al. (SC 2021), appendix, without recomputation.
    flops = 72 * 4 * 2048 * 8 * 4096**2 * (1 + 2048 / (6 * 4096)) + 6 * 4 * 2048 * 4096 * 32768
    assert row["step_s"] == pytest.approx(flops / 1e12, rel=1e-4)
    assert row["mfu"] == pytest.approx(1, rel=1e-4)


def test_many_accumulation_steps_cost_no_more_to_simulate(podsim):
    six, seven, few, many = podsim.rows(f"{SMALL} --ranks 64 --tp 4 --zero 1 --accumulation 6,7,8,32768")
    assert many["events"] <= few["events"]
    assert (six["simulated_accumulation"], seven["simulated_accumulation"]) == (6, 7)
    assert many["step_s"] == pytest.approx(six["step_s"] + 32762 * (seven["step_s"] - six["step_s"]))


@pytest.mark.parametrize(
    ("flags", "link"),
    [
        ("--model gpt-3-175b --system ideal-clos --ranks 10 --pp 5 --accumulation 1001", "chip0-leaf0"),
        (
            "--model mixtral-8x7b --system ideal-switch --set scale_up.bandwidth=5GB/s --ranks 32 --tp 2 --pp 8 --ep 2 "
            "--accumulation 101",
            "chip0-switch0",
        ),
    ],
)
def test_an_interleaved_pipeline_is_extrapolated_once_it_has_settled(podsim, flags, link):
    line = f"train {flags} --virtual-stages 3 --zero 1"
    (row,) = podsim.rows(line)
    assert row["step_s"] >= row["bound_s"]
    # A timed fault, even after the end, has every micro-batch simulated.
    assert row["step_s"] == pytest.approx(podsim.time(f"{line} --fault link:{link}:99%@1000000s"), rel=0.005)


def test_what_is_not_given_is_chosen(podsim):
    # A token keeps 139 kB in each of 32 layers, which is 2.3 GB of a sequence on each of 8 chips. So 16 sequences take
    # under half of 85 GB, and 32 more.
    plain, piped = podsim.rows(f"{SMALL} --ranks 16 --tp 8 --pp 1,2 --global-batch 64")
    assert (plain["micro_batch"], plain["accumulation"], plain["virtual_stages"]) == (16, 2, 1)
    assert (piped["micro_batch"], piped["accumulation"]) == (1, 64)
    assert piped["virtual_stages"] > 1


def test_oversubscription_slows_only_experts_that_span_leaves(podsim):
    # A leaf has 32 chips.
    rows = podsim.rows(
        "train --model qwen3-235b-a22b --system ideal-clos --ranks 128 --pp 2 --virtual-stages 1 --ep 32,64 "
        "--accumulation 64 --set scale_out.oversubscription=1,4"
    )
    expert = {(row["ep"], row["scale_out.oversubscription"]): row["exposed_expert_s"] for row in rows}
    step = {(row["ep"], row["scale_out.oversubscription"]): row["step_s"] for row in rows}
    assert expert[32, 4] == pytest.approx(expert[32, 1], rel=0.01)
    # The uplinks carry 32 x 32 pieces over 8 links, where a chip's own link carried 63.
    assert expert[64, 4] == pytest.approx(expert[64, 1] * 128 / 63, rel=0.03)
    assert step[64, 4] > 1.5 * step[64, 1]


def test_the_split_adds_up_and_shows_in_the_table(podsim):
    line = "train --model mixtral-8x7b --system h100 --ranks 64 --tp 2 --cp 8 --pp 2 --ep 2 --zero 1"
    (row,) = podsim.rows(line)
    parts = [row[f"exposed_{kind}_s"] for kind in KINDS]
    assert min(parts) > 0
    assert row["exposed_s"] == pytest.approx(sum(parts))
    assert row["step_s"] == pytest.approx(row["compute_s"] + row["exposed_s"] + row["bubble_s"])
    assert {"step", "compute", *KINDS, "bubble"} <= set(podsim.text(line).splitlines()[1].split())


def test_faults_and_shapes_change_the_step(podsim):
    line = f"{SMALL} --ranks 32 --tp 8 --accumulation 32"
    healthy = podsim.time(line)
    assert podsim.time(f"{line} --fault rank:31:late=1s") == pytest.approx(healthy + 1)
    slow = podsim.time(f"{line} --fault link:chip31-switch12:10%")  # of the last replica
    assert healthy < podsim.time(f"{line} --fault link:chip31-switch12:10%@{healthy / 2:.3f}s") < slow
    square, long = podsim.rows("train --model llama-3.1-8b --system ideal-torus --shape 8x8,32x2 --tp 8")
    assert square["exposed_tensor_s"] < long["exposed_tensor_s"]  # a ring, against part of one


def test_only_a_late_rank_is_explained_as_a_wait(podsim):
    line = f"{SMALL} --tp 8 --explain"
    assert "late-rank" not in podsim.text(line)
    (wait,) = (text for text in podsim.text(f"{line} --fault rank:3:late=2s").splitlines() if text.startswith("wait"))
    assert wait.split()[-3:] == ["2.000", "s", "late-rank"]


def test_scaling_is_strong_with_a_batch_and_weak_without(podsim):
    small, large = podsim.rows(f"{SMALL} --ranks 16,64 --tp 2 --global-batch 64")
    assert large["scaling_efficiency"] == pytest.approx(small["step_s"] / large["step_s"] / 4)
    small, large = podsim.rows(f"{SMALL} --ranks 16,64 --tp 2")
    assert (small["global_batch"], large["global_batch"]) == (16, 64)
    assert large["scaling_efficiency"] == pytest.approx(small["step_s"] / large["step_s"])


def test_each_listed_degree_scales_from_its_own_fewest_ranks(podsim):
    rows = podsim.rows(f"{SMALL} --ranks 8,16 --tp 1,8 --global-batch 16 --layout best")
    step = {(row["ranks"], row["tp"]): row["step_s"] for row in rows}
    assert len(step) == 4
    for row in rows:
        assert row["scaling_efficiency"] == pytest.approx(8 * step[8, row["tp"]] / (row["ranks"] * row["step_s"]))


def test_scale_takes_a_study_of_a_model(podsim):
    Path("a.toml").write_text('system = "h100"\nmodel = "llama-3.1-8b"\ntp = 8\n')
    small, large = podsim.rows("scale a.toml --ranks 8,16")
    assert large["scaling_efficiency"] == pytest.approx(small["step_s"] / large["step_s"])
    assert "--compute: the model and its layout already say" in podsim.refusal("scale a.toml --ranks 8 --compute 1s")


def test_llama_405b_scales_as_published(podsim):
    # The Llama 3 paper, table 4: 430 and 400 TFLOP/s a GPU. The run had Meta's own framework, which has no profile.
    rows = podsim.rows(
        "train --model llama-3.1-405b --system h100-roce-24k --ranks 8192,16384 --tp 8 --pp 16 --global-batch 2048 "
        "--sequence 8192 --zero 1 --sequence-parallel --framework none"
    )
    assert rows[1]["scaling_efficiency"] == pytest.approx(400 / 430, abs=0.05)


def test_tokens_give_days_cost_and_energy(podsim):
    (row,) = podsim.rows(f"{SMALL} --global-batch 16 --tokens 1e9 --set chip.usd_per_hour=2 --set chip.watts=500")
    hours = 1e9 / (16 * 4096) * row["step_s"] / 3600
    assert [row["days"], row["cost_usd"], row["energy_MWh"]] == pytest.approx([hours / 24, 16 * hours, 0.004 * hours])
    (unpriced,) = podsim.rows("train --model llama-3.1-8b --system maia100 --tokens 1e9")
    assert unpriced["cost_usd"] is None


def test_tokens_are_read_as_they_are_printed(podsim):
    assert [row["tokens"] for row in podsim.rows(f"{SMALL} --tokens 5K,20M,300B,1.5T")] == [5e3, 2e7, 3e11, 1.5e12]
    for text in ("T", "2TB", "2X"):
        assert f"--tokens: '{text}' is not" in podsim.refusal(f"{SMALL} --tokens {text}")


def test_overflowing_memory_warns(podsim):
    done = podsim.call(f"{SMALL} --ranks 8 --zero 0,3 --format json")
    assert [row["fits"] for row in json.loads(done.stdout)["results"]] == [False, True]
    assert done.returncode == 0
    assert "1 of 2 layouts do not fit in memory: row 0" in done.stderr
    assert "chip.fused_attention" not in done.stderr
    assert "chip.fused_attention is false" in podsim.call(f"{SMALL} --set chip.fused_attention=false").stderr


def test_a_library_that_lacks_a_collective_is_told_what_to_add(podsim):
    line = "train --model mixtral-8x7b --system ideal-switch --ranks 8 --ep 8 --set library.algorithms="
    advice = podsim.refusal(f"{line}ring").split("the step's all-to-all; add ")[1]
    names = advice.split("'")[1::2]
    assert "direct" in names
    for name in names:
        assert podsim.time(f"{line}ring,{name}") > 0


def test_layouts_that_fit_are_ranked(podsim):
    line = f"{SMALL} --ranks 16 --global-batch 32"
    rows = podsim.rows(f"{line} --layout auto")
    steps = [row["step_s"] for row in rows]
    assert len(rows) == 10
    assert steps == sorted(steps)
    assert all(row["fits"] for row in rows)
    assert podsim.time(f"{line} --layout best") == steps[0]
    assert {row["tp"] for row in podsim.rows(f"{line} --layout auto --tp 4")} == {4}


@pytest.mark.slow
def test_the_best_layout_may_split_sequences_further_than_memory_needs(podsim):
    line = "train --model llama-3.1-70b --system mi300x --ranks 512 --global-batch 32 --sequence 32768 --layout best"
    step = {row["cp"]: row["step_s"] for row in podsim.rows(f"{line} --cp 1..64")}
    assert podsim.time(line) == min(step.values()) < step[1]


def test_a_stored_step_runs_again_without_its_model_file(podsim):
    step = podsim.time(f"train --model {write_model()} --system h100 --ranks 16 --pp 2 --layout best -o step.h5")
    Path("gpt.json").unlink()
    Path("again.toml").write_text(podsim.text("show step.h5 --scenario 0"))
    (row,) = podsim.rows("run again.toml")
    assert (row["model"], row["step_s"]) == ("gpt", step)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tp 3", "--tp: 3 does not divide the 32 attention heads"),
        ("--ranks 12 --tp 8", "--ranks: 12 is not a multiple of a replica's 8 ranks"),
        ("--ranks 64 --pp 64", "--pp: 64 stages are more than the model's 32 layers"),
        ("--ep 2", "--ep: llama-3.1-8b has no experts"),
        ("--global-batch 12", "give a multiple of 8"),
        ("--global-batch 8 --accumulation 2", "keep one"),
        ("--pp 8 --virtual-stages 5", "the most is 4"),
        ("--zero 4", "--zero: '4' is past the limit of 3"),
        ("--ranks 1 --layout auto", "no layout fits on 1 ranks of h100"),
    ],
)
def test_a_layout_that_cannot_be_is_refused(podsim, flags, message):
    assert message in podsim.refusal(f"{SMALL} {flags}")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "mamba"}, "gpt.json: unknown model_type 'mamba'"),
        ({"n_layer": None}, "n_layer is missing"),
        ({"n_head": 0}, "n_head is '0'"),
        ({"n_embd": "4096"}, "without quotes"),
    ],
)
def test_a_bad_model_is_refused_by_name(podsim, changes, message):
    assert message in podsim.refusal(f"train --system h100 --model {write_model(**changes)}")


def test_keys_of_another_kind_of_row_are_refused(podsim):
    Path("a.toml").write_text('system = "h100"\ntp = 2\n')
    assert "a.toml:2: tp: is for a training step" in podsim.refusal("run a.toml")
    Path("b.toml").write_text('system = "h100"\nmodel = "llama-3.1-8b"\n')
    assert "only on the flow engine" in podsim.refusal("run b.toml --engine packet")
    assert "--size: the model and its layout already say" in podsim.refusal("run b.toml --size 1MiB")


@pytest.mark.slow
def test_published_runs_are_matched_within_7_percent(podsim, published):
    errors = []
    with published("measurements/training.csv").open(newline="") as file:
        for run in csv.DictReader(file):
            sizes = [int(run[name]) for name in ("layers", "hidden", "heads", "vocab")]
            model = write_model(**dict(zip(("n_layer", "n_embd", "n_head", "vocab_size"), sizes, strict=True)))
            step = podsim.time(f"train --model {model} --system {run['system']} {run['flags']}")
            errors.append(abs(step / float(run["step_s"]) - 1))
    assert sum(errors) / len(errors) <= 0.07
