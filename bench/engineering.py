"""Engineering the circuits of a direct-connect network."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator

from commands import Podsim
from peers import Peers
from report import Finding, at_least
from scale import AIM_S
from traffic import MIB, SEED

BLOCKS = 64
CHIPS = 512
PORTS = 256


def _transfers(draw: random.Random, is_dense: bool) -> Counter[tuple[int, int]]:
    """By pair of blocks. Each block exchanges much with four others, and if dense a little with all."""
    pairs = itertools.permutations(range(BLOCKS), 2) if is_dense else ()
    transfers = Counter({(source, target): draw.randint(1, 3) for source, target in pairs})
    for _ in range(4):
        order = draw.sample(range(BLOCKS), BLOCKS)
        for place, block in enumerate(order):
            transfers[block, order[place ^ 1]] += draw.randint(60, 80)
    return transfers


def _table(transfers: Counter[tuple[int, int]]) -> str:
    """A block's chips take turns, so that circuits are the limit rather than NICs."""
    lines = ["src,dst,bytes"]
    sent, received = [0] * BLOCKS, [0] * BLOCKS
    for source, target in transfers.elements():
        lines.append(f"{source * CHIPS + sent[source] % CHIPS},{target * CHIPS + received[target] % CHIPS},{64 * MIB}")
        sent[source] += 1
        received[target] += 1
    return "\n".join(lines) + "\n"


def engineer(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """`ocs engineer` on 64 blocks of 512 chips and 256 ports, for random demands without symmetry"""
    table = podsim.scratch / "demand.csv"
    command = ["ocs", "engineer", str(table), "--system", "ideal-direct-connect", "--ranks", str(BLOCKS * CHIPS)]
    command += ["--set", f"scale_out.chips_per_block={CHIPS}", "--set", f"scale_out.ports_per_block={PORTS}"]
    for name in ("dense", "sparse"):
        table.write_text(_table(_transfers(random.Random(SEED), name == "dense")))
        runs = podsim.repeated(command)
        yield Finding(f"{name} demand", str(runs.time), f"aim: {AIM_S} s", runs.time.median <= AIM_S, binding=False)
        times = {row["design"]: row["time_s"] for row in runs.outputs[0]}
        yield at_least("time on even circuits over that on engineered ones", times["even"] / times["engineered"], 1)
