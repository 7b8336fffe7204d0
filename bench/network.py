"""Reads a graph and its routes out of podsim, so that a peer simulates the very same network.

Nothing here knows podsim's ECMP hash. A path depends on a flow's ends and not on its size, so flows are replayed with
sizes that are distinct powers of two, and the bits of a link's byte count then say which of them crossed it.
"""

import itertools
import json
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from commands import CommandError, Podsim
from traffic import Flow, write_table

FLOWS_PER_PROBE = 32  # from or to one leaf; this keeps byte counts far inside a double's precision


class Cable(NamedTuple):
    first: str
    second: str
    bytes_per_s: float
    latency_s: float


@dataclass(frozen=True)
class Network:
    """One switch, or two tiers. Link 2c is cable c from its first node to its second, and link 2c + 1 is back."""

    hosts: int
    nodes: list[str]  # hosts first, and the same order for their cables
    cables: list[Cable]

    def leaf_of(self, host: int) -> str:
        return self.cables[host].second


def read_network(podsim: Podsim, system: list[str]) -> Network:
    path = podsim.scratch / "graph.json"
    hosts = podsim.once(["topology", *system, "--export", str(path), "--force"]).row["chips"]
    graph = json.loads(path.read_text())
    nodes = [node["id"] for node in graph["nodes"]]
    number = {node: index for index, node in enumerate(nodes)}
    cables = []
    for link in graph["links"]:
        first, second = sorted((link["source"], link["target"]), key=number.__getitem__)
        cables.append(Cable(first, second, link["bandwidth_GBps"] * 1e9, link["latency_s"]))
    return Network(hosts, nodes, sorted(cables, key=lambda cable: number[cable.first]))


def stored_link_bytes(podsim: Podsim, network: Network) -> dict[int, int]:
    """What each link carried in the last stored run. Parallel cables are alike, so they are matched in order."""
    between = defaultdict(list)
    for index, cable in enumerate(network.cables):
        between[cable.first, cable.second].append(2 * index)
        between[cable.second, cable.first].append(2 * index + 1)
    columns = [podsim.stored(f"links/{name}") for name in ("source", "target", "bytes")]
    return {between[source, target].pop(0): round(size) for source, target, size in zip(*columns, strict=True)}


def label_flows(network: Network, flows: list[Flow]) -> dict[int, int]:
    """Numbers the flows between leaves, by index, so that no two that leave or enter one leaf share a number."""
    leaving: dict[str, set[int]] = defaultdict(set)
    entering: dict[str, set[int]] = defaultdict(set)
    labels = {}
    for index, flow in enumerate(flows):
        start, end = network.leaf_of(flow.source), network.leaf_of(flow.target)
        if start != end:
            labels[index] = next(n for n in itertools.count() if n not in leaving[start] and n not in entering[end])
            leaving[start].add(labels[index])
            entering[end].add(labels[index])
    return labels


def find_paths(podsim: Podsim, system: list[str], network: Network, flows: list[Flow]) -> list[list[int]]:
    """The links of each flow, in order."""
    uplinks = defaultdict(list)
    for index in range(network.hosts, len(network.cables)):
        uplinks[network.cables[index].first].append(2 * index)
    probes: dict[int, dict[int, Flow]] = defaultdict(dict)
    for index, label in label_flows(network, flows).items():
        probes[label // FLOWS_PER_PROBE][index] = flows[index]._replace(size=1 << label % FLOWS_PER_PROBE)

    paths = [[2 * flow.source, 2 * flow.target + 1] for flow in flows]
    for probe in probes.values():
        table = write_table(list(probe.values()), podsim.scratch / "probe.csv")
        podsim.once(["replay", table, *system, *podsim.store])
        carried = stored_link_bytes(podsim, network)
        for index, flow in probe.items():
            up = [link for link in uplinks[network.leaf_of(flow.source)] if carried[link] & flow.size]
            down = [link + 1 for link in uplinks[network.leaf_of(flow.target)] if carried[link + 1] & flow.size]
            if len(up) != 1 or len(down) != 1:
                raise CommandError(f"the flow from {flow.source} to {flow.target} has no single path")
            paths[index][1:1] = up + down
    return paths
