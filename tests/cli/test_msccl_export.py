"""`podsim run --export` writes the synthesised schedule, and `podsim replay` reads, verifies and times it."""

import json
import random
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

COLLECTIVES = ["all-gather", "reduce-scatter", "all-reduce", "broadcast", "all-to-all"]
TORUS = "--system ideal-torus --shape 3x3 --fault link:chip0-chip1:25% --size 1GB"
EXPORT = "--algorithm optimal --export out.xml"
SERVERS = """format_version = 1
scale_up = { kind = "switched", chips = 3, bandwidth = "200 GB/s", latency = "0.5 us" }
scale_out = { kind = "clos", wiring = "top-of-rack", ports = 0, bandwidth = "25 GB/s", latency = "1 us" }
"""


def exported(podsim, line):
    """The row, and what was said on stderr."""
    done = podsim.call(f"run {line} {EXPORT} --format json")
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(done.stdout)["results"]
    return row, done.stderr


def assert_within_the_runtimes_limits():
    algo = ElementTree.parse("out.xml").getroot()
    assert int(algo.get("nchannels")) <= 32
    for gpu in algo:
        assert len(gpu) <= 216 and max(Counter(block.get("chan") for block in gpu).values()) <= 32
        assert max(len(block) for block in gpu) <= 256
        assert max(int(step.get("cnt")) for step in gpu.iter("step")) < 72


def damaged_fabric(chance):
    loss = chance.choice([":25%", ":50%", ":down"])
    return chance.choice(
        [
            f"--system ideal-torus --shape 3x3 --fault link:chip0-chip1{loss}",
            f"--system ideal-torus --shape 6 --fault link:chip2-chip3{loss}",
            f"--system ideal-full-mesh --ranks 6 --fault link:chip1-chip4{loss}",
            f"--system servers.toml --ranks 6 --fault link:chip0-leaf0{loss}",
        ]
    )


@pytest.mark.parametrize("seed", range(10))
def test_an_exported_schedule_replays_in_the_rows_time(podsim, seed):
    Path("servers.toml").write_text(SERVERS)
    fabric = f"{damaged_fabric(random.Random(seed))} --size 1GB"
    collective = COLLECTIVES[seed % len(COLLECTIVES)]
    row, _ = exported(podsim, f"{fabric} --collective {collective}")
    assert_within_the_runtimes_limits()
    (replayed,) = podsim.rows(f"replay out.xml {fabric}")
    assert replayed["collective"] == collective
    assert replayed["time_s"] == approx(row["time_s"], rel=0.05)


def test_the_files_ranks_are_the_users_under_a_placement(podsim):
    # The library takes these ranks domain by domain, which is not their order.
    Path("chips.txt").write_text("5\n0\n6\n1\n7\n2\n4\n3\n")
    fabric = (
        "--system h100 --ranks 8 --ranks-per-domain 4 --placement chips.txt --fault link:chip0-leaf0:10% --size 1GB"
    )
    row, _ = exported(podsim, f"{fabric} --collective all-to-all")
    assert podsim.time(f"replay out.xml {fabric}") == approx(row["time_s"], rel=0.05)


def test_of_several_groups_the_first_is_written(podsim):
    _, said = exported(podsim, f"{TORUS} --collective all-gather --group-size 3")
    assert "first of the 3 groups" in said
    assert ElementTree.parse("out.xml").getroot().get("ngpus") == "3"


def test_a_faster_algorithm_of_the_library_is_named(podsim):
    row, said = exported(podsim, "--system h100 --ranks 4 --collective all-reduce --size 64KiB")
    assert "the row's time is that of '" in said
    assert row["time_s"] == podsim.time("run --system h100 --ranks 4 --size 64KiB --algorithm best")
    assert "a verified all-reduce" in podsim.text("replay out.xml --system h100 --size 64KiB")


def test_a_file_is_replaced_only_with_force(podsim):
    Path("out.xml").write_text("mine")
    line = f"run --system ideal-switch --ranks 3 {EXPORT}"
    assert "--force" in podsim.refusal(line)
    assert Path("out.xml").read_text() == "mine"
    podsim.text(f"{line} --force")
    assert Path("out.xml").read_text().startswith("<algo ")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--export out.xml", "add --algorithm optimal"),
        (f"{EXPORT} --size 1MB,2MB", "the lists give 2 rows"),
        (f"{EXPORT} --trials 3", "leave out --trials"),
        (f"{EXPORT} --ranks 1", "sends nothing"),
        (f"{EXPORT} --ranks 1024", "past the limit of 524,288"),
        ("--algorithm optimal --export out.json", "name it FILE.xml"),
        ("--algorithm optimal --export absent/out.xml", "absent"),
    ],
)
def test_what_cannot_be_exported_is_refused_before_it_runs(podsim, flags, cause):
    assert cause in podsim.refusal(f"run --system ideal-switch {flags}")
    assert list(Path().iterdir()) == []


def test_a_run_that_fails_writes_nothing(podsim):
    done = podsim.call(f"run --system ideal-switch --ranks 3 --fault link:chip0-switch0:down {EXPORT}")
    assert done.returncode == 1 and "--export wrote nothing" in done.stderr
    assert list(Path().iterdir()) == []
