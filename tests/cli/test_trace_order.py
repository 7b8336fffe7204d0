"""What a Chakra trace leaves unsaid: the order of its streams, its missing ranks, and the rate of its FLOPs."""

import json
import random

import pytest
from chakra import ALL_REDUCE, BOOL, collective, compute, field, group_node, host, node, receive, save, send

REPLAY = "replay trace --system ideal-switch --algorithm ring"
SIZE = 50_000_000
SUM_S = 6 * (1e-6 + SIZE / 4 / 50e9)  # a ring all-reduce on 4 ranks
ON_GPU = {"is_cpu_op": (BOOL, 0)}


@pytest.mark.parametrize("label", ["stream", "tid"])
@pytest.mark.parametrize("stream", [7, 20])
def test_a_collective_waits_for_the_kernels_launched_before_it(podsim, label, stream):
    save([[compute(1, 6000, **ON_GPU, **{label: 7}), collective(2, ALL_REDUCE, SIZE, **ON_GPU, **{label: stream})]] * 4)
    assert podsim.time(REPLAY) == pytest.approx(6e-3 + SUM_S)
    assert "No other stream is assumed to wait for communication" in podsim.call(REPLAY).stderr


@pytest.mark.parametrize(("stream", "expected"), [(7, SUM_S + 6e-3), (20, 6e-3)])
def test_only_its_own_stream_waits_for_a_collective(podsim, stream, expected):
    save([[collective(1, ALL_REDUCE, SIZE, stream=stream), compute(2, 6000, stream=7)]] * 4)
    assert podsim.time(REPLAY) == pytest.approx(expected)


def test_launches_give_the_order_where_ids_do_not(podsim):
    launches = [host(1, 10), host(2, 10, [1])]
    save([[*launches, collective(8, ALL_REDUCE, SIZE, [2], stream=20), compute(9, 6000, [1], stream=7)]] * 4)
    assert podsim.time(REPLAY) == pytest.approx(10e-6 + 6e-3 + SUM_S)


def test_a_trace_that_says_what_a_collective_waits_for_is_believed(podsim):
    kernels = [compute(1, 1000, stream=7), compute(2, 6000, [1], stream=7)]
    save([[*kernels, collective(3, ALL_REDUCE, SIZE, [1], stream=20)]] * 4)
    assert podsim.time(REPLAY) == pytest.approx(7e-3)
    assert podsim.call(REPLAY).stderr == ""


def test_a_receive_before_a_send_on_one_stream_does_not_deadlock(podsim):
    save(
        [
            [receive(1, peer, SIZE, stream=7), send(2, peer, SIZE, stream=7), compute(3, 500, stream=7)]
            for peer in (1, 0)
        ]
    )
    assert podsim.time("replay trace --system ideal-switch") == pytest.approx(1e-6 + SIZE / 50e9 + 500e-6)


def test_one_stream_takes_the_sum_of_its_kernels(podsim):
    for seed in range(5):
        micros = random.Random(seed).choices([0, 0, 300, 2000], k=12)
        kernels = [
            compute(index, time, stream=7) if time else collective(index, ALL_REDUCE, SIZE, stream=7)
            for index, time in enumerate(micros, 1)
        ]
        save([kernels] * 4)
        assert podsim.time(REPLAY) == pytest.approx(sum(micros) * 1e-6 + micros.count(0) * SUM_S)


def test_launched_kernels_without_streams_get_a_warning(podsim):
    save([[host(1, 10), compute(2, 6000, [1]), collective(3, ALL_REDUCE, SIZE, [1])]] * 4)
    assert "communication overlaps all compute" in podsim.call(REPLAY).stderr


def test_a_real_step_slows_down_with_its_links(podsim, published):
    trace = published("samples/chakra/pytorch_ddp_rank0")
    rates = "--set scale_up.bandwidth=400Gb/s,10Gb/s,5Gb/s"
    times = [row["time_s"] for row in podsim.rows(f"replay {trace} --system ideal-switch --ranks 8 {rates}")]
    assert times == sorted(set(times))
    assert times[1:] == pytest.approx([0.305, 0.380], rel=0.05)


def sized_group(name):
    values = json.dumps([{"pg_name": name, "ranks": [], "group_size": 8}])
    return node(1, 1, name="## process_group:init ##", extra=field(8, field(1, f"['{values}']")))


@pytest.mark.parametrize("groups", [sized_group("0"), sized_group("default"), group_node(1, {"5": [6, 7]})])
def test_missing_rank_files_are_refused_with_both_counts(podsim, groups):
    save([[groups, collective(2, ALL_REDUCE, SIZE)]] * 2)
    assert "name 8 ranks, but only 2 have a file" in podsim.refusal(REPLAY)


def test_flops_run_at_the_matmul_efficiency(podsim):
    save([[compute(1, 0, num_ops=10**15)]])
    line = "replay trace --system h100 --ranks 1 --set chip.tflops=1000 --set chip.matmul_efficiency=0.5,0.25"
    assert [row["time_s"] for row in podsim.rows(line)] == pytest.approx([2, 4])
