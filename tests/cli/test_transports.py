"""Ultra Ethernet's counters and keys, and flow control on imported graphs."""

import h5py
import pytest

ULTRA = "--set scale_out.transport=ultra-ethernet"


def incast(podsim):
    return f"replay {podsim.root}/configs/traffic/incast.csv --ranks 64 --engine packet"


def test_trims_are_counted_for_the_row_and_for_each_link(podsim):
    (row,) = podsim.rows(f"{incast(podsim)} --system roce --network ultra-ethernet -o out.h5")
    with h5py.File("out.h5") as file:
        links = file["detail/0/links"]
        assert links["trims"][:].sum() == row["trims"] > 0
        assert links["target"].asstr()[links["trims"][:].argmax()] == "chip0"


@pytest.mark.parametrize(
    "setting", ["flow_control=none", "congestion_control=dcqcn", "pause_at=1MB", "retransmit_timeout=1ms"]
)
def test_ultra_ethernet_warns_of_the_keys_of_roce(podsim, setting):
    line = f"run --system roce --ranks 4 --size 1MB --engine packet {ULTRA}"
    changed = f"{line} --set scale_out.{setting}"
    assert 'has no effect, since scale_out.transport is "ultra-ethernet"' in podsim.call(changed).stderr
    assert podsim.time(changed) == podsim.time(line)


def test_roce_warns_of_trimming_and_reps(podsim):
    line = "run --system roce --ranks 8 --size 1MB --engine packet --set scale_out.ports=4 --set scale_out."
    assert 'scale_out.transport is not "ultra-ethernet"' in podsim.call(f"{line}trimming=false").stderr
    assert "sprays evenly" in podsim.call(f"{line}balancing=reps").stderr
    assert podsim.time(f"{line}balancing=reps") == podsim.time(f"{line}balancing=spray")


@pytest.mark.parametrize(
    ("flags", "counter"),
    [
        ("--set scale_out.flow_control=pfc", "pauses"),
        ("--set scale_out.flow_control=pfc --set scale_out.congestion_control=dcqcn", "ecn_marks"),
        (ULTRA, "trims"),
    ],
)
def test_an_exported_clos_has_the_same_flow_control(podsim, flags, counter):
    podsim.text("topology --system roce --ranks 64 --export clos.json")
    line = f"{incast(podsim)} {flags} --set scale_out.header_size=82"
    (clos,), (graph,) = (podsim.rows(f"{line} --system {system}") for system in ("roce", "clos.json"))
    assert graph[counter] == pytest.approx(clos[counter], rel=0.2)
    assert graph[counter] > 0
    assert graph["time_s"] == pytest.approx(clos["time_s"], rel=0.05)


def test_a_graph_has_credits_by_default_and_its_scenario_says_so(podsim):
    podsim.text("topology --system roce --ranks 64 --export clos.json")
    (row,) = podsim.rows(f"{incast(podsim)} --system clos.json -o out.h5")
    assert row["pauses"] == 0
    with h5py.File("out.h5") as file:
        assert 'flow_control = "credits"' in file["runs/scenario"].asstr()[0]
