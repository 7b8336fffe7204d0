"""The packet engine beside ns-3."""

import statistics
from collections.abc import Iterator

from commands import Podsim, Timing
from network import find_paths, read_network
from peers import Peers, Problem
from report import Finding, agreement, at_least
from traffic import MIB, permutation, write_table

PAIRS = 5
HOSTS = 1024
FLOW_BYTES = 16 * MIB
# The figure is a rate, so ns-3 is spared the rest of each flow.
PREFIX_BYTES = MIB
PAYLOAD_BYTES, HEADER_BYTES = 4096, 82
ROCE = (
    f"--system roce --ranks {HOSTS} --set scale_out.packet_size={PAYLOAD_BYTES} "
    f"--set scale_out.header_size={HEADER_BYTES}"
).split()


def permutation_command(podsim: Podsim, size: int) -> list[str]:
    table = write_table(permutation(HOSTS, size), podsim.scratch / f"permutation-{size}.csv")
    return ["replay", table, *ROCE, "--engine", "packet"]


def packets(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """Packet hops a second: a permutation of 16 MiB flows on 1,024 hosts of `roce`, with PFC, on one thread.
    ns-3 has no PFC. It runs the first 1 MiB of each flow on the same paths, as UDP over IPv4 at line rate, with
    queues that never overflow and no acknowledgements. Both count the hops of data packets only. The two take turns,
    and the speed-up is the median of five such pairs of runs"""
    network = read_network(podsim, ROCE)
    flows = permutation(HOSTS, PREFIX_BYTES)
    paths = find_paths(podsim, ROCE, network, flows)
    problem = Problem(network, flows, paths)
    command = [*permutation_command(podsim, FLOW_BYTES), "--threads", "1"]
    pairs = [(peers.ns3(problem, PAYLOAD_BYTES, HEADER_BYTES), podsim.once(command)) for _ in range(PAIRS)]
    theirs, ours = pairs[0]
    their_time = Timing([answer.time.median for answer, _ in pairs])
    our_time = Timing([runs.time.median for _, runs in pairs])
    their_rate = theirs.packet_hops / their_time.median
    our_rate = ours.row["packet_hops"] / our_time.median
    yield Finding(f"ns-3, {their_rate / 1e6:.3f} million hops a second", str(their_time))
    pauses = int(ours.row["pauses"])
    yield Finding(f"podsim, {our_rate / 1e6:.2f} million hops a second, {pauses:,} pauses", str(our_time))
    hops_ratio = ours.row["packet_hops"] / theirs.packet_hops
    speed_ups = [hops_ratio * answer.time.median / runs.time.median for answer, runs in pairs]
    yield at_least(f"speed-up, from {min(speed_ups):.0f} to {max(speed_ups):.0f}", statistics.median(speed_ups), 120)

    hops = theirs.packet_hops * (FLOW_BYTES // PREFIX_BYTES)
    yield Finding("ns-3's hops, scaled to whole flows", f"{hops:,}", "podsim's", hops == ours.row["packet_hops"])
    podsim.once([*permutation_command(podsim, PREFIX_BYTES), *podsim.store])
    # podsim's flow ends when its last acknowledgement is back, and ns-3's when its last packet arrives.
    way_back_s = [sum(network.cables[link // 2].latency_s for link in path) for path in paths]
    arrival_s = [end - back for end, back in zip(podsim.stored("transfers/finish_s"), way_back_s, strict=True)]
    # Acknowledgements share links with data, and packets that arrive together may queue in either order.
    yield agreement("worst gap between finish times, both on 1 MiB", arrival_s, theirs.finish_s, 0.02)
