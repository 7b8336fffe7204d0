import json
import shutil
from pathlib import Path

import h5py
import pytest

ALL_TO_ALL = "--collective all-to-all --size 10MB"


@pytest.fixture
def groups(podsim):
    """Groups of 4 and 6 chips with links of 50 GB/s, joined by one of 12.5 GB/s. The file has no suffix."""
    return Path(shutil.copy(podsim.root / "configs/graphs/two-groups.txt", "groups"))


@pytest.mark.parametrize("engine", ["flow", "packet"])
def test_the_link_between_two_groups_is_named_as_the_bottleneck(podsim, groups, engine):
    (row,) = podsim.rows(f"run --system {groups} {ALL_TO_ALL} --engine {engine}")
    crossing_s = 4 * 6 * 1e6 / 12.5e9
    assert row["bound_s"] == pytest.approx(crossing_s, rel=1e-9)
    assert crossing_s <= row["time_s"] < 1.01 * crossing_s
    assert row["bottleneck"] == "switch0-switch1"


def test_a_bridge_is_named_even_among_links_like_it(podsim):
    links = [(a, b) for group in (range(4), range(4, 10)) for a in group for b in group if a < b] + [(2, 7)]
    graph = {
        "nodes": [{"id": chip, "role": "chip"} for chip in range(10)],
        "edges": [{"source": a, "target": b, "bandwidth_GBps": 12.5, "latency_s": 1e-6} for a, b in links],
    }
    Path("meshes.json").write_text(json.dumps(graph))
    (row,) = podsim.rows(f"run --system meshes.json {ALL_TO_ALL}")
    assert (row["bottleneck"], row["bound_s"]) == ("chip2-chip7", pytest.approx(4 * 6 * 1e6 / 12.5e9))


def test_a_header_that_disagrees_with_the_lines_gives_both_counts(podsim, groups):
    text = groups.read_text()
    groups.write_text(text.replace("12 2 11", "12 2 14"))
    assert "declares 14 links, but only 11 follow" in podsim.refusal(f"topology --system {groups}")
    groups.write_text(text + "0 11 400Gbps 1us 0\n")
    done = podsim.call(f"topology --system {groups} --format json")
    assert json.loads(done.stdout)["results"][0]["links"] == 11
    assert "declares 11 links, but 12 follow" in done.stderr


@pytest.mark.parametrize("name", ["groups", "g.graphml", "g.json"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_like_a_clean_one(podsim, groups, name, encoding):
    if "." in name:
        podsim.text(f"topology --system {groups} --export {name}")
    Path("windows").write_bytes(Path(name).read_text().replace("\n", "\r\n").encode(encoding))
    assert podsim.time(f"run --system windows {ALL_TO_ALL}") == podsim.time(f"run --system {groups} {ALL_TO_ALL}")


def test_fewer_ranks_take_the_first_chips_and_more_are_refused(podsim, groups):
    # Four chips on one switch each send three pieces, over two links of 0.5 us.
    assert podsim.time(f"run --system {groups} --ranks 4 {ALL_TO_ALL}") == pytest.approx(3 * 2.5e6 / 50e9 + 1e-6)
    assert "11 ranks do not fit the graph, which has 10 chips" in podsim.refusal(f"run --system {groups} --ranks 11")


def test_chips_that_are_not_ranks_still_forward(podsim):
    podsim.text("topology --system ideal-torus --shape 6 --export ring.json")
    line = "topology --system ring.json --ranks 2 --fault link:chip0-chip1:down"
    (row,) = podsim.rows(line)
    assert (row["chips"], row["switches"], row["diameter"]) == (2, 0, 5)
    assert "cut chip" in podsim.call(f"{line} --fault link:chip4-chip5:down").stderr


def test_faults_and_traffic_tables(podsim, groups):
    Path("traffic.csv").write_text("src,dst,bytes\n0,9,12500000\n")
    line = f"replay traffic.csv --system {groups}"
    assert podsim.time(line) == pytest.approx(1e-3 + 2e-6)
    assert podsim.time(f"{line} --fault link:switch0-switch1:50%") == pytest.approx(2e-3 + 2e-6)
    done = podsim.call(f"{line} --fault link:switch0-switch1:down --format json")
    (row,) = json.loads(done.stdout)["results"]
    assert (done.returncode, row["status"]) == (1, "dead links cut chip0 off from chip9")


def test_files_name_a_graph_from_their_own_folder(podsim, groups):
    expected = podsim.time(f"run --system {groups} {ALL_TO_ALL}")
    Path("sub").mkdir()
    groups.rename("sub/wires")
    Path("sub/study.toml").write_text('system = "wires"\n')
    Path("sub/slow.toml").write_text('graph = "wires"\n[library]\nlaunch_latency = "1 ms"\n')
    assert podsim.time(f"run sub/study.toml {ALL_TO_ALL}") == expected
    assert podsim.time(f"run --system sub/slow.toml {ALL_TO_ALL}") == pytest.approx(expected + 1e-3)


@pytest.mark.parametrize("as_one_line", [False, True])
def test_a_stored_scenario_holds_its_graph(podsim, groups, as_one_line):
    if as_one_line:
        podsim.text(f"topology --system {groups} --export g.json")
        groups.write_text(json.dumps(json.loads(Path("g.json").read_text())))
    time_s = podsim.time(f"run --system {groups} --ranks 7 --size 1MB -o out.h5")
    groups.unlink()
    with h5py.File("out.h5") as file:
        Path("again.toml").write_text(file["runs/scenario"].asstr()[0])
        assert "switch0-switch1" in list(file["detail/0/links/kind"].asstr())
    assert podsim.time("run again.toml") == time_s


@pytest.mark.parametrize("padding", [0, 100_000])
def test_resuming_notices_a_changed_graph(podsim, groups, padding):
    groups.write_text(groups.read_text() + "\n" * padding)
    line = f"run --system {groups} --size 1MB,2MB -o out.h5 --resume"
    rows = podsim.rows(line)
    assert podsim.rows(line) == rows
    groups.write_text(groups.read_text().replace("100Gbps", "200Gbps"))
    assert "graph was a graph of 10 chips" in podsim.refusal(line)


def test_a_key_that_the_graph_decides_is_warned_of(podsim, groups):
    assert "has no effect" in podsim.call(f"run --system {groups} --set scale_out.bandwidth=1GB/s").stderr
    assert podsim.call(f"run --system {groups} --set scale_out.balancing=spray").stderr == ""
