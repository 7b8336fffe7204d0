"""Seeded traffic, which is the same in every run."""

import random
from pathlib import Path
from typing import NamedTuple

SEED = 1
KIB = 2**10
MIB = 2**20
GIB = 2**30


class Flow(NamedTuple):
    source: int
    target: int
    size: int


def random_pairs(hosts: int, count: int, smallest: int, largest: int) -> list[Flow]:
    draw = random.Random(SEED)
    pairs = [draw.sample(range(hosts), 2) for _ in range(count)]
    return [Flow(source, target, draw.randint(smallest, largest)) for source, target in pairs]


def permutation(hosts: int, size: int) -> list[Flow]:
    """One cycle through the hosts in random order, so that none sends to itself."""
    order = random.Random(SEED).sample(range(hosts), hosts)
    return [Flow(order[place - 1], order[place], size) for place in range(hosts)]


def ring(hosts: int, size: int) -> list[Flow]:
    return [Flow(host, (host + 1) % hosts, size) for host in range(hosts)]


def all_pairs(hosts: int, size: int) -> list[Flow]:
    return [Flow(source, target, size) for source in range(hosts) for target in range(hosts) if source != target]


def write_table(flows: list[Flow], path: Path) -> str:
    path.write_text("src,dst,bytes\n" + "".join(f"{flow.source},{flow.target},{flow.size}\n" for flow in flows))
    return str(path)
