"""Reads tables of measured training steps, and runs podsim on them."""

import csv
import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from preset_files import podsim


@dataclass(frozen=True)
class Run:
    name: str
    system: str
    model: str  # as --model takes it
    model_name: str  # runs of one name are left out of the fit together
    flags: str
    kind: str  # "dense" or "moe", or "gpt" for a table of GPT shapes
    step_s: float | None
    memory_bytes: float | None
    recipe: str  # shared by the runs of one recipe at several sizes; empty if there is only one
    offloads: bool

    def flag(self, name: str, otherwise: str = "") -> str:
        found = re.search(rf"--{name} (\S+)", self.flags)
        return found[1] if found else otherwise

    @property
    def ranks(self) -> int:
        return int(self.flag("ranks"))


@dataclass(frozen=True)
class Result:
    step_s: float
    memory_bytes: float
    fits: bool
    mfu: float


def _run_of(line: dict[str, str], folder: Path) -> Run:
    if "model" in line:
        model = str(folder / line["model"]) if line["model"].endswith(".json") else line["model"]
        model_name = Path(line["model"]).name.removesuffix(".json")
    else:
        sizes = {"n_layer": "layers", "n_embd": "hidden", "n_head": "heads", "vocab_size": "vocab"}
        model = json.dumps({"model_type": "gpt2"} | {key: int(line[column]) for key, column in sizes.items()})
        model_name = f"gpt-{line['layers']}x{line['hidden']}"
    return Run(
        name=line.get("id", model_name),
        system=line["system"],
        model=model,
        model_name=model_name,
        flags=line["flags"],
        kind=line.get("kind", "gpt"),
        step_s=float(line["step_s"]) if line["step_s"] else None,
        memory_bytes=float(line["memory_GB"]) * 1e9 if line.get("memory_GB") else None,
        recipe=line.get("series", ""),
        offloads="offload" in line.get("not_in_flags", "") + line.get("assumed", ""),
    )


def read_runs(path: Path) -> list[Run]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [_run_of(line, path.parent) for line in csv.DictReader(file)]


def _simulate(run: Run, settings: list[str]) -> Result:
    arguments = ["--model", run.model, "--system", run.system, *shlex.split(run.flags)]
    output = podsim("train", *arguments, *(f"--set={text}" for text in settings), "--threads=1", "--format=json")
    row = json.loads(output)["results"][0]
    return Result(row["step_s"], row["memory_bytes"], row["fits"], row["mfu"])


def simulate(jobs: list[tuple[Run, list[str]]]) -> list[Result]:
    """Runs each with its own KEY=VALUE settings."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda job: _simulate(*job), jobs))
