"""Results files that the release wrote still open whole, run again and resume."""

import math
from pathlib import Path

import h5py
import pytest
from record import RELEASE, lost

every_workload = pytest.mark.parametrize("kind", RELEASE["workloads"])


def stored_rows(kind):
    """The rows as h5py reads them, with the values that JSON has, and without their scenarios."""

    def values(dataset):
        if h5py.check_string_dtype(dataset.dtype):
            return list(dataset.asstr())
        return [None if math.isnan(value) else value for value in dataset[:].tolist()]

    with h5py.File(f"{kind}.h5") as file:
        columns = {name: values(dataset) for name, dataset in file["runs"].items() if name != "scenario"}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def assert_same_rows(stored, printed):
    assert [lost(*pair) for pair in zip(stored, printed, strict=True)] == [{}] * len(stored)


def corrected_step_s(podsim, kind, row):
    """What the release's command now gives for a row's layout.

    The model has experts. The release ran the router on a whole tensor group's tokens, sorted them only once, and kept
    context groups out of expert groups, so its times are not the ones to expect.
    """
    keys = ("tp", "cp", "pp", "ep", "zero", "virtual_stages", "recompute")
    flags = " ".join(f"--{key.replace('_', '-')} {row[key]}" for key in keys)
    return podsim.rows(f"{RELEASE['workloads'][kind]['command']} {flags}")[-1]["time_s"]


@every_workload
def test_show_prints_every_stored_value(podsim, kind):
    assert_same_rows(stored_rows(kind), podsim.rows(f"show {kind}.h5"))


@every_workload
def test_a_stored_scenario_gives_its_row_again(podsim, kind):
    podsim.skip_if_unable(RELEASE["workloads"][kind]["command"])
    stored = stored_rows(kind)
    scenario = podsim.text(f"show {kind}.h5 --scenario {len(stored) - 1}")
    expected_s = corrected_step_s(podsim, kind, stored[-1]) if "model" in stored[-1] else stored[-1]["time_s"]
    # A scenario holds all of its input but a trace. The release was given the trace by a path that fits any machine.
    for path in Path().iterdir():
        if path.suffix != ".et":
            path.unlink()
    if kind == "collective":
        # The release cut each tree's 250,000 bytes into four equal chunks, by which a larger buffer could be faster.
        # A first chunk is now a full one, so the row is the same where those four are full.
        scenario = scenario.replace('chunk_bytes = "64 KiB"', 'chunk_bytes = "62500"')
    Path("again.toml").write_text(scenario.replace("/proc/self/cwd/", ""))
    again = podsim.rows(f"{'train' if 'model' in stored[-1] else 'run'} again.toml")[-1]
    assert again["time_s"] == pytest.approx(expected_s, rel=1e-9, abs=0)


@every_workload
def test_resume_knows_the_study_and_runs_nothing(podsim, kind):
    command = RELEASE["workloads"][kind]["command"]
    podsim.text(f"{command} -o fresh.h5")
    with h5py.File("fresh.h5") as fresh, h5py.File(f"{kind}.h5", "r+") as file:
        assert fresh.attrs["study"] == file.attrs["study"]
        # --resume refuses the file of another release, which is not what this test is about.
        file.attrs.modify("podsim_version", fresh.attrs["podsim_version"])
    stored = stored_rows(kind)
    # A row that ran again would have another wall_s.
    assert_same_rows(stored, podsim.rows(f"{command} -o {kind}.h5 --resume"))
