"""Times podsim beside SimGrid and ns-3, and checks that their answers agree.

The exit status is 1 if they disagree, a target is missed or a command fails.
"""

import argparse
import inspect
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import engineering
import fast_forward
import growth
import machine
import operation
import scale
import synthesis
import threads
import tied_flows
import traces
import transports
import versus_ns3
import versus_simgrid
from commands import CommandError, Podsim
from peers import Peers
from report import Finding

# A case's docstring is its heading.
Case = Callable[[Podsim, Peers], Iterator[Finding]]
USUAL_CASES: dict[str, Case] = {
    "flows-switch": versus_simgrid.flows_switch,
    "flows-clos": versus_simgrid.flows_clos,
    "all-pairs": tied_flows.unequal_pairs,
    "incast": tied_flows.incast,
    "ring": versus_simgrid.ring_all_reduce,
    "all-to-all": versus_simgrid.all_to_all,
    "packets": versus_ns3.packets,
    "ultra-ethernet": transports.ultra_ethernet,
    "fast-forward": fast_forward.fast_forward,
    "threads-roce": threads.threads_roce,
    "threads-torus": threads.threads_torus,
    "threads-busy": threads.threads_busy,
    "rainier": scale.rainier,
    "dead-links": scale.dead_links,
    "engineer": engineering.engineer,
    "ecmp-groups": growth.ecmp_groups,
    "link-list": growth.link_list,
    "skew": growth.skew,
    "layouts": growth.layouts,
    "expert-layouts": growth.expert_layouts,
    "rail-all-to-all": growth.rail_all_to_all,
    "calibration": growth.calibration,
    "packet-forecast": growth.packet_forecast,
    "sweep": threads.sweep,
    "traces": traces.traces,
    "operate": operation.operate,
    "synthesis": synthesis.synthesis,
}
CASES: dict[str, Case] = {
    **USUAL_CASES,
    "many-flows": versus_simgrid.many_flows,
    "large-synthesis": synthesis.large_synthesis,
    "fast-forward-pod": fast_forward.fast_forward_pod,
}

BUILT_PODSIM = Path(__file__).resolve().parent.parent / "build" / "podsim"
LEGEND = """Times are medians of [so many] runs. podsim's are whole commands, start-up included.
SimGrid's and ns-3's are their simulation alone, without start-up or building the network."""


def heading(name: str) -> str:
    return f"{name}: " + (inspect.getdoc(CASES[name]) or "").replace("\n", "\n  ")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a count of 1 or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="\n".join(map(heading, CASES)),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "cases",
        nargs="*",
        metavar="CASE",
        help=f"default: all but {', '.join(name for name in CASES if name not in USUAL_CASES)}",
    )
    parser.add_argument("--repeats", type=positive, default=3, metavar="N", help="runs of podsim; default: 3")
    parser.add_argument("--peer-repeats", type=positive, default=1, metavar="N", help="runs of a peer; default: 1")
    parser.add_argument(
        "--podsim", type=Path, default=BUILT_PODSIM, metavar="PATH", help="time this, and build no podsim"
    )
    parser.add_argument("--release", type=Path, metavar="PATH", help="a podsim of commit 3f4ac85, as one more peer")
    parser.add_argument("--drivers", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    for name in arguments.cases:
        if name not in CASES:
            parser.error(f"there is no case {name}; choose from {', '.join(CASES)}")
    for flag, program in (("--podsim", arguments.podsim), ("--release", arguments.release)):
        if program is not None and not (program.is_file() and os.access(program, os.X_OK)):
            parser.error(f"{flag} {program} is not a program")
    return arguments


def passes(name: str, podsim: Podsim, peers: Peers) -> bool:
    print(f"\n{heading(name)}", flush=True)
    passed = True
    try:
        for finding in CASES[name](podsim, peers):
            print(finding, flush=True)
            passed = passed and not finding.fails
    except CommandError as error:
        print(f"  FAILED: {error}", flush=True)
        return False
    return passed


def main() -> int:
    arguments = parse_arguments()
    program = arguments.podsim.resolve()
    print(machine.describe(program), LEGEND, sep="\n")
    with tempfile.TemporaryDirectory(prefix="podsim-bench-") as scratch:
        podsim = Podsim(program, Path(scratch), arguments.repeats)
        release = arguments.release and Podsim(arguments.release.resolve(), Path(scratch), arguments.peer_repeats)
        peers = Peers(arguments.drivers, Path(scratch), arguments.peer_repeats, release)
        failed = [name for name in arguments.cases or USUAL_CASES if not passes(name, podsim, peers)]
    print(f"\nMissed or failed: {', '.join(failed)}" if failed else "\nEvery target of these cases was met.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
