#!/usr/bin/env python3
"""Fit [library.experts] to measured dispatches and combines, and report the error with each library left out.

Usage: build/podsim-python scripts/fit_experts.py TABLE.csv [--fit]

The table has the columns library, system, flags and time_us. With --fit, the values below are fitted together and
written to configs/. Without it they stay, and the script prints the errors of docs/experts.md.
"""

import csv
import json
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from preset_files import podsim, preset_path, settings_in, store

Array = NDArray[np.float64]

NOISE = 0.03  # an error counts as its square below this, and as its magnitude above
PRIOR_WEIGHT = 0.3  # moving a value by a factor of e must gain 15% of one row's error
NUDGE = 0.03

HOPPER = ("h100", "h200")
BLACKWELL = ("b200", "gb200-nvl72")
RDMA = (*HOPPER, *BLACKWELL, "network/infiniband", "network/roce", "network/ultra-ethernet")


@dataclass(frozen=True)
class Value:
    name: str
    files: tuple[str, ...]
    prior: float
    unit: str = ""  # a value without one is a share, of at most 1

    @property
    def key(self) -> str:
        return f"library.experts.{self.name}"


VALUES = (
    Value("launch_latency", HOPPER, 15, "us"),
    Value("launch_latency", BLACKWELL, 15, "us"),
    Value("rate", HOPPER, 0.8),
    Value("rate", ("b200",), 0.8),
    Value("rate", ("gb200-nvl72",), 0.8),
    Value("network_latency", RDMA, 10, "us"),
    Value("peer_latency", RDMA, 0.1, "us"),
    Value("nic_share", RDMA, 0.9),
)
PRIORS = np.log([value.prior for value in VALUES])
LIMITS = np.array([np.inf if value.unit else 0 for value in VALUES])


@dataclass(frozen=True)
class Measured:
    library: str
    system: str
    flags: str
    time_s: float

    def simulated_s(self, at: Array) -> float:
        """Simulates the row with the values whose logarithms are `at`."""
        own = [(value, np.exp(log)) for value, log in zip(VALUES, at, strict=True) if self.system in value.files]
        keys = [f"--set={value.key}={number:.10g}{value.unit}" for value, number in own]
        command = ["run", f"--system={preset_path(self.system)}", *shlex.split(self.flags), *keys]
        return float(json.loads(podsim(*command, "--threads=1", "--format=json"))["results"][0]["time_s"])


def residuals(rows: Sequence[Measured], at: Array) -> Array:
    return np.array([np.log(row.simulated_s(at) / row.time_s) for row in rows])


def fit(rows: Sequence[Measured]) -> Array:
    """Takes Gauss-Newton steps from the priors, each by iteratively reweighted least squares."""
    at = PRIORS
    for _ in range(3):
        errors = residuals(rows, at)
        slopes = np.transpose([(errors - residuals(rows, at - nudge)) / NUDGE for nudge in NUDGE * np.eye(len(at))])
        step = np.zeros(len(at))
        for _ in range(30):
            weighted = slopes.T / np.hypot(errors + slopes @ step, NOISE)
            gradient = weighted @ errors + PRIOR_WEIGHT * (at - PRIORS)
            step = np.linalg.solve(weighted @ slopes + PRIOR_WEIGHT * np.eye(len(at)), -gradient)
        at = np.minimum(at + step, LIMITS)
    return at


def mean_error(errors: Array) -> float:
    return float(np.abs(np.expm1(errors)).mean())


def baseline_residuals(rows: Sequence[Measured], is_seen: NDArray[np.bool_], links_s: Array) -> Array:
    """A naive rival: the time of the links alone over one efficiency, plus one latency, fitted to the rows seen."""
    times = np.array([row.time_s for row in rows])
    grid = (
        np.log((links_s / (share / 50) + microseconds * 1e-6) / times)
        for share in range(10, 51)
        for microseconds in range(1, 80)
    )
    return np.array(min(grid, key=lambda errors: mean_error(errors[is_seen])))


def stored_values() -> Array:
    texts = [settings_in(preset_path(value.files[0]).read_text(encoding="utf-8"))[value.key][1] for value in VALUES]
    return np.log([float(text.strip('"').split()[0]) for text in texts])


def store_values(at: Array) -> None:
    for value, log in zip(VALUES, at, strict=True):
        text = f'"{np.exp(log):.3g} {value.unit}"' if value.unit else f"{np.exp(log):.3g}"
        for name in value.files:
            store(name, {value.key: text}, "fitted")


def report(rows: Sequence[Measured]) -> None:
    at = stored_values()
    no_costs = np.log([1e-3 if value.unit else 1 for value in VALUES])
    links_s = np.array([row.simulated_s(no_costs) for row in rows])
    left_out, fitted, naive = np.zeros(len(rows)), residuals(rows, at), np.zeros(len(rows))
    masks = {row.library: np.array([other.library == row.library for other in rows]) for row in rows}
    for library, own in masks.items():
        left_out[own] = residuals(rows, fit([row for row in rows if row.library != library]))[own]
        naive[own] = baseline_residuals(rows, ~own, links_s)[own]
    print("| Library | Rows | Left out | In the fit | Baseline, left out |\n|---|---|---|---|---|")
    for title, own in (masks | {"All": np.full(len(rows), True)}).items():
        errors = (f"{mean_error(of[own]):.1%}" for of in (left_out, fitted, naive))
        print(f"| {title} | {own.sum()} | {' | '.join(errors)} |")


def main() -> int:
    tables = [Path(argument) for argument in sys.argv[1:] if argument != "--fit"]
    if len(tables) != 1:
        print(__doc__, file=sys.stderr)
        return 2
    with tables[0].open(newline="", encoding="utf-8-sig") as file:
        rows = [
            Measured(line["library"], line["system"], line["flags"], float(line["time_us"]) / 1e6)
            for line in csv.DictReader(file)
        ]
    if "--fit" in sys.argv:
        store_values(fit(rows))
        print(f"{tables[0].name}: {mean_error(residuals(rows, stored_values())):.1%}")
    else:
        report(rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
