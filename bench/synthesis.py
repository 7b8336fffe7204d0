"""How long `--algorithm optimal` takes to make a schedule and to bound it."""

from collections.abc import Iterator
from dataclasses import replace

from commands import Podsim
from peers import Peers
from report import Finding, at_most
from traffic import MIB

TORUS = "--system ideal-torus --fault link:chip0-chip1:25% --shape"
SERVERS = "--system h100 --fault link:chip3-leaf3:down --ranks"


def synthesize(podsim: Podsim, fabrics: dict[str, str], aim_s: float) -> Iterator[Finding]:
    for name, fabric in fabrics.items():
        for collective in ("all-gather", "all-to-all"):
            line = f"run {fabric} --collective {collective} --size 8GB --algorithm optimal"
            (runs,), peak_bytes = podsim.with_peak_bytes(line.split())
            subject = f"{collective} on {name}, in {peak_bytes / MIB:,.0f} MiB"
            is_met = runs.time.median <= aim_s and peak_bytes <= 2048 * MIB
            yield Finding(subject, str(runs.time), f"{aim_s:g} s, 2 GiB", is_met, binding=False)
            # A preset's links do not reach the nominal rates that the bound assumes.
            if fabric.startswith(TORUS):
                yield at_most("its time over the bound", runs.row["time_s"] / runs.row["bound_s"], 1.05)


def synthesis(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """Synthesis for 256 chips: a torus with a slow link, and servers with a dead NIC"""
    yield from synthesize(podsim, {"an 8x8x4 torus": f"{TORUS} 8x8x4", "256 h100": f"{SERVERS} 256"}, 10)


def large_synthesis(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """The same for 1,024 chips, once each"""
    fabrics = {"an 8x8x16 torus": f"{TORUS} 8x8x16", "1,024 h100": f"{SERVERS} 1024"}
    yield from synthesize(replace(podsim, repeats=1), fabrics, 60)
