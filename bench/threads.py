"""Two threads beside one."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from commands import Podsim, Runs
from machine import two_cores_with_one_busy
from peers import Peers
from report import Finding, at_least, at_most, identical
from traffic import MIB
from versus_ns3 import FLOW_BYTES, permutation_command

TORUS = "run --system tpu-v4 --collective all-to-all --algorithm direct --engine packet --no-fold"
# Rows that fold are cheap beside the fabric, so here building it again would show.
SWEEP = "run --system tpu-v7 --ranks 9216 --collective all-reduce --algorithm torus"
SWEEP_ROWS = 1000
MUCH_SLOWER = 1.25


def on_one_and_two(podsim: Podsim, command: list[str]) -> list[Runs]:
    return podsim.in_turns([*command, "--threads", "1"], [*command, "--threads", "2"])


def speed_up(one: Runs, two: Runs, target: float) -> Iterator[Finding]:
    yield Finding("one thread", str(one.time))
    yield Finding("two threads", str(two.time))
    yield at_least("speed-up", one.time.median / two.time.median, target)
    yield identical("results", one, two)


def threads_roce(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """The permutation on `roce`, on two threads"""
    command = permutation_command(podsim, FLOW_BYTES)
    one, two = on_one_and_two(podsim, command)
    yield from speed_up(one, two, 1.6)

    # Cores that share a cache or a host slow each other even when the programs share nothing.
    with ThreadPoolExecutor(2) as pool:
        apart = max(runs.time.median for runs in pool.map(podsim.repeated, [[*command, "--threads", "1"]] * 2))
    yield Finding("the machine's own gain, from two separate runs at once", f"{2 * one.time.median / apart:.2f}x")


def threads_torus(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """An unfolded all-to-all of 8 MiB on an 8x8x16 torus in the packet engine, on two threads"""
    one, two = on_one_and_two(podsim, [*TORUS.split(), "--shape", "8x8x16", "--size", "8MiB"])
    return speed_up(one, two, 1.6)


def threads_busy(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """Shorter runs of both, on two cores that they share with a busy process"""
    commands = {
        "roce, 4 MiB": permutation_command(podsim, 4 * MIB),
        "8x8x8 torus, 8 MiB": [*TORUS.split(), "--shape", "8x8x8", "--size", "8MiB"],
    }
    for name, command in commands.items():
        with two_cores_with_one_busy():
            one, two = on_one_and_two(podsim, command)
        yield Finding(f"{name}, one thread", str(one.time))
        yield Finding(f"{name}, two threads", str(two.time))
        yield at_most("slow-down", two.time.median / one.time.median, MUCH_SLOWER)
        yield identical("results", one, two)


def sweep(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """A sweep of 1,000 sizes of all-reduce on 9,216 chips of `tpu-v7`"""
    sizes = ",".join(f"{row + 1}MiB" for row in range(SWEEP_ROWS))
    one, two = on_one_and_two(podsim, [*SWEEP.split(), "--size", sizes])
    yield from speed_up(one, two, 1.7)

    # Each latency needs a fabric of its own. If each size had one too, rows of both sweeps would cost the same.
    fabrics = 100
    latencies = ",".join(f"{1000 + row}ns" for row in range(fabrics))
    rebuilt = podsim.repeated([*SWEEP.split(), "--set", f"scale_up.latency={latencies}", "--threads", "1"])
    yield Finding(f"{fabrics} rows with a fabric each, one thread", str(rebuilt.time))
    saving = (rebuilt.time.median / fabrics) / (one.time.median / SWEEP_ROWS)
    yield at_least("built once: such a row's time over a row of the sweep's", saving, 2)
