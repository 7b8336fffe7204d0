"""On ideal-switch a message of n bytes takes 1 us + n / 50 GB/s."""

import random
from pathlib import Path

import h5py
import pytest
from msccl import all_pairs, block, chain, ring, step, xml_of
from pytest import approx

MIB = 2**20
LINE = "replay mine.xml --system ideal-switch --size 12MB"


def save(gpus, **heading):
    Path("mine.xml").write_text(xml_of(gpus, **heading))


def steps_of(gpus, rank):
    return gpus[rank][0][1]


@pytest.mark.parametrize("ranks", [2, 3, 8])
def test_a_ring_takes_its_rounds(podsim, ranks):
    save(ring(ranks))
    # Chunks of at most 1 MiB are not sliced.
    flow, packet = podsim.rows(f"replay mine.xml --system ideal-switch --size {ranks}MB --engine flow,packet")
    assert flow["time_s"] == approx(2 * (ranks - 1) * (1e-6 + 1e6 / 50e9))
    assert packet["time_s"] == approx(flow["time_s"], rel=0.01)
    assert (flow["ranks"], flow["collective"], flow["algorithm"]) == (ranks, "all-reduce", "mine")


def test_a_sliced_ring_pays_latency_once_in_each_pass(podsim):
    save(ring(4))
    flow, packet = podsim.rows("replay mine.xml --system ideal-switch --size 32MiB --engine flow,packet")
    # Chunks of 8 MiB take 4 passes. Within a pass, one slice arrives while the other is sent.
    assert flow["time_s"] == approx(4e-6 + 6 * 8 * MIB / 50e9)
    assert packet["time_s"] == approx(flow["time_s"], rel=0.01)


@pytest.mark.parametrize(("proto", "slice_bytes"), [("Simple", MIB), ("LL128", 288_000)])
def test_slices_follow_each_other_down_a_chain(podsim, proto, slice_bytes):
    save(chain(4), coll="broadcast", proto=proto)
    message = 4 * slice_bytes  # a step moves a slice of each of its four chunks
    flow, packet = podsim.rows(f"replay mine.xml --system ideal-switch --size {6 * message} --engine flow,packet")
    assert flow["time_s"] == approx(3e-6 + (6 + 2) * message / 50e9)
    assert packet["time_s"] == approx(flow["time_s"], rel=0.01)


def test_a_sender_waits_for_room_in_the_fifo(podsim):
    # Rank 0 sends to ranks 1 and 2 in turn, and each of the 8 passes moves 2 MiB. Rank 1 begins late, and until then
    # takes nothing from the FIFO, which holds 2 passes. So 6 passes of both sends are still to come.
    gpus = [
        [block([step("s")], send=1), block([step("s", wait=(0, 0))], send=2)],
        [block([step("nop"), step("r")], recv=0)],
        [block([step("r")], recv=0)],
    ]
    save(gpus, coll="broadcast", nchunksperloop=1)
    line = "replay mine.xml --system ideal-switch --size 16MiB --fault rank:1:late=10ms --engine flow,packet"
    for row in podsim.rows(line):
        assert row["time_s"] - 10e-3 == approx(6 * 2 * 2 * MIB / 50e9, rel=0.02)


def test_a_huge_buffer_has_a_bounded_number_of_slices(podsim):
    save(chain(4), coll="broadcast")
    assert podsim.time("replay mine.xml --system ideal-switch --size 1TB") == approx(3e-6 + 20 * (512 + 2) / 512)


def test_the_best_built_in_algorithm_and_the_bound_stand_beside_it(podsim):
    save(all_pairs(4), coll="alltoall", inplace=0)
    (row,) = podsim.rows(LINE)
    (own,) = podsim.rows("run --system ideal-switch --ranks 4 --collective all-to-all --size 12MB")
    assert row["time_s"] == approx(2e-6 + 9e6 / 50e9)  # chunks of 3 MB take 2 passes
    assert (row["builtin_algorithm"], row["builtin_s"]) == (own["algorithm"], own["time_s"])
    assert row["bound_s"] == own["bound_s"]


