"""Results that must agree with each other, and with what was asked."""

import random

import h5py
import pytest

PAIRS = (
    "run --system ideal-torus --shape 2x4x4 --seed 27 --group-size 2 --group-stride 2 --placement random"
    " --size 52386619 --algorithm hierarchical"
)


@pytest.mark.parametrize(
    "fault", ["link:chip2-chip26:100%", "link:chip2-chip26:100%@1us", "link:chip2-chip26:down@10s", "rank:3:late=0s"]
)
def test_a_fault_that_changes_nothing_leaves_the_time(podsim, fault):
    assert podsim.time(f"{PAIRS} --fault {fault}") == podsim.time(PAIRS)


@pytest.mark.parametrize(
    "line",
    [
        "--system ideal-full-mesh --ranks 17 --algorithm tree",
        "--system ideal-switch --ranks 8 --algorithm tree",
        "--system ideal-switch --ranks 8 --algorithm ring --collective broadcast",
        "--system ideal-torus --shape 4x4 --algorithm ring --collective broadcast",
    ],
)
def test_a_buffer_that_needs_one_more_chunk_is_not_faster(podsim, line):
    seeded = random.Random(2).sample(range(2**20, 2**22), 20)
    sizes = sorted({*seeded, *(chunks * 2**20 + more for chunks in (1, 2, 3) for more in (0, 1))})
    times = [row["time_s"] for row in podsim.rows(f"run {line} --size {','.join(map(str, sizes))}")]
    # A pipeline's mean chunk is rounded up to a whole byte in 32 KiB.
    assert all(later >= earlier * (1 - 1e-4) for earlier, later in zip(times, times[1:], strict=False))


@pytest.mark.parametrize("rate", ["1B/s", "3B/s", "8B/s"])
def test_a_time_that_overflows_gets_the_limits_message(podsim, rate):
    step = "train --model llama-3.1-8b --system h100 --ranks 8 --tp 8 --accumulation 1"
    for line in (step, "run --system ideal-switch --collective all-gather --size 1TiB"):
        assert "100 days" in podsim.refusal(f"{line} --set library.copy_rate={rate}")


def test_the_detail_gives_the_chip_of_each_rank(podsim):
    line = "run --system ideal-switch --ranks 4 --group-size 2 --placement 'chips:3 2 1 0'"
    podsim.text(f"{line} --fault rank:0:late=1s -o out.h5")
    with h5py.File("out.h5") as file:
        chips, finish_s = file["detail/0/ranks/chip"][:], file["detail/0/ranks/finish_s"][:]
    assert chips.tolist() == [3, 2, 1, 0]
    assert (finish_s > 1).tolist() == [False, False, True, True]
    assert (finish_s[chips] > 1).tolist() == [True, True, False, False]


def phase_causes(podsim, line):
    lines = podsim.text(f"run {line} --engine packet --explain").split("\n\n")[1].splitlines()
    return [(text.split()[0], text.split()[-1]) for text in lines[1:] if not text.startswith("launch")]


def test_explain_names_the_packet_engines_own_causes(podsim):
    lossy = "--system roce --ranks 32 --collective all-to-all --size 4MiB"
    assert phase_causes(podsim, lossy) == [("all-to-all", "nic")]
    assert phase_causes(podsim, f"{lossy} --set scale_out.loss_rate=0.001") == [("all-to-all", "loss")]
    servers = "--system h100 --network roce --ranks 16 --algorithm hierarchical --size 8MiB"
    causes = phase_causes(podsim, f"{servers} --set scale_out.loss_rate=0.01")
    assert [name for name, cause in causes if cause == "loss"] == ["all-reduce"]


@pytest.mark.parametrize(
    ("system", "links"),
    [("roce", 1), ("ideal-switch", 1), ("ideal-full-mesh", 15), ("ideal-torus --shape 4x4", 4)],
)
def test_a_protocols_rate_is_a_share_of_the_chips_own_links(podsim, system, links):
    # Each of 16 ranks sends 15/16 of the buffer, at a hundredth of its links' 50 GB/s.
    line = f"run --system {system} --ranks 16 --collective all-to-all --size 16GB --set library.simple.rate=0.01"
    assert podsim.time(line) == pytest.approx(15 / (0.01 * 50 * links), rel=1e-3)


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("chip.tflops=5", "this run is not a training step"),
        ("library.experts.rate=0.5", "no row runs dispatch or combine"),
        ("library.network_latency=1ms", "the ranks fit one domain"),
        ("scale_up.credits=4", "only --engine packet models it"),
    ],
)
def test_a_key_that_this_run_does_not_read_gets_a_warning(podsim, setting, reason):
    done = podsim.call(f"run --system h100 --set {setting}")
    assert f"has no effect, since {reason}" in done.stderr
    assert podsim.time(f"run --system h100 --set {setting}") == podsim.time("run --system h100")
