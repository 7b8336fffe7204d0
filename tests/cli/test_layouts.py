"""Where a training step's ranks go, and how `--layout` searches tori."""

from pathlib import Path

import pytest

RACKS = "train --model deepseek-v3 --system gb200-nvl72 --ranks 256 --pp 2 --ep 64 --zero 1 --accumulation 2"
TORUS = "train --model llama-3.1-8b --system tpu-v7"


def test_expert_groups_stay_within_racks(podsim):
    (row,) = podsim.rows(RACKS)
    assert (row["ranks_per_domain"], row["chips_per_domain"]) == (64, 72)
    assert "64 of each domain's 72 chips" in podsim.text(RACKS)
    assert "straddle" not in podsim.call(RACKS).stderr
    assert "expert groups straddle domains" in podsim.call(f"{RACKS} --ranks-per-domain 72").stderr
    assert podsim.time(f"{RACKS} --ranks-per-domain 72") > 1.2 * row["step_s"]


def test_each_row_of_a_sweep_uses_the_chips_that_suit_it(podsim):
    rows = podsim.rows("train --model llama-3.1-70b --system gb200-nvl72 --ranks 576 --tp 8,16,32 --accumulation 1")
    assert [row["ranks_per_domain"] for row in rows] == [72, 64, 64]


def test_a_stored_step_keeps_its_placement(podsim):
    for index, line in enumerate((RACKS, f"{TORUS} --ranks 128 --tp 8 --layout best")):
        step = podsim.time(f"{line} -o {index}.h5")
        Path("again.toml").write_text(podsim.text(f"show {index}.h5 --scenario 0"))
        assert podsim.time("train again.toml") == pytest.approx(step)


def test_the_axis_order_turns_the_torus(podsim):
    line = "train --model llama-3.1-8b --system ideal-torus --tp 8"
    patch, ring = podsim.rows(f"{line} --shape 4x8 --axis-order xy,yx")
    assert ring["step_s"] == pytest.approx(podsim.time(f"{line} --shape 8x4"))
    assert patch["step_s"] == podsim.time(f"{line} --shape 4x8") != ring["step_s"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{TORUS} --ranks 64 --axis-order xxz", "write each letter of 'xyz' once"),
        (f"{TORUS} --ranks 64 --axis-order zyx --placement random", "both place the ranks"),
        ("train --model llama-3.1-8b --system h100 --axis-order xy", "h100 is not a torus"),
    ],
)
def test_an_order_that_cannot_be_is_refused(podsim, line, message):
    assert message in podsim.refusal(line)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["llama-3.1-70b", "mixtral-8x7b"])
def test_no_shape_beats_the_best_layout(podsim, model):
    line = f"train --model {model} --system tpu-v7 --global-batch 64 --layout best"
    shaped = podsim.rows(f"{line} --shape 4x8x8,4x4x16")
    assert podsim.time(f"{line} --ranks 256") <= 1.05 * min(row["step_s"] for row in shaped)
