"""The column `evidence`, and how the terminal shows it."""

from pathlib import Path

import pytest

SYSTEM = """
basis = "fitted"
compared = [
  "all-reduce,all-gather ranks=4..16 size=1KiB..1MiB",
  "all-to-all ranks=16..32 size=1MiB network=efa",
  "broadcast ranks=16 size=1MiB ranks_per_domain=2..4",
  "send-recv ranks=16 size=1MiB group_size=4",
  "train ranks=8..16",
]

[chip]
tflops = 1000
memory = "10 TB"
memory_bandwidth = "3 TB/s"

[scale_up]
kind = "switched"
chips = 8
bandwidth = "100 GB/s"

[scale_out]
kind = "clos"
bandwidth = "400 Gb/s"
"""
RUN = "run --system mine.toml --size 1MiB"
TRAIN = "train --system mine.toml --model llama-3.1-8b"


@pytest.fixture
def evidence(podsim):
    Path("mine.toml").write_text(SYSTEM)
    return lambda line: " ".join(row["evidence"] for row in podsim.rows(line))


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ("--ranks 4", "--ranks 3"),
        ("--ranks 16", "--ranks 24"),
        ("--collective all-gather", "--collective reduce-scatter"),
        ("--ranks 8 --network efa", "--ranks 16 --network efa"),
        ("--ranks 32 --collective all-to-all --network efa", "--ranks 32 --collective all-to-all"),
        ("--ranks 16 --ranks-per-domain 8", "--ranks 16 --ranks-per-domain 4"),
        ("--ranks 16 --collective broadcast --ranks-per-domain 4", "--ranks 16 --collective broadcast"),
        ("--ranks 16 --collective send-recv --group-size 4", "--ranks 16 --collective send-recv"),
        ("--group-size 8", "--group-size 4"),
        ("--engine packet", "--fault link:chip0-switch0:50%"),
        ("--algorithm auto", "--algorithm ring"),
        ("--placement packed", "--placement random"),
        ("--set chip.tflops=1", "--set scale_up.bandwidth=1GB/s"),
        ("--set scale_up.chips=8", "--set library.launch_latency=1us"),
    ],
)
def test_a_row_is_measured_only_inside_what_was_compared(evidence, inside, outside):
    assert (evidence(f"{RUN} {inside}"), evidence(f"{RUN} {outside}")) == ("measured", "extrapolated")


def test_the_sizes_include_both_ends(evidence):
    assert evidence("run --system mine.toml --size 512,1KiB,1MiB,2MiB") == "extrapolated measured measured extrapolated"


def test_a_training_step_is_measured_inside_its_ranks_on_the_same_chip(evidence):
    assert evidence(f"{TRAIN} --ranks 8,16,32") == "measured measured extrapolated"
    assert evidence(f"{TRAIN} --set chip.usd_per_hour=1") == "measured"
    assert evidence(f"{TRAIN} --set chip.tflops=1") == "extrapolated"
    assert evidence(f"{TRAIN} --cp 2") == "extrapolated"
    assert evidence("train --system mine.toml --model mixtral-8x7b") == "extrapolated"


def test_a_file_inherits_comparisons_only_with_the_same_hardware(evidence):
    Path("same.toml").write_text('extends = "mine.toml"\ndescription = "Ours"\n')
    Path("other.toml").write_text('extends = "mine.toml"\n[scale_out]\noversubscription = 4\n')
    Path("bare.toml").write_text(SYSTEM[SYSTEM.index("[chip]") :])
    systems = "same.toml,other.toml,bare.toml,ideal-switch"
    assert evidence(f"run --system {systems} --size 1MiB") == "measured extrapolated data-sheet textbook"


def test_other_workloads_are_never_measured(podsim, evidence):
    Path("traffic.csv").write_text("src,dst,bytes\n0,7,1024\n")
    Path("jobs.toml").write_text('system = "mine.toml"\nsize = "1MiB"\n[[job]]\nranks = 8\n')
    assert evidence("replay traffic.csv --system mine.toml") == evidence("run jobs.toml") == "extrapolated"
    for command, study in (("search", "mix"), ("schedule", "job")):
        assert set(evidence(f"ocs {command} {podsim.root}/configs/ocs/{study}.toml").split()) == {"data-sheet"}


def test_the_keys_are_no_part_of_a_studys_identity(podsim, evidence):
    assert evidence(f"{RUN} -o out.h5") == "measured"
    Path("mine.toml").write_text(SYSTEM[SYSTEM.index("[chip]") :])
    assert "1 of 1 rows are finished" in podsim.call(f"{RUN} -o out.h5 --resume").stderr


def test_the_table_marks_only_what_is_in_doubt(podsim, evidence):
    assert not {"measured", "evidence", "textbook"} & set(podsim.text(RUN).split())
    assert podsim.text(f"{RUN} --ranks 64").splitlines()[0].endswith(", extrapolated")
    assert podsim.text("run --system gaudi3").splitlines()[0].endswith(", from data sheets")
    mixed = podsim.text(f"{RUN} --ranks 8,64").splitlines()
    assert [line.split()[-1] for line in (mixed[1], *mixed[-2:])] == ["evidence", "measured", "extrapolated"]
    assert "compares measured systems with ones from data sheets" in podsim.text("run --system mine.toml,gaudi3")
    assert "compares" not in podsim.text("run --system ideal-switch,gaudi3")


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("all-redcue ranks=8 size=1MiB", "all-reduce"),
        ("all-reduce size=1MiB", "needs the ranks"),
        ("all-reduce ranks=8", "needs the sizes"),
        ("all-reduce ranks=16..8 size=1MiB", "not a range"),
        ("all-reduce 8 1MiB", "NAME=VALUE"),
        ("all-reduce ranks=8 ranks=16 size=1MiB", "repeats a term"),
        ("all-reduce ranks=8 size=1MiB network=wifi", "infiniband"),
        ("train ranks=8 size=1MiB", "without a size"),
    ],
)
def test_a_bad_entry_is_refused(podsim, entry, complaint):
    Path("bad.toml").write_text(f'extends = "h100"\ncompared = ["{entry}"]\n')
    message = podsim.refusal("run --system bad.toml")
    assert "bad.toml:2: compared" in message and complaint in message


def test_every_preset_states_its_basis_and_no_error(podsim):
    for row in podsim.rows("systems"):
        assert row["basis"] in ("fitted", "data-sheet", "textbook")
        assert (row["basis"] == "textbook") == row["system"].startswith("ideal-")
        assert "%" not in row["evidence"] and "validated" not in row["evidence"].replace("not validated", "")
    rows = podsim.rows("run --system h100,h100-roce-24k,vera-rubin-nvl72 --ranks 8,4032 --size 1MiB")
    assert [row["evidence"] for row in rows] == ["measured", *["extrapolated"] * 3, *["data-sheet"] * 2]
