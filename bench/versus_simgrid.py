"""The flow engine beside SimGrid."""

from collections.abc import Iterator

from commands import Podsim
from network import find_paths, read_network
from peers import Peers, Problem
from report import Finding, agreement, at_least
from traffic import GIB, KIB, MIB, Flow, all_pairs, random_pairs, ring, write_table

HOSTS = 1024
FEW, MANY = 4096, 10240

# SimGrid weights shares by latency, so only with none is it plain max-min.
SWITCH = f"--system ideal-switch --ranks {HOSTS} --set scale_up.latency=0us".split()
# Hashed rather than sprayed: a sprayed leaf has one fat uplink that never fills, which is the single switch again.
# Hashing makes 2,048 more links that do fill, and ties all the flows into one problem.
CLOS = f"--system ideal-clos --ranks {HOSTS} --set scale_out.latency=0us --set scale_out.balancing=ecmp".split()


def problem_for(podsim: Podsim, system: list[str], flows: list[Flow], rounds: int = 1) -> Problem:
    network = read_network(podsim, system)
    return Problem(network, flows, find_paths(podsim, system, network, flows), rounds)


def replay_command(podsim: Podsim, system: list[str], flows: list[Flow]) -> list[str]:
    """It writes every finish time, and that is timed too."""
    return ["replay", write_table(flows, podsim.scratch / "flows.csv"), *system, "--threads", "1", *podsim.store]


def random_flows(podsim: Podsim, peers: Peers, system: list[str]) -> Iterator[Finding]:
    flows = random_pairs(HOSTS, FEW, 64 * KIB, 16 * MIB)
    theirs = peers.simgrid(problem_for(podsim, system, flows))
    ours = podsim.repeated(replay_command(podsim, system, flows))
    yield Finding(f"SimGrid, {FEW:,} flows", str(theirs.time))
    yield Finding(f"podsim, {FEW:,} flows, one thread", str(ours.time))
    yield at_least("speed-up", theirs.time.median / ours.time.median, 100)
    yield agreement("worst gap between finish times", podsim.stored("transfers/finish_s"), theirs.finish_s, 0.001)

    more = podsim.repeated(replay_command(podsim, system, random_pairs(HOSTS, MANY, 64 * KIB, 16 * MIB)))
    in_time = more.time.median < theirs.time.median
    yield Finding(f"podsim, {MANY:,} flows, against SimGrid's {FEW:,}", str(more.time), "under SimGrid", in_time)


def flows_switch(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """Flows of 64 KiB to 16 MiB between random pairs of 1,024 hosts, on one switch"""
    return random_flows(podsim, peers, SWITCH)


def flows_clos(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """The same flows on a Clos, where SimGrid is given podsim's ECMP paths"""
    return random_flows(podsim, peers, CLOS)


def many_flows(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """SimGrid's own answers for 10,240 flows. This takes many minutes, and runs only if named"""
    flows = random_pairs(HOSTS, MANY, 64 * KIB, 16 * MIB)
    for name, system in (("one switch", SWITCH), ("Clos", CLOS)):
        theirs = peers.simgrid(problem_for(podsim, system, flows))
        ours = podsim.repeated(replay_command(podsim, system, flows))
        yield Finding(f"SimGrid, {name}", str(theirs.time))
        yield Finding(f"podsim, {name}, one thread", str(ours.time))
        yield agreement("worst gap between finish times", podsim.stored("transfers/finish_s"), theirs.finish_s, 0.001)


def collective(
    podsim: Podsim, peers: Peers, flags: str, ranks: int, flows: list[Flow], rounds: int
) -> Iterator[Finding]:
    system = ["--system", "ideal-switch", "--ranks", str(ranks)]
    theirs = peers.simgrid(problem_for(podsim, system, flows, rounds))
    ours = podsim.repeated(["run", *system, *flags.split(), "--size", "1GiB", "--threads", "1"])
    yield Finding(f"SimGrid, {len(flows) * rounds:,} messages one by one", str(theirs.time))
    yield Finding("podsim, whole stages at a time", str(ours.time))
    yield at_least("speed-up", theirs.time.median / ours.time.median, 500)
    yield agreement("gap between finish times", [ours.row["time_s"]], [max(theirs.finish_s)], 0.01)


def ring_all_reduce(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """Ring all-reduce of 1 GiB on 1,024 ranks of one switch"""
    ranks = 1024
    flags = "--collective all-reduce --algorithm ring"
    return collective(podsim, peers, flags, ranks, ring(ranks, GIB // ranks), rounds=2 * (ranks - 1))


def all_to_all(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """All-to-all of 1 GiB on 512 ranks of one switch"""
    ranks = 512
    flags = "--collective all-to-all --algorithm direct"
    return collective(podsim, peers, flags, ranks, all_pairs(ranks, GIB // ranks), rounds=1)
