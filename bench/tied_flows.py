"""Traffic tables in which the end of one flow changes the rate of every other."""

import random
from collections.abc import Iterator

from commands import Podsim
from growth import gain, growth, on_one_thread
from peers import Peers
from report import Finding, agreement
from traffic import SEED, Flow, all_pairs, write_table

TEXTBOOK_SERVERS = """format_version = 1
[scale_up]
kind = "switched"
chips = 8
bandwidth = "450 GB/s"
latency = "0 us"
[scale_out]
kind = "clos"
wiring = "top-of-rack"
ports = 0
bandwidth = "50 GB/s"
latency = "0 us"
balancing = "spray"
"""


def unequal(flows: list[Flow], smallest: int, largest: int) -> list[Flow]:
    draw = random.Random(SEED)
    return [flow._replace(size=draw.randint(smallest, largest)) for flow in flows]


def unequal_pairs(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """All pairs of 128 ranks, 0.5 to 1.5 MB each, on `ideal-switch` and then on textbook servers"""
    table = write_table(unequal(all_pairs(128, 0), 500_000, 1_500_000), podsim.scratch / "pairs.csv")
    servers = podsim.scratch / "servers.toml"
    servers.write_text(TEXTBOOK_SERVERS)
    for system in ("ideal-switch", servers):
        command = [*on_one_thread(f"replay {table} --system {system}"), *podsim.store]
        ours = podsim.repeated(command)
        finish_s = podsim.stored("transfers/finish_s")
        yield from gain(ours, peers.release.repeated(command) if peers.release else None, 30)
        if peers.release:
            yield agreement("worst gap between finish times", finish_s, podsim.stored("transfers/finish_s"), 0.001)


def incast(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """An incast of flows of 0.1 to 1 MB on `roce`"""
    lines = {}
    for count in (1_000, 10_000):
        flows = unequal([Flow(source, 0, 0) for source in range(1, count + 1)], 100_000, 1_000_000)
        lines[f"{count:,} flows"] = f"replay {write_table(flows, podsim.scratch / f'in-{count}.csv')} --system roce"
    return growth(podsim, lines, 15)
