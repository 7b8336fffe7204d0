"""Sizes that no peer reaches."""

import random
from collections.abc import Iterator

from commands import Podsim, Runs
from network import read_network
from peers import Peers
from report import Finding, at_most
from traffic import GIB, MIB, SEED

AIM_S = 10


def time_and_memory(subject: str, runs: Runs, peak_bytes: int) -> Iterator[Finding]:
    yield Finding(subject, str(runs.time), f"aim: {AIM_S} s", runs.time.median <= AIM_S, binding=False)
    yield Finding("peak memory", f"{peak_bytes / MIB:,.0f} MiB", "under 2 GiB", peak_bytes < 2 * GIB)


def rainier(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """Collectives of 1 GiB on 512,000 chips of `trn2-ultraserver`"""
    for collective in ("all-reduce", "all-to-all"):
        command = f"run --system trn2-ultraserver --collective {collective} --size 1GiB --ranks".split()
        (tenth, whole), peak_bytes = podsim.with_peak_bytes([*command, "51200"], [*command, "512000"])
        yield Finding(f"{collective}, 51,200 chips", str(tenth.time))
        yield from time_and_memory(f"{collective}, 512,000 chips", whole, peak_bytes)
        yield at_most("time for ten times the chips", whole.time.median / tenth.time.median, 15)


def dead_links(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """All-to-all of 1 GiB on 9,216 chips of `tpu-v7` with 20 dead links, in the flow engine"""
    system = ["--system", "tpu-v7", "--ranks", "9216"]
    command = ["run", *system, "--collective", "all-to-all", "--size", "1GiB"]
    for cable in random.Random(SEED).sample(sorted(read_network(podsim, system).cables), 20):
        command += ["--fault", f"link:{cable.first}-{cable.second}:down"]
    (runs,), peak_bytes = podsim.with_peak_bytes(command)
    return time_and_memory("podsim", runs, peak_bytes)
