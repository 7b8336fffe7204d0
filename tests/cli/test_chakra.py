"""On ideal-switch a message of n bytes takes 1 us + n / 50 GB/s, and a ring takes that for each of its rounds."""

import gzip
import json
import os
import random
import struct
from pathlib import Path

import chakra
import h5py
import pytest
from chakra import ALL_GATHER, ALL_REDUCE, collective, compute, host, receive, save, send
from pytest import approx

pytestmark = pytest.mark.skipif(os.environ.get("PODSIM_READS_CHAKRA") == "0", reason="built without protozero")

IDEAL = "replay trace --system ideal-switch"
RING = f"{IDEAL} --algorithm ring"
MB = 10**6


def message(size):
    return 1e-6 + size / 50e9


def ring_all_reduce(ranks, size):
    return 2 * (ranks - 1) * message(size / ranks)


@pytest.mark.parametrize(
    "size",
    [
        (chakra.INT64, MB),
        (chakra.UINT64, MB),
        (chakra.INT32, MB),
        (chakra.UINT32, MB),
        (chakra.SINT64, 2 * MB),  # zigzag
        str(MB),
    ],
)
def test_a_size_is_read_from_whichever_field_holds_it(podsim, size):
    save([[collective(0, ALL_REDUCE, size)]] * 4)
    assert podsim.time(RING) == approx(ring_all_reduce(4, MB))


def test_a_collective_waits_for_its_last_member(podsim):
    low = [collective(1, ALL_GATHER, 128)]
    high = [collective(0, ALL_REDUCE, 1024, group="1"), collective(1, ALL_GATHER, 128, [0])]
    save([low] * 4 + [high] * 4, {"1": [4, 5, 6, 7]})
    assert podsim.time(RING) == approx(ring_all_reduce(4, 1024) + 7 * message(128))
    assert podsim.time(RING) == approx(13.049e-6, abs=0.5e-9)


@pytest.mark.parametrize(
    ("operation", "counts", "expected"),
    [
        (ALL_GATHER, "input", 3 * message(MB)),
        (ALL_GATHER, "whole", 3 * message(MB / 4)),
        (ALL_GATHER, "both", 3 * message(MB / 5)),  # one share in, and four out
        (chakra.REDUCE_SCATTER, "input", 3 * message(MB / 4)),
        (chakra.ALL_TO_ALL, "input", message(3 * MB / 4)),
        (chakra.ALL_TO_ALL, "both", message(3 * MB / 8)),
        (chakra.GATHER, "input", message(3 * MB)),
        (chakra.SCATTER, "input", message(3 * MB / 4)),
        (chakra.BARRIER, "input", ring_all_reduce(4, 4)),
    ],
)
def test_what_a_size_counts(podsim, operation, counts, expected):
    save([[collective(0, operation, MB)]] * 4)
    line = IDEAL if operation in (chakra.ALL_TO_ALL, chakra.GATHER, chakra.SCATTER) else RING
    assert podsim.time(f"{line} --comm-size {counts}") == approx(expected)


def test_communication_is_hidden_only_as_far_as_dependencies_allow(podsim):
    nodes = [host(0, 5), compute(1, 100, [0]), collective(2, ALL_REDUCE, 10 * MB, [1]), compute(3, 40, [1])]
    save([[*nodes, compute(4, 7, [2, 3])]] * 4)
    (row,) = podsim.rows(RING)
    reduced = ring_all_reduce(4, 10 * MB)
    assert row["time_s"] == approx(112e-6 + reduced)
    split = [row[f"{part}_s"] for part in ("compute", "host", "hidden", "exposed")]
    assert split == approx([147e-6, 5e-6, 40e-6, reduced - 40e-6])


def test_a_rank_runs_one_node_of_each_kind_at_a_time_lowest_id_first(podsim):
    save([[compute(7, 30), compute(2, 10), host(3, 35), send(9, 1, MB, [2])], [receive(0, 0, MB), compute(1, 50, [0])]])
    assert podsim.time(IDEAL) == approx(10e-6 + message(MB) + 50e-6)


