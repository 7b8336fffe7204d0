"""What a log says of how it ran, its failed runs, and its launcher's prefixes."""

import re

import pytest
from test_calibrate import POINTS, assert_points, log, save

CALIBRATE = "calibrate test.log --system h100"
SIZES = ",".join(str(size) for size, _ in POINTS)


def setting(variable, value):
    return f"host0:7:7 [0] NCCL INFO {variable} set by environment to {value}\n"


def times(rows):
    return [row["time_s"] for row in rows]


def run_times(podsim, flags):
    return times(podsim.rows(f"run --system h100 --ranks 8 --size {SIZES} {flags}"))


def with_algorithm_columns(choices):
    rows = iter(choices)
    text = log().replace("#wrong\n", "#wrong algo proto nchannels\n")
    return re.sub(r"(?m)^ .*float.*$", lambda row: f"{row[0]} {next(rows)} 16", text)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (setting("NCCL_ALGO", "Tree") + log(), "--algorithm tree"),
        (setting("NCCL_ALGO", "Ring") + setting("NCCL_PROTO", "LL") + log(), "--algorithm ring --protocol ll"),
        (setting("NCCL_NVLS_ENABLE", "0.") + log(), "--set library.algorithms=ring,tree"),
        (with_algorithm_columns(["TREE SIMPLE"] * 6), "--algorithm tree --protocol simple"),
    ],
    ids=["algorithm", "protocol", "nvls", "columns"],
)
def test_a_log_is_simulated_as_it_ran(podsim, text, flags):
    save(text)
    assert times(podsim.rows(CALIBRATE)) == run_times(podsim, flags) != run_times(podsim, "")
    assert podsim.call(CALIBRATE).stderr == ""


def test_a_variable_holds_for_its_own_run_and_yields_to_a_flag(podsim):
    save(log() + setting("NCCL_ALGO", "Tree") + log() + log())
    free = run_times(podsim, "")
    assert times(podsim.rows(CALIBRATE)) == free + run_times(podsim, "--algorithm tree") + free
    assert times(podsim.rows(f"{CALIBRATE} --algorithm ring")) == run_times(podsim, "--algorithm ring") * 3


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (setting("NCCL_ALGO", "^Ring") + log(), "NCCL_ALGO=^Ring, which the simulation does not follow"),
        (setting("NCCL_ALGO", "Tree") + log(collective="all-gather"), "NCCL_ALGO=Tree"),
        (setting("NCCL_P2P_DISABLE", "1.") + log(), "NCCL_P2P_DISABLE=1"),
        ("+ export NCCL_PROTO=LL\n" + log(), "NCCL_PROTO=LL"),
        (with_algorithm_columns(["TREE LL"] * 3 + ["RING LL"] * 3), "the algorithm RING or TREE by size"),
        (log().replace("] GPU", "] NVIDIA A100-SXM4-80GB"), "ran on 'NVIDIA A100-SXM4-80GB', but the chip of h100"),
        (log().replace("0 OK", "3 FAILED"), "FAILED"),
        ('export NCCL_NVLS_ENABLE="0"\n' + log(), "NCCL_NVLS_ENABLE=0"),
        ("NCCL_ALGO: Ring\n" + log(), "NCCL_ALGO=Ring"),
        (log().replace("] GPU", "] NVIDIA GeForce RTX 4090"), "ran on 'NVIDIA GeForce RTX 4090'"),
        (log().replace("] GPU", "] NVIDIA H100 PCIe"), "ran on 'NVIDIA H100 PCIe'"),
    ],
    ids=["list", "cannot run", "p2p", "echo", "columns", "device", "footer", "quotes", "colon", "number", "card"],
)
def test_what_cannot_be_followed_gets_a_warning(podsim, text, warning):
    done = podsim.call(f"calibrate {save(text)} --system h100")
    assert done.returncode == 0
    assert warning in done.stderr


def test_a_run_that_dies_before_its_header_keeps_its_variables(podsim):
    dead = setting("NCCL_ALGO", "Tree") + "host: Test CUDA failure common.cu:9 'out of memory'\n"
    line = f"calibrate {save(dead + log())} --system h100"
    assert "failed before it printed its header" in podsim.call(line).stderr
    assert times(podsim.rows(line)) == run_times(podsim, "")


def test_the_system_s_own_device_gets_no_warning(podsim):
    save(log().replace("] GPU", "] NVIDIA H100 80GB HBM3"))
    assert podsim.call(CALIBRATE).stderr == ""


@pytest.mark.parametrize("order", ["{good}{bad}", "{bad}{good}", "{bad}{good}{bad}"])
@pytest.mark.parametrize(("lines", "letters"), [(9, 0), (11, 0), (14, 0), (14, 40)])
def test_a_failed_run_leaves_the_good_ones(podsim, order, lines, letters):
    whole = log(collective="all-gather").splitlines(keepends=True)
    bad = "".join(whole[:lines]) + whole[lines][:letters] + " host0: Test NCCL failure common.cu:1 'internal error'\n"
    save(order.format(good=log(), bad=bad))
    assert_points(podsim.rows(CALIBRATE))
    assert podsim.call(CALIBRATE).stderr.count("skipped a run: test.log:") == order.count("bad")


@pytest.mark.parametrize(
    "prefix",
    [
        "(worker pid=41) ",
        "\x1b[36m(head, rank=0, pid=41, ip=10.0.0.1)\x1b[0m ",
        "nccl-1  | ",
        "test_1 | 2025-01-02T03:04:05Z ",
    ],
)
def test_the_prefixes_of_ray_and_docker_compose_are_skipped(podsim, prefix):
    save("".join(prefix + line for line in log().splitlines(keepends=True)))
    assert_points(podsim.rows(CALIBRATE))
