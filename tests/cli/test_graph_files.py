"""Graphs as other tools write them: repeated cables, unequal stripes, pairs without a route, and NetworkX's JSON."""

import json
from pathlib import Path

import pytest

ALL_TO_ALL = "--collective all-to-all --algorithm direct"


def link_list(header, switches, links):
    lines = [f"{one} {other} {gbps}Gbps 0us 0" for one, other, gbps in links]
    Path("g.txt").write_text("\n".join([header.format(len(links)), " ".join(map(str, switches)), *lines, ""]))
    return "g.txt"


def node_link(chips, switches, ends, **more):
    nodes = [{"id": one, "role": "chip"} for one in chips] + [{"id": one, "role": "switch"} for one in switches]
    edges = [{"source": one, "target": other, "bandwidth_GBps": 50, "latency_s": 0} for one, other in ends]
    Path("g.json").write_text(json.dumps({"nodes": nodes, "edges": edges, **more}))
    return "g.json"


def servers(nic_switch):
    """Two servers of 4 chips with 100 GB/s each. `nic_switch` gives the switch, 0 to 3, of a chip's 10 GB/s NIC."""
    nics = [(chip, 10 + nic_switch(chip), 80) for chip in range(8) if nic_switch(chip) is not None]
    return link_list("14 4 2 4 {} H100", range(8, 14), [(chip, 8 + chip // 4, 800) for chip in range(8)] + nics)


@pytest.mark.parametrize("again", [[(2, 0, 400), (2, 1, 400)], [(0, 2, 400)]])
def test_a_cable_that_a_link_list_repeats_is_one_cable(podsim, again):
    graph = link_list("3 1 {}", [2], [(0, 2, 400), (1, 2, 400), *again])
    line = f"run --system {graph} {ALL_TO_ALL} --size 100MB --set scale_out.balancing=spray"
    assert podsim.time(line) == pytest.approx(50e6 / 50e9)
    assert "repeat a cable" in podsim.call(line).stderr
    assert podsim.rows(f"topology --system {graph}")[0]["links"] == 2


@pytest.mark.parametrize(
    ("ends", "more", "cables"),
    [
        ([(0, 1), (1, 0)], {}, 1),
        ([(0, 1), (0, 1)], {}, 2),
        ([(0, 1), (0, 1)], {"multigraph": False}, 1),
        ([(0, 1), (1, 0)], {"multigraph": True}, 2),
    ],
)
def test_json_has_parallel_cables_unless_it_mirrors_every_link(podsim, ends, more, cables):
    assert podsim.rows(f"topology --system {node_link([0, 1], [], ends, **more)}")[0]["links"] == cables


@pytest.mark.parametrize("engine", ["flow", "packet"])
@pytest.mark.parametrize("header", ["6 4 2 0 {} H100", "6 2 {}"])
def test_stripes_follow_the_rates_of_their_links(podsim, engine, header):
    graph = link_list(header, [4, 5], [(chip, *switch) for chip in range(4) for switch in ((4, 600), (5, 200))])
    line = f"run --system {graph} {ALL_TO_ALL} --size 40MB --engine {engine} --set scale_out.balancing=spray"
    assert podsim.time(line) == pytest.approx(30e6 / 100e9, rel=0.02)


def test_only_pairs_that_talk_need_a_route(podsim):
    graph = link_list("6 0 {}", [], [(chip, (chip + 1) % 6, 100) for chip in range(6)])
    for flags in ("--algorithm ring", "--algorithm ring --engine packet", "--algorithm best"):
        assert podsim.time(f"run --system {graph} --size 60MB {flags}") == pytest.approx(10 * 10e6 / 12.5e9, rel=0.01)
    done = podsim.call(f"run --system {graph} {ALL_TO_ALL} --size 60MB")
    assert done.returncode == 1
    assert "but the graph has no route between them" in done.stdout + done.stderr
    (row,) = podsim.rows(f"topology --system {graph}")
    assert (row["links"], row["diameter"], row["mean_hops"]) == (6, None, None)


@pytest.mark.parametrize("balancing", ["ecmp", "spray"])
@pytest.mark.parametrize("engine", ["flow", "packet"])
@pytest.mark.parametrize(
    ("nic_switch", "pieces"),
    [
        (lambda chip: chip % 4, 4),  # rail-only
        (lambda chip: chip % 2, 4),  # two planes
        (lambda chip: 0 if chip in (1, 6) else None, 16),  # one NIC in each server
    ],
)
def test_a_route_may_cross_a_domain(podsim, nic_switch, pieces, engine, balancing):
    # The servers exchange 16 pieces of 1 MB each way, which their NICs share equally.
    line = f"run --system {servers(nic_switch)} {ALL_TO_ALL} --size 8MB --set scale_out.balancing={balancing}"
    (row,) = podsim.rows(f"{line} --engine {engine}")
    assert row["time_s"] == pytest.approx(pieces * 1e6 / 10e9, rel=0.05)
    assert row["bound_s"] <= row["time_s"] * (1 + 1e-9)


@pytest.mark.parametrize("engine", ["flow", "packet"])
def test_a_chip_that_is_no_rank_relays_but_a_dead_rail_does_not(podsim, engine):
    Path("t.csv").write_text("src,dst,bytes\n4,3,10MB\n")
    line = f"replay t.csv --system {servers(lambda chip: chip % 4)} --engine {engine}"
    assert podsim.time(line) == pytest.approx(10e6 / 10e9, rel=0.01)
    done = podsim.call(f"{line} --fault switch:switch5:down")
    assert "dead links cut chip4 off from chip3" in done.stdout + done.stderr


def test_servers_without_a_network_run_only_what_stays_inside(podsim):
    line = f"run --system {servers(lambda chip: None)} {ALL_TO_ALL} --size 4MB --engine flow,packet"
    assert [row["time_s"] for row in podsim.rows(f"{line} --group-size 4")] == pytest.approx(
        [3e6 / 100e9] * 2, rel=0.05
    )
    assert podsim.call(line).returncode == 1


def test_networkx_s_tuples_and_constants_are_read(podsim):
    corners = [(0, 0), (0, 1), (1, 1), (1, (0, "x"))]
    graph = node_link(corners, [], zip(corners, corners[1:] + corners[:1], strict=True), graph={"cost": float("inf")})
    assert podsim.time(f"run --system {graph} --algorithm ring --size 100MB") == pytest.approx(6 * 25e6 / 50e9)


def test_an_export_has_the_list_that_each_networkx_expects(podsim):
    (row,) = podsim.rows("topology --system ideal-clos --ranks 16 --export f.json")
    graph = json.loads(Path("f.json").read_text())
    assert graph["links"] == graph["edges"]
    assert podsim.rows("topology --system f.json")[0]["links"] == row["links"] == len(graph["edges"])
    graph["edges"].pop()
    Path("f.json").write_text(json.dumps(graph))
    assert "but they differ" in podsim.refusal("topology --system f.json")


@pytest.mark.parametrize("order", [list, sorted])
def test_chips_that_are_sorted_as_text_get_a_warning(podsim, order):
    chips = order(f"gpu{number}" for number in range(12))
    done = podsim.call(f"topology --system {node_link(chips, ['hub'], [(chip, 'hub') for chip in chips])}")
    assert ("sorted as text" in done.stderr) == (order is sorted)


def test_an_export_has_every_plane(podsim):
    podsim.text("topology --system ideal-clos --ranks 64 --set scale_out.planes=3 --export g.json")
    graph = json.loads(Path("g.json").read_text())
    # A plane has 2 leaves and 32 spines, with 64 cables to chips and 64 between switches.
    assert sum(node["role"] != "chip" for node in graph["nodes"]) == 3 * 34
    assert len(graph["edges"]) == 3 * 128
    assert {edge["target"] for edge in graph["edges"] if edge["source"] == "chip0"} == {"leaf0p0", "leaf0p1", "leaf0p2"}


@pytest.mark.parametrize(("left", "paths"), [("25%", 1.25), ("down", 1)])
def test_adaptive_routing_on_a_graph_sees_a_slow_link_further_on(podsim, left, paths):
    graph = node_link("ab", "xy", ["ax", "ay", "xb", "yb"])
    line = f"run --system {graph} --collective send-recv --size 100MB --set scale_out.balancing=adaptive"
    assert podsim.time(f"{line} --fault link:switch0-chip1:{left}") == pytest.approx(100e6 / 50e9 / paths)


@pytest.mark.parametrize("network", ["roce", "ultra-ethernet"])
@pytest.mark.parametrize(
    "fabric",
    ["--set scale_out.wiring=rail-only --algorithm direct", "--set scale_out.planes=2 --fault switch:leaf0p1:down"],
)
def test_each_transport_recovers_losses_through_relays_and_planes(podsim, network, fabric):
    line = f"run --system h100 --network {network} --ranks 16 --collective all-to-all --size 1MiB --engine packet"
    line += f" {fabric} --set scale_out.loss_rate=0.01"
    (one,), (three,) = (podsim.rows(f"{line} --threads {threads}") for threads in (1, 3))
    assert one["drops"] > 0
    assert (one["time_s"], one["drops"]) == (three["time_s"], three["drops"])


@pytest.mark.parametrize("keys", ["--network roce", "--network ultra-ethernet"])
def test_planes_that_are_built_apart_carry_as_much_as_together(podsim, keys):
    line = f"run --system roce {keys} --ranks 2 --collective send-recv --size 8MiB --engine packet"
    line += " --set scale_out.planes=4"
    assert podsim.time(f"{line} --fault switch:leaf0p1:99.9%") == pytest.approx(podsim.time(line), rel=0.05)


def test_a_relay_holds_packets_back_rather_than_trim_them(podsim):
    line = "run --system h100 --network ultra-ethernet --ranks 16 --collective all-to-all --algorithm direct"
    (row,) = podsim.rows(f"{line} --size 2MiB --engine packet --set scale_out.wiring=rail-only")
    assert row["trims"] == 0