@pytest.mark.parametrize("operation", [ALL_REDUCE, chakra.REDUCE, chakra.BROADCAST, chakra.GATHER, chakra.SCATTER])
@pytest.mark.parametrize("straggler", [0, 3])
def test_a_straggler_holds_up_a_collective_on_both_engines(podsim, operation, straggler):
    line = "replay trace --system h100 --ranks 4 --engine flow,packet"
    save([[collective(1, operation, 10 * MB)]] * 4)
    alone = podsim.rows(line)
    ranks = [[collective(1, operation, 10 * MB)]] * 4
    ranks[straggler] = [compute(0, 1000), collective(1, operation, 10 * MB, [0]), compute(2, 500, [1])]
    save(ranks)
    for row, other in zip(podsim.rows(line), alone, strict=True):
        assert row["time_s"] == approx(1.5e-3 + other["time_s"], rel=1e-3)
        assert row["hidden_s"] == 0


def test_a_send_ends_when_it_arrives_on_both_engines(podsim):
    sender = [node for at in range(0, 40, 2) for node in (compute(at, 1, range(at)[-1:]), send(at + 1, 1, 1000, [at]))]
    save([sender, [receive(number, 0, 1000) for number in range(20)]])
    flow, packet = podsim.rows(f"{IDEAL} --engine flow,packet")
    assert flow["time_s"] == approx(20 * (1e-6 + message(1000)))
    # The switch stores each packet before it forwards it, and a send may start a link's latency late.
    assert 20 * (1e-6 + message(2000)) <= packet["time_s"] <= 20 * (1.5e-6 + message(2000))


def test_rank_0_is_repeated_on_as_many_ranks_as_its_groups_need(podsim):
    save(
        [[collective(1, ALL_REDUCE, MB, group="a"), collective(2, ALL_REDUCE, MB, group="b")]],
        {"a": [0, 1], "b": [0, 1, 2]},
    )
    assert podsim.rows(IDEAL)[0]["ranks"] == 6
    save([[chakra.group_node(0, {"0": list(range(16)), "a": [0, 1]}), collective(1, ALL_REDUCE, MB, group="a")]])
    assert podsim.rows(IDEAL)[0]["ranks"] == 16


def test_a_group_0_of_some_ranks_is_refused(podsim):
    save([[collective(0, ALL_REDUCE, MB, group="0")]], {"0": [0, 1], "1": [2, 3]})
    assert "job.json: group '0' lists 2 of the 4 ranks" in podsim.refusal(IDEAL)


def test_compute_without_a_duration_follows_the_roofline(podsim):
    # The chip does 1e15 operations and moves 4e12 bytes a second.
    save([[compute(0, 0, num_ops=10**12, tensor_size=MB), compute(1, 0, num_ops=10**9, tensor_size=8 * 10**9)]] * 2)
    assert podsim.time(IDEAL) == approx(1e-3 + 2e-3)


def test_messages_pair_by_tag_and_then_in_order(podsim):
    sends = [send(0, 1, MB, tag=1), send(1, 1, 2 * MB, tag=2), send(2, 1, 3 * MB, tag=1)]
    receives = [receive(0, 0, 2 * MB, tag=2), receive(1, 0, MB, tag=1), receive(2, 0, 3 * MB, tag=1)]
    save([sends, [*receives, compute(3, 1000, [0])]])
    assert podsim.time(IDEAL) == approx(message(MB) + message(2 * MB) + 1e-3)


def test_groups_come_from_a_node_a_file_or_their_users(podsim):
    groups = {"a": [0, 1], "b": [2, 3]}
    ranks = [[collective(1, ALL_REDUCE, MB, group=name)] for name in "aabb"]
    save(ranks, groups)
    assert podsim.time(RING) == approx(ring_all_reduce(2, MB))
    save([[chakra.group_node(0, groups), *nodes] for nodes in ranks])
    assert podsim.time(RING) == approx(ring_all_reduce(2, MB))
    assert podsim.call(RING).stderr == ""
    save(ranks)
    assert podsim.time(RING) == approx(ring_all_reduce(2, MB))
    assert "a group is taken to be the ranks that use it" in podsim.call(RING).stderr


