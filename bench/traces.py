"""How a replay grows with its trace."""

from collections.abc import Iterator
from pathlib import Path

from commands import Podsim
from peers import Peers
from report import Finding, at_most
from traffic import MIB

RANKS = 8
COMPUTE, SEND, RECEIVE, COLLECTIVE = 4, 5, 6, 7


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(number: int, value: int | bytes) -> bytes:
    return varint(number * 8) + varint(value) if isinstance(value, int) else varint(number * 8 + 2) + framed(value)


def framed(record: bytes) -> bytes:
    return varint(len(record)) + record


def attributes(**numbers: int) -> bytes:
    return b"".join(field(10, field(1, name.encode()) + field(9, number)) for name, number in numbers.items())


def write_trace(prefix: Path, nodes: int) -> None:
    """Of every ten nodes, seven compute. The others are an all-reduce, and a send and a receive round a ring."""
    for rank in range(RANKS):
        kinds = [field(3, COMPUTE) + field(7, 10 + rank)] * 7 + [
            field(3, COLLECTIVE) + attributes(comm_type=0, comm_size=4 * MIB),
            field(3, SEND) + attributes(comm_dst=(rank + 1) % RANKS, comm_size=MIB),
            field(3, RECEIVE) + attributes(comm_src=(rank - 1) % RANKS, comm_size=MIB),
        ]
        with open(f"{prefix}.{rank}.et", "wb") as file:
            for node in range(nodes // RANKS):
                after = b"".join(varint(node - back) for back in (2, 5) if node >= back)
                file.write(framed(field(1, node) + field(5, after) + kinds[node % len(kinds)]))


def traces(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """A Chakra trace of 8 ranks on `h100`, of which three nodes in ten communicate"""
    figures = []
    for nodes in (100_000, 1_000_000):
        write_trace(podsim.scratch / "trace", nodes)
        (runs,), peak_bytes = podsim.with_peak_bytes(["replay", str(podsim.scratch / "trace"), "--system", "h100"])
        yield Finding(f"{nodes:,} nodes, in {peak_bytes / MIB:,.0f} MiB", str(runs.time))
        figures.append((runs.time.median, peak_bytes))
    for subject, tenth, whole in zip(("time", "memory"), *figures, strict=True):
        yield at_most(f"{subject} for ten times the nodes", whole / tenth, 12)
