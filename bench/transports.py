"""Ultra Ethernet beside RoCE."""

from collections.abc import Iterator

from commands import Podsim
from peers import Peers
from report import Finding, at_least, identical
from versus_ns3 import FLOW_BYTES, permutation_command


def ultra_ethernet(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """Packet hops a second: the permutation on `roce`, sprayed, over RoCE with PFC and over Ultra Ethernet"""
    sprayed = [*permutation_command(podsim, FLOW_BYTES), "--set", "scale_out.balancing=spray"]
    command = [*sprayed, "--set", "scale_out.transport=ultra-ethernet"]
    roce, ultra = podsim.in_turns([*sprayed, "--threads", "1"], [*command, "--threads", "1"])
    roce_rate, ultra_rate = (runs.row["packet_hops"] / runs.time.median for runs in (roce, ultra))
    yield Finding(f"RoCE, {roce_rate / 1e6:.2f} million hops a second", str(roce.time))
    yield Finding(f"Ultra Ethernet, {ultra_rate / 1e6:.2f} million hops a second", str(ultra.time))
    yield at_least("its rate over RoCE's", ultra_rate / roce_rate, 0.5)
    yield identical("results on 1, 2 and 3 threads", ultra, *(podsim.once([*command, "--threads", n]) for n in "23"))