@pytest.mark.parametrize("system", ["ideal-switch", "roce --set scale_out.oversubscription=4", "h100"])
def test_rank_0_alone_is_as_if_every_rank_had_its_file(podsim, system):
    def nodes(group):
        for first in range(0, 18, 3):
            yield compute(first, 20, [first - 2] * (first > 0))
            yield collective(first + 1, ALL_REDUCE, 4 * MB, [first], group)
            yield collective(first + 2, chakra.ALL_TO_ALL, MB, [first + 1])

    line = f"replay trace --system {system} --ranks 64"
    groups = {f"g{first}": list(range(first, 64, 4)) for first in range(4)}
    save([nodes(f"g{rank % 4}") for rank in range(64)], groups)
    whole = podsim.time(line)
    save([nodes("g0")], groups)
    assert podsim.time(line) == approx(whole, rel=0.01)
    assert "of rank 0 alone, repeated on every rank" in podsim.text(line)


def test_a_trace_is_found_by_folder_prefix_or_file_plain_or_gzipped(podsim):
    save([[collective(0, ALL_REDUCE, 12 * MB)]] * 12, zipped=True)
    for name in ("trace", "trace/", "trace/job", "trace/job.", "trace/job.11.et.gz"):
        assert podsim.time(RING.replace("trace", name)) == approx(ring_all_reduce(12, 12 * MB))
    Path("trace/job.5.et.gz").unlink()
    assert "no trace/job.5.et" in podsim.refusal(IDEAL)


def test_the_inventory_counts_a_collective_once_and_stays_out_of_json(podsim):
    save([[compute(0, 3), collective(1, ALL_REDUCE, MB), collective(2, ALL_REDUCE, 24)]] * 4)
    lines = [line.split() for line in podsim.text(IDEAL).splitlines()]
    assert ["all-reduce", "2", "1,000,024", "-"] in lines
    assert ["compute", "4", "-", "12.00", "us"] in lines
    done = podsim.call(f"{IDEAL} --format json")
    assert "12 nodes on 4 ranks" in done.stderr
    assert json.loads(done.stdout)["results"][0]["size_bytes"] == MB + 24


def test_results_and_the_timeline_are_stored(podsim):
    save([[compute(0, 30), collective(1, ALL_REDUCE, MB, [0])]] * 4)
    time = podsim.time(f"{IDEAL} -o out.h5 --trace out.json")
    with h5py.File("out.h5") as file:
        assert file["runs/compute_s"][0] == approx(30e-6)
        Path("again.toml").write_text(file["runs/scenario"].asstr()[0])
    assert podsim.time("run again.toml") == time
    names = {event["name"] for event in json.loads(Path("out.json").read_text())["traceEvents"]}
    assert "compute" in names
    assert "late-rank" not in podsim.text(f"{IDEAL} --explain")


@pytest.mark.parametrize(
    ("ranks", "parts"),
    [
        (
            [[collective(3, ALL_REDUCE, None, name="grad")]] * 2,
            ["job.0.et", "rank 0's node 3 ('grad')", "no comm_size"],
        ),
        ([[collective(3, ALL_REDUCE, -1)]] * 2, ["rank 0's node 3", "comm_size is -1"]),
        ([[collective(3, 12, 8)]] * 2, ["rank 0's node 3", "comm_type is 12"]),
        ([[compute(0, 1)], [receive(4, 0, 8)]], ["rank 1's node 4 receives from rank 0", "no send"]),
        ([[send(4, 1, 8, tag=1)], [receive(4, 0, 8, tag=2)]], ["rank 0's node 4 sends to rank 1 with tag 1"]),
        ([[send(4, 1, 8)], [receive(5, 0, 9)]], ["rank 0's node 4 sends 8 bytes", "rank 1's node 5, receives 9"]),
        ([[send(4, None, 8)]], ["rank 0's node 4", "no comm_dst"]),
        ([[compute(0, 1)], [compute(5, 1, [6]), compute(6, 1, [5])]], ["cycle", "rank 1's node 5", "rank 1's node 6"]),
        ([[receive(0, 1 - rank, 8), send(1, 1 - rank, 8, [0])] for rank in (0, 1)], ["deadlock", "rank 1's node 1"]),
        ([[compute(0, 1, [9])]], ["rank 0's node 0 depends on node 9"]),
        ([[compute(2, 1), compute(1, 1), compute(2, 1)]], ["rank 0's node 2", "ids must differ"]),
        ([[collective(2, ALL_REDUCE, 8)], [compute(0, 1)]], ["rank 0's node 2 waits for rank 1"]),
        ([[collective(2, ALL_REDUCE, 8)], [collective(6, ALL_GATHER, 8)]], ["rank 0's node 2", "rank 1's node 6"]),
        ([[collective(2, ALL_REDUCE, 8, group="tp")]], ["job.json", "group 'tp'"]),
    ],
)
def test_a_trace_that_cannot_finish_is_refused_by_rank_and_node(podsim, ranks, parts):
    save(ranks)
    message = podsim.refusal(IDEAL)
    assert all(part in message for part in parts), message


