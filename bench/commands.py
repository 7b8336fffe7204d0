"""Runs podsim as a user does, and times the whole command."""

import json
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py


class CommandError(Exception):
    pass


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        shown = " ".join(command)[:300]
        raise CommandError(f"{shown} ended with status {done.returncode}: {done.stderr.strip()[-1000:]}")
    return done.stdout


@dataclass(frozen=True)
class Timing:
    samples: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    def __str__(self) -> str:
        value = f"{self.median:.2f} s" if self.median >= 1 else f"{self.median * 1e3:.1f} ms"
        return f"{value} [{len(self.samples)}]"


@dataclass(frozen=True)
class Runs:
    """Repeats of one command."""

    time: Timing
    outputs: list[list[dict[str, Any]]]  # each repeat's rows, without their wall time

    @property
    def row(self) -> dict[str, Any]:
        return self.outputs[0][0]


@dataclass(frozen=True)
class Podsim:
    program: Path
    scratch: Path
    repeats: int

    def once(self, arguments: list[str], wrapper: tuple[str, ...] = ()) -> Runs:
        start = time.perf_counter()
        text = output_of([*wrapper, str(self.program), *arguments, "--format", "json"])
        seconds = time.perf_counter() - start
        rows = json.loads(text)["results"]
        for row in rows:
            row.pop("wall_s", None)
        return Runs(Timing([seconds]), [rows])

    def in_turns(self, *commands: list[str], wrapper: tuple[str, ...] = ()) -> list[Runs]:
        """The commands take turns, so that a change in the machine's load affects all alike."""
        turns = [[self.once(command, wrapper) for command in commands] for _ in range(self.repeats)]
        return [
            Runs(Timing([run.time.median for run in runs]), [run.outputs[0] for run in runs])
            for runs in zip(*turns, strict=True)
        ]

    def repeated(self, arguments: list[str]) -> Runs:
        return self.in_turns(arguments)[0]

    def with_peak_bytes(self, *commands: list[str]) -> tuple[list[Runs], int]:
        """A child's rusage starts from its parent's memory, so GNU time, which is tiny, stands in as the parent."""
        log = self.scratch / "peaks.txt"
        log.unlink(missing_ok=True)
        runs = self.in_turns(*commands, wrapper=("time", "--format=%M", "--append", f"--output={log}"))
        return runs, 1024 * max(map(int, log.read_text().split()))

    @property
    def store(self) -> list[str]:
        """The flags after which `stored` can read a run's detail."""
        return ["-o", str(self.scratch / "detail.h5"), "--force"]

    def stored(self, name: str) -> list[Any]:
        with h5py.File(self.scratch / "detail.h5") as file:
            data = file["detail/0"][name]
            return list((data.asstr() if h5py.check_string_dtype(data.dtype) else data)[:].tolist())
