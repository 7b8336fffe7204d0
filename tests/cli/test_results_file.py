import json
import math
import os
import resource
from pathlib import Path

import h5py
import pytest

RING = "run --system ideal-switch --ranks 8 --algorithm ring --size 100MB"
SWEEP = (
    "scale --system h100,roce --ranks 8,100 --size 1MiB --engine flow,packet --set scale_out.latency=1us,2us --seed 3"
)


def plain(value):
    if isinstance(value, bytes):
        return value.decode()
    return None if isinstance(value, float) and math.isnan(value) else value


def test_h5py_and_show_read_what_was_printed(podsim):
    rows = podsim.rows(f"{SWEEP} -o out.h5")
    assert podsim.rows("show out.h5") == rows
    assert podsim.text("show out.h5") == podsim.text(SWEEP)
    with h5py.File("out.h5") as file:
        assert file.attrs["format_version"] == 1
        assert podsim.text("--version").split()[1] == file.attrs["podsim_version"]
        assert list(file) == ["runs"]
        assert list(file["runs"]) == [*rows[0], "scenario"]
        assert file["runs/time_s"].attrs["unit"] == "s"
        for name in rows[0]:
            assert [plain(value) for value in file["runs"][name][:].tolist()] == [row[name] for row in rows]


def test_a_stored_scenario_gives_the_stored_time(podsim):
    rows = podsim.rows(f"{SWEEP} -o out.h5") + podsim.rows("run --system trn2-ultraserver --ranks 16,128 -o torus.h5")
    scenarios = [podsim.text(f"show torus.h5 --scenario {row}") for row in (0, 1)]
    with h5py.File("out.h5") as file:
        scenarios[:0] = file["runs/scenario"].asstr()
    for scenario, row in zip(scenarios, rows, strict=True):
        Path("again.toml").write_text(scenario)
        (again,) = podsim.rows("run again.toml")
        assert (again["system"], again["time_s"]) == (row["system"], row["time_s"])


@pytest.mark.parametrize("engine", ["flow", "packet"])
def test_detail_has_every_link_and_rank(podsim, engine):
    time = podsim.time(f"{RING} --engine {engine} -o out.h5")
    with h5py.File("out.h5") as file:
        links = file["detail/0/links"]
        assert (links["source"].asstr()[0], links["target"].asstr()[0]) == ("chip0", "switch0")
        assert links["bytes"][:] == pytest.approx([14 * 12.5e6] * 16)
        assert links["utilization"][:] == pytest.approx([3500e-6 / time] * 16)
        assert links["bytes"].compression == "gzip"
        assert file["detail/0/ranks/finish_s"][:].tolist() == [time] * 8


def test_the_detail_flags_override_the_default(podsim):
    podsim.text(f"{RING} --no-detail -o none.h5")
    podsim.text("run --system h100 --ranks 1,8 --detail -o both.h5")
    with h5py.File("none.h5") as none, h5py.File("both.h5") as both:
        assert "detail" not in none
        assert list(both["detail"]) == ["0", "1"]


@pytest.mark.parametrize("collective", ["all-reduce", "all-to-all"])
@pytest.mark.parametrize(
    ("system", "ranks"), [("tpu-v7", 9216), ("gb200-nvl72", 9216), ("trn2-ultraserver", 8192), ("roce", 8192)]
)
def test_a_whole_pod_is_stored_unfolded(podsim, system, ranks, collective):
    podsim.text(f"run --system {system} --ranks {ranks} --collective {collective} --size 1GiB -o pod.h5")
    (topology,) = podsim.rows(f"topology --system {system} --ranks {ranks}")
    with h5py.File("pod.h5") as file:
        assert 1 <= file["runs/time_s"][0] / file["runs/bound_s"][0] < 5
        assert len(file["detail/0/ranks/finish_s"]) == ranks
        assert len(file["detail/0/links/bytes"]) == 2 * topology["links"]


def test_an_existing_file_is_replaced_only_by_force_and_only_by_a_whole_one(podsim):
    Path("old.h5").write_text("precious")
    assert "--force" in podsim.refusal(f"{RING} -o old.h5")
    podsim.refusal("run --system tpu-v4 --ranks 100 -o old.h5 --force")
    for limit in (4000, 30000):
        full = podsim.call(
            f"{RING} --format json -o old.h5 --force",
            preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
        assert full.returncode == 1
        assert "cannot write 'old.h5'" in full.stderr
        assert json.loads(full.stdout)["results"][0]["status"] == "ok"
        Path("old.h5.journal").unlink(missing_ok=True)
    assert os.listdir() == ["old.h5"]
    assert Path("old.h5").read_text() == "precious"
    podsim.text(f"{RING} -o old.h5 --force")
    assert h5py.is_hdf5("old.h5")


@pytest.mark.parametrize("path", ["missing/out.h5", ".", "folder/"])
def test_an_unwritable_path_is_found_before_simulating(podsim, path):
    # This run would take many minutes.
    assert "cannot write" in podsim.refusal(
        f"run --system h100 --ranks 64 --size 32GiB --engine packet -o {path} --force"
    )


def test_show_refuses_what_it_cannot_read(podsim):
    podsim.text(f"{RING} -o out.h5")
    Path("cut.h5").write_bytes(Path("out.h5").read_bytes()[:5000])
    Path("text.h5").write_text("hello")
    h5py.File("other.h5", "w").close()
    for name in ("cut.h5", "text.h5", "other.h5"):
        assert "not a results file" in podsim.refusal(f"show {name}")
    assert "No such file" in podsim.refusal("show missing.h5")
    assert "no row 1" in podsim.refusal("show out.h5 --scenario 1")
    assert "podsim show" in podsim.refusal("run out.h5")
    with h5py.File("out.h5", "r+") as file:
        file.attrs["format_version"] = 2
    assert "upgrade" in podsim.refusal("show out.h5")


def test_a_version_1_file_still_opens(podsim):
    fixture = podsim.root / "tests" / "fixtures" / "results-v1.h5"
    (row,) = podsim.rows(f"show '{fixture}'")
    with h5py.File(fixture) as file:
        assert set(row) == set(file["runs"]) - {"scenario"}
    Path("again.toml").write_text(podsim.text(f"show '{fixture}' --scenario 0"))
    assert podsim.time("run again.toml") == pytest.approx(row["time_s"]) == pytest.approx(3514e-6)