GOOD = chakra.file_of([compute(number, 1) for number in range(50)])
NESTED = chakra.node(0, 1, name="process_group:init", extra=chakra.field(8, chakra.field(1, "[" * 100_000)))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (GOOD[:-2], "record 51: the file ends"),
        (gzip.compress(GOOD)[:-20], "cut short"),
        (b'{"schema": "1.0.2", "nodes": []}', "it is JSON"),
        (GOOD + chakra.varint(2**24 + 1), "limit of 16 MiB for a record"),
        (gzip.compress(GOOD, 0) + bytes(3 * MB) + struct.pack("<I", 2**31 + 1), "limit of 2 GiB"),
        (chakra.file_of([NESTED]), "limit of 64 levels"),
    ],
    ids=["empty", "cut", "cut gzip", "json", "long record", "long gzip", "nested"],
)
def test_a_damaged_or_oversized_file_is_refused(podsim, data, cause):
    save([[]])
    Path("trace/job.0.et").write_bytes(data)
    message = podsim.refusal(IDEAL)
    assert "trace/job.0.et" in message and cause in message


def random_trace(chance, chain):
    """Events happen in one order for all ranks, so it can finish. As a chain, each waits for the rank's last."""
    count = chance.randint(2, 6)
    ranks = [[] for _ in range(count)]
    groups = {str(name): sorted(chance.sample(range(count), chance.randint(2, count))) for name in (1, 2)}
    clocks = [0.0] * count

    def add(rank, make, *values, **more):
        number = len(ranks[rank])
        after = range(number)[-1:] if chain else chance.sample(range(number), min(number, chance.randint(0, 3)))
        ranks[rank].append(make(number, *values, after=after, **more))

    for tag in range(40):
        one, other = chance.sample(range(count), 2)
        size = 60 * chance.randint(1, 2000)
        match chance.randrange(3):
            case 0:
                add(one, chance.choice([compute, host]), size // 3000 + 1)
                clocks[one] += (size // 3000 + 1) * 1e-6
            case 1 if not chain:
                add(one, send, other, size, tag=tag)
                add(other, receive, one, size, tag=tag)
            case _:
                name = chance.choice("12")
                for rank in groups[name]:
                    add(rank, collective, ALL_REDUCE, size, group=name)
                end = max(clocks[rank] for rank in groups[name]) + ring_all_reduce(len(groups[name]), size)
                clocks = [end if rank in groups[name] else clock for rank, clock in enumerate(clocks)]
    return ranks, groups, max(clocks)


@pytest.mark.parametrize("seed", range(15))
def test_random_chains_take_what_each_ranks_clock_says(podsim, seed):
    ranks, groups, expected = random_trace(random.Random(seed), chain=True)
    save(ranks, groups)
    assert podsim.time(RING) == approx(expected)


@pytest.mark.parametrize("seed", range(15))
def test_random_traces_finish_on_both_engines_whatever_the_order_of_their_records(podsim, seed):
    chance = random.Random(seed)
    ranks, groups, _ = random_trace(chance, chain=False)
    save(ranks, groups)
    flow, packet = podsim.rows(f"{RING} --engine flow,packet")
    for row in (flow, packet):
        assert row["time_s"] >= row["bound_s"] * (1 - 1e-9) > 0
        assert row["compute_s"] + row["host_s"] + row["exposed_s"] == approx(row["time_s"])
        assert 0 <= row["hidden_s"] <= (row["compute_s"] + row["host_s"]) * (1 + 1e-9)
    assert packet["time_s"] == approx(flow["time_s"], rel=0.2)
    assert podsim.time(f"{RING} --engine packet --threads 3") == packet["time_s"]
    save([chance.sample(nodes, len(nodes)) for nodes in ranks], groups)
    assert podsim.time(RING) == flow["time_s"]
