"""The packet engine with --fast-forward, beside its exact runs."""

from collections.abc import Iterator
from typing import NamedTuple

from commands import Podsim
from peers import Peers
from report import Finding, agreement, at_least, identical

CLOS = "--system roce --ranks 32 --set scale_out.chips_per_leaf=8"
ALL_TO_ALL = f"{CLOS} --collective all-to-all"
RING = f"{CLOS} --collective all-gather --algorithm ring --placement random"
THIN = "--set scale_out.oversubscription=4"
SPRAY = "--set scale_out.balancing=spray"
DCQCN = "--set scale_out.congestion_control=dcqcn"
ULTRA = f"--set scale_out.transport=ultra-ethernet {SPRAY}"


class Scenario(NamedTuple):
    name: str
    flags: str
    tolerance: float = 0.02


SCENARIOS = [
    Scenario("all-to-all, 4:1, sprayed", f"{ALL_TO_ALL} {THIN} {SPRAY}"),
    Scenario("all-to-all, 4:1, ECMP", f"{ALL_TO_ALL} {THIN}"),
    Scenario("all-to-all, 1:1, ECMP", ALL_TO_ALL),
    Scenario("the same of 4 GiB", f"{ALL_TO_ALL} --size 4GiB"),
    Scenario("ring, ECMP", RING),
    Scenario("all-to-all, 4:1, DCQCN", f"{ALL_TO_ALL} {THIN} {DCQCN}", 0.05),
    Scenario("skewed all-to-all, DCQCN", f"{ALL_TO_ALL} {DCQCN} --skew 0.5", 0.05),
    Scenario("ring, ECMP, DCQCN", f"{RING} {DCQCN}", 0.05),
    Scenario("all-to-all, 0.1% loss", f"{ALL_TO_ALL} --set scale_out.loss_rate=0.001", 0),
    Scenario("TPU v4, a dead link", "--system tpu-v4 --ranks 64 --collective all-to-all --fault link:chip0-chip1:down"),
    Scenario("H100, in-switch all-reduce", "--system h100 --ranks 64"),
    Scenario("Ultra Ethernet, all-to-all, 1:1", f"{ALL_TO_ALL} {ULTRA}"),
    Scenario("Ultra Ethernet, all-to-all, 4:1", f"{ALL_TO_ALL} {THIN} {ULTRA}"),
    Scenario("Ultra Ethernet, ring", f"{RING} {ULTRA}"),
]


def fast_forward(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """--fast-forward beside the exact run, on collectives of 1 GiB. The gain in hops has a target only where the exact
    run has no pauses, DCQCN or lost packets"""
    for name, flags, tolerance in SCENARIOS:
        command = ["run", *flags.split(), "--engine", "packet"]
        exact = podsim.once(command).row
        fast = podsim.once([*command, "--fast-forward", "--threads", "1"])
        subject = f"{name}, {fast.row['skipped']:.0%} skipped"
        yield agreement(subject, [exact["time_s"]], [fast.row["time_s"]], tolerance)
        gain = exact["packet_hops"] / fast.row["packet_hops"]
        if DCQCN in flags or exact["pauses"] or exact["retransmits"]:
            yield Finding("  fewer hops", f"{gain:,.2f}x")
        else:
            yield at_least("  fewer hops", gain, 30)
            yield identical("  on 1 and 2 threads", fast, podsim.once([*command, "--fast-forward", "--threads", "2"]))


def fast_forward_pod(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """An all-reduce of 1 GiB on 16,384 `h100`, in packets with --fast-forward"""
    command = "run --system h100 --ranks 16384 --size 1GiB --engine packet --fast-forward"
    (runs,), peak = Podsim(podsim.program, podsim.scratch, 1).with_peak_bytes(command.split())
    subject = f"{runs.row['packet_hops']:.3g} hops, {runs.row['skipped']:.0%} skipped"
    yield Finding(subject, str(runs.time), "about 120 s", runs.time.median <= 120, binding=False)
    yield Finding("peak memory", f"{peak / 2**30:.2f} GiB", "under 4 GiB", peak < 4 * 2**30)
