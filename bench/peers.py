"""Runs the drivers of SimGrid and ns-3. problem.h describes their input."""

import json
from dataclasses import dataclass
from pathlib import Path

from commands import Podsim, Timing, output_of
from network import Network
from traffic import Flow


@dataclass(frozen=True)
class Problem:
    network: Network
    flows: list[Flow]
    paths: list[list[int]]
    rounds: int = 1

    def text(self) -> str:
        network = self.network
        number = {node: index for index, node in enumerate(network.nodes)}
        lines = [f"{network.hosts} {len(network.nodes)} {len(network.cables)} {len(self.flows)} {self.rounds}"]
        for cable in network.cables:
            lines.append(f"{number[cable.first]} {number[cable.second]} {cable.bytes_per_s} {cable.latency_s}")
        for flow, path in zip(self.flows, self.paths, strict=True):
            lines.append(" ".join(map(str, [*flow, len(path), *path])))
        return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Answer:
    time: Timing  # of the simulation alone
    finish_s: list[float]
    packet_hops: int


@dataclass(frozen=True)
class Peers:
    drivers: Path
    scratch: Path
    repeats: int
    release: Podsim | None = None  # the program of commit 3f4ac85, if --release names it

    def simgrid(self, problem: Problem) -> Answer:
        return self._run("simgrid_driver", problem, [])

    def ns3(self, problem: Problem, payload_bytes: int, header_bytes: int) -> Answer:
        return self._run("ns3_driver", problem, [str(payload_bytes), str(header_bytes)])

    def _run(self, driver: str, problem: Problem, arguments: list[str]) -> Answer:
        path = self.scratch / "problem.txt"
        path.write_text(problem.text())
        command = [str(self.drivers / driver), str(path), *arguments]
        runs = [json.loads(output_of(command)) for _ in range(self.repeats)]
        return Answer(Timing([run["run_s"] for run in runs]), runs[0]["finish_s"], runs[0]["packet_hops"])
