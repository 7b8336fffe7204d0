"""Ordinary requests whose time must grow no faster than the job."""

from collections.abc import Iterator
from pathlib import Path

from commands import Podsim, Runs
from peers import Peers
from report import Finding, agreement, at_least, at_most

SERVER_CHIPS = 8
LEAF_CHIPS = 64
SPINES = 64


def on_one_thread(line: str) -> list[str]:
    return [*line.split(), "--threads", "1"]


def growth(podsim: Podsim, lines: dict[str, str], most: float) -> Iterator[Finding]:
    """Times two commands, and holds the second to `most` times the first."""
    first, second = podsim.in_turns(*map(on_one_thread, lines.values()))
    for subject, runs in zip(lines, (first, second), strict=True):
        yield Finding(subject, str(runs.time))
    yield at_most("the second over the first", second.time.median / first.time.median, most)


def timed(podsim: Podsim, subject: str, line: str, aim_s: float) -> Finding:
    time = podsim.repeated(on_one_thread(line)).time
    return Finding(subject, str(time), f"aim: {aim_s:g} s", time.median <= aim_s, binding=False)


def gain(ours: Runs, theirs: Runs | None, least: float) -> Iterator[Finding]:
    yield Finding("podsim", str(ours.time))
    if theirs is None:
        yield Finding("the ratio to 3f4ac85 needs --release PATH", "")
        return
    yield Finding("3f4ac85", str(theirs.time))
    yield at_least("3f4ac85 over podsim", theirs.time.median / ours.time.median, least)


def write_rail_list(path: Path, chips: int) -> Path:
    """Writes an ns-3 link list of servers on rails, with every leaf under every spine."""
    servers, leaves = chips // SERVER_CHIPS, chips // LEAF_CHIPS
    first_leaf = chips + servers
    first_spine = first_leaf + leaves
    links = []
    for chip in range(chips):
        leaf = first_leaf + chip // (SERVER_CHIPS * LEAF_CHIPS) * SERVER_CHIPS + chip % SERVER_CHIPS
        links += [f"{chip} {chips + chip // SERVER_CHIPS} 3600Gbps 25ns 0", f"{chip} {leaf} 400Gbps 500ns 0"]
    for leaf in range(first_leaf, first_spine):
        links += [f"{leaf} {first_spine + spine} 400Gbps 500ns 0" for spine in range(SPINES)]
    header = f"{first_spine + SPINES} {SERVER_CHIPS} {servers} {leaves + SPINES} {len(links)} H100"
    path.write_text("\n".join([header, " ".join(map(str, range(chips, first_spine + SPINES))), *links, ""]))
    return path


def ecmp_groups(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """All-to-all under ECMP on `roce`, in groups of 8 that span the fabric"""
    line = "run --system roce --set scale_out.balancing=ecmp --collective all-to-all --group-size 8"
    lines = {f"{ranks:,} ranks": f"{line} --ranks {ranks} --group-stride {ranks // 8}" for ranks in (6_552, 65_536)}
    return growth(podsim, lines, 15)


def link_list(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """All-reduce on 15,360 GPUs, from the generator and from a link list"""
    path = write_rail_list(podsim.scratch / "rails.txt", 15_360)
    return growth(podsim, {"`h100`": "run --system h100 --ranks 15360", "the list": f"run --system {path}"}, 10)


def skew(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """All-to-all with `--skew 0.5` on 9,216 chips of `tpu-v7`"""
    command = on_one_thread("run --system tpu-v7 --ranks 9216 --collective all-to-all --skew 0.5")
    ours = podsim.repeated(command)
    theirs = peers.release.repeated(command) if peers.release else None
    yield from gain(ours, theirs, 20)
    if theirs:
        yield agreement("gap in the time", [ours.row["time_s"]], [theirs.row["time_s"]], 1e-3)


def layouts(podsim: Podsim, peers: Peers) -> Iterator[Finding]:
    """`--layout auto` for Llama 3.1 405B on 16,384 `h100`, on all cores and then on one"""
    line = "train --model llama-3.1-405b --system h100 --ranks 16384 --global-batch 2048 --sequence 8192 --layout auto"
    for command in (line.split(), on_one_thread(line)):
        yield from gain(podsim.repeated(command), peers.release.repeated(command) if peers.release else None, 6)


def expert_layouts(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """`--layout auto` for DeepSeek-V3 on 16,384 `gb200-nvl72`"""
    line = "train --model deepseek-v3 --system gb200-nvl72 --ranks 16384 --global-batch 16384 --layout auto"
    yield timed(podsim, "podsim", line, 30)


def rail_all_to_all(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """All-to-all on 24,576 ranks of `h100-roce-24k`, and on 1,024 ranks of a Slurm topology"""
    yield timed(podsim, "`h100-roce-24k`", "run --system h100-roce-24k --ranks 24576 --collective all-to-all", 2)
    path = podsim.scratch / "topology.conf"
    leaves = [f"SwitchName=leaf{leaf} Nodes=gpu[{16 * leaf}-{16 * leaf + 15}]" for leaf in range(8)]
    path.write_text("\n".join([*leaves, "SwitchName=root Switches=leaf[0-7]", ""]))
    yield timed(podsim, "Slurm", f"run --system h100 --slurm-topology {path} --collective all-to-all", 1)


def calibration(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """`calibrate -o` on 31 made-up points of `h100`"""
    lines = {}
    for ranks in (128, 1024):
        path = podsim.scratch / f"times-{ranks}.csv"
        rows = [
            f"made-up,h100,--ranks {ranks},all-reduce,{2**bits},{90 + 2**bits / 160e3:.2f}" for bits in range(3, 34)
        ]
        path.write_text("\n".join(["series,system,flags,collective,size_bytes,time_us", *rows, ""]))
        lines[f"{ranks:,} ranks"] = f"calibrate {path} -o {podsim.scratch / 'fitted.toml'} --force"
    return growth(podsim, lines, 12)


def packet_forecast(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """An incast of 3,000 unequal flows on `roce`, on each engine"""
    path = podsim.scratch / "incast.csv"
    path.write_text("src,dst,bytes\n" + "".join(f"{rank},0,{100_000 + 300 * rank}\n" for rank in range(1, 3001)))
    for engine in ("flow", "packet"):
        yield timed(podsim, f"the {engine} engine", f"replay {path} --system roce --engine {engine}", 2)
