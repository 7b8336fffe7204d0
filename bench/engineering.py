"""Engineering the circuits of a direct-connect network."""

import itertools
import random
from collections.abc import Iterator

from commands import Podsim
from peers import Peers
from report import Finding
from scale import AIM_S
from traffic import MIB, SEED

BLOCKS = 64
CHIPS = 512
PORTS = 256


def engineer(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """`ocs engineer` on 64 blocks of 512 chips and 256 ports, for random demands without symmetry"""
    draw = random.Random(SEED)
    pairs = list(itertools.permutations(range(BLOCKS), 2))
    table = podsim.scratch / "demand.csv"
    command = ["ocs", "engineer", str(table), "--system", "ideal-direct-connect", "--ranks", str(BLOCKS * CHIPS)]
    command += ["--set", f"scale_out.chips_per_block={CHIPS}", "--set", f"scale_out.ports_per_block={PORTS}"]
    for name, chosen in (("every pair", pairs), ("a twentieth of the pairs", draw.sample(pairs, len(pairs) // 20))):
        # A pair's demand is a number of equal transfers, spread over the chips, so that circuits are the limit.
        lines = ["src,dst,bytes"]
        sent, received = [0] * BLOCKS, [0] * BLOCKS
        for source, target in chosen:
            for _transfer in range(draw.randint(1, 12 * len(pairs) // len(chosen))):
                chips = (source * CHIPS + sent[source] % CHIPS, target * CHIPS + received[target] % CHIPS)
                lines.append(f"{chips[0]},{chips[1]},{64 * MIB}")
                sent[source] += 1
                received[target] += 1
        table.write_text("\n".join(lines) + "\n")
        time = podsim.repeated(command).time
        yield Finding(f"demand between {name}", str(time), f"aim: {AIM_S} s", time.median <= AIM_S, binding=False)