def test_a_stored_scenario_holds_the_algorithm(podsim):
    save(ring(4))
    time = podsim.time(f"{LINE} -o out.h5")
    Path("mine.xml").unlink()
    with h5py.File("out.h5") as file:
        Path("again.toml").write_text(file["runs/scenario"].asstr()[0])
    assert podsim.time("run again.toml") == time


def test_a_file_as_windows_saves_it(podsim):
    save(ring(4))
    time = podsim.time(LINE)
    text = '<?xml version="1.0"?>\n<!-- mine -->\n' + xml_of(ring(4), coll="AllReduce")
    for encoding in ("utf-8-sig", "utf-16"):
        Path("mine.xml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert podsim.time(LINE) == time


def test_a_wrong_result_names_the_rank_and_the_step(podsim):
    gpus = ring(4)
    steps_of(gpus, 2)[-1]["type"] = "rrc"  # adds its own chunk a second time
    save(gpus)
    message = podsim.refusal(LINE)
    assert "not a correct all-reduce" in message and "rank 2, block 0, step 6" in message


def test_an_unmatched_receive_names_the_rank_and_the_step(podsim):
    gpus = ring(4)
    steps_of(gpus, 1).append(step("r"))
    save(gpus)
    assert "rank 1, block 0, step 7 (r) receives from rank 0" in podsim.refusal(LINE)


def test_a_deadlock_names_who_waits(podsim):
    save([[block([step("r"), step("s")], 1 - rank, 1 - rank)] for rank in (0, 1)])
    message = podsim.refusal(LINE)
    assert "deadlock" in message and "rank 0, block 0, step 0 (r) waits for rank 1, block 0, step 1 (s)" in message


def test_blocks_that_share_a_chunk_must_be_ordered(podsim):
    def gpus(wait):
        return [
            [
                block([step("s", count=2)], send=1 - rank),
                block([step("rrc", count=2, wait=wait)], recv=1 - rank),
            ]
            for rank in (0, 1)
        ]

    save(gpus((0, 0)))
    assert podsim.time(LINE) == approx(1e-6 + 12e6 / 50e9)
    save(gpus((-1, -1)))
    assert "race for input chunk 0" in podsim.refusal(LINE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('type="rrs"', 'type="ra"', "mine.xml:5: <step> has type 'ra'"),
        ('ngpus="4"', 'ngpus="5"', "ngpus 5, but 4 <gpu>"),
        ('srcoff="3"', 'srcoff="4"', "rank 0, block 0, step 1 (rrs) uses input chunk 4"),
        ('send="1"', 'send="9"', "mine.xml:3: <tb> has send '9'; it must be from -1 to 3"),
        ("</tb>", "<a>" * 100_000 + "</a>" * 100_000 + "</tb>", "<a> does not belong here"),
        ("</algo>", "", "is not valid XML"),
        ('nchunksperloop="4"', 'nchunksperloop="8000000"', "past the limit"),
    ],
    ids=["type", "count", "offset", "peer", "nested", "cut", "large"],
)
def test_a_bad_file_is_refused(podsim, old, new, cause):
    Path("mine.xml").write_text(xml_of(ring(4)).replace(old, new, 1))
    assert cause in podsim.refusal(LINE)


@pytest.mark.parametrize("seed", range(20))
def test_moving_any_chunk_that_a_ring_reads_or_writes_is_caught(podsim, seed):
    chance = random.Random(seed)
    ranks = chance.randint(2, 7)
    gpus = ring(ranks)
    one = chance.choice(steps_of(gpus, chance.randrange(ranks)))
    used = chance.choice(
        {"s": ["srcoff"], "rrs": ["srcoff"], "rrcs": ["srcoff", "dstoff"]}.get(one["type"], ["dstoff"])
    )
    one[used] = (int(one[used]) + chance.randrange(1, ranks)) % ranks
    save(gpus)
    assert "not a correct all-reduce" in podsim.refusal(LINE)
