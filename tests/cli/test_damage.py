"""Results files and journals that a disk or a copy has damaged."""

import json
import random
from pathlib import Path

import h5py
import pytest
from stored import contents, record_ends
from test_resume import leave_unfinished

SWEEP = "run --system ideal-switch --ranks 8 --size 1KiB..16KiB --threads 1"


def flipped(data, bit):
    copy = bytearray(data)
    copy[bit // 8] ^= 1 << bit % 8
    return copy


def detail_of(path):
    with h5py.File(path) as file:
        tables = file["detail/0"]
        return {(table, name): tables[table][name][:].tobytes() for table in tables for name in tables[table]}


@pytest.mark.slow
def test_no_flipped_bit_changes_a_result_unnoticed(podsim):
    podsim.text("run --system h100 --ranks 16 -o good.h5")
    data = Path("good.h5").read_bytes()
    rows, detail = podsim.text("show good.h5 --format csv"), detail_of("good.h5")
    scenario = podsim.text("show good.h5 --scenario 0")
    refused = 0
    for bit in random.Random(1).sample(range(8 * len(data)), 1000):
        Path("bad.h5").write_bytes(flipped(data, bit))
        shown = podsim.call("show bad.h5 --format csv")
        if shown.returncode != 0:
            assert (shown.returncode, "is damaged" in shown.stderr) == (2, True), bit
            refused += 1
            continue
        assert shown.stdout == rows, bit
        if bit % 8 == 0:  # a sample, since each process takes longer than all the rest
            again = podsim.call("show bad.h5 --scenario 0")
            assert (again.returncode, again.stdout) in [(0, scenario), (2, "")], bit
        try:
            read = detail_of("bad.h5")
        except (OSError, KeyError, RuntimeError):
            continue
        assert read == detail, bit
    assert refused > 100


def test_text_keeps_its_types_for_h5py_and_its_value_after_a_flip(podsim):
    podsim.text(f"{SWEEP} -o out.h5")
    with h5py.File("out.h5") as file:
        assert file["runs/time_s"].attrs["unit"] == "s"
        assert file["runs/system"].dtype == object
    data = Path("out.h5").read_bytes()
    Path("out.h5").write_bytes(flipped(data, 8 * data.index(b"all-reduce\0")))
    assert {row["collective"] for row in podsim.rows("show out.h5")} == {"all-reduce"}


@pytest.mark.parametrize("offset", [0, 1, 5, 8, 40])  # in a record's length, its checksum and its contents
def test_a_damaged_journal_says_so_and_is_read_past_the_damage(podsim, offset):
    podsim.text(f"{SWEEP} -o whole.h5")
    data = leave_unfinished(podsim, SWEEP)
    ends = record_ends("out.h5.journal")
    Path("out.h5.journal").write_bytes(flipped(data, 8 * (ends[1] + offset)))
    says = f"'out.h5.journal' is damaged: bytes {ends[1]:,} to {ends[2] - 1:,} are unreadable"
    shown = podsim.call("show out.h5 --format json")
    assert [row["size_bytes"] for row in json.loads(shown.stdout)["results"]] == [1024, 4096, 8192, 16384]
    assert says in shown.stderr
    resumed = podsim.call(f"{SWEEP} -o out.h5 --resume")
    assert (resumed.returncode, says in resumed.stderr, "4 of 5 rows" in resumed.stderr) == (0, True, True)
    assert contents("out.h5") == contents("whole.h5")


@pytest.mark.parametrize("offset", [0, 5, 40])
def test_a_journal_with_a_damaged_heading_is_not_taken_for_an_empty_one(podsim, offset):
    damaged = flipped(leave_unfinished(podsim, SWEEP), 8 * (23 + offset))
    Path("out.h5.journal").write_bytes(damaged)
    for line in ("show out.h5", f"{SWEEP} -o out.h5 --resume"):
        assert "its heading is unreadable" in podsim.refusal(line)
    assert Path("out.h5.journal").read_bytes() == damaged


def test_a_journal_that_is_cut_short_says_so(podsim):
    Path("out.h5.journal").write_bytes(leave_unfinished(podsim, SWEEP)[:-3])
    assert "cut short or damaged at its end" in podsim.call("show out.h5").stderr
