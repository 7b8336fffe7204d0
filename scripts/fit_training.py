#!/usr/bin/env python3
"""Score `podsim train` against measured steps of GPT models, or fit the chips' efficiencies to them.

Usage: build/podsim-python scripts/fit_training.py TABLE.csv [--fit]

The table has the columns system, layers, hidden, heads, vocab, flags, step_s and source. With --fit, the values go into
configs/systems, and each run is also scored by a fit that did not see it.
"""

import csv
import json
import math
import shlex
import sys
from pathlib import Path
from statistics import mean

import numpy as np
from preset_files import podsim, preset_path, settings_in, store

Row = dict[str, str]

# Three runs cannot tell arithmetic from memory traffic, so the H100 has one figure to fit.
FITTED = {"a100": ("chip.matmul_efficiency", "chip.memory_efficiency"), "h100": ("chip.matmul_efficiency",)}
SAME_CHIP = {"h100": ("h200",)}


def step_of(row: Row, values: dict[str, float]) -> float:
    sizes = {"n_layer": "layers", "n_embd": "hidden", "n_head": "heads", "vocab_size": "vocab"}
    model = json.dumps({"model_type": "gpt2"} | {key: int(row[column]) for key, column in sizes.items()})
    flags = shlex.split(row["flags"]) + [f"--set={key}={value}" for key, value in values.items()]
    output = podsim("train", "--model", model, "--system", str(preset_path(row["system"])), *flags, "--format", "json")
    return float(json.loads(output)["results"][0]["step_s"])


def error_of(row: Row, values: dict[str, float]) -> float:
    return step_of(row, values) / float(row["step_s"]) - 1


def fit(system: str, rows: list[Row]) -> None:
    """A step is all but linear in 1 / efficiency, so a few rounds of linear least squares find the values."""
    keys = FITTED[system]
    written = settings_in(preset_path(system).read_text(encoding="utf-8"))
    values = {key: float(written[key][1]) for key in keys}
    nudge = 0.02
    for _ in range(2):
        errors = np.array([error_of(row, values) for row in rows])
        nudged = [[error_of(row, values | {key: 1 / (1 / values[key] + nudge)}) for key in keys] for row in rows]
        slopes = (np.array(nudged) - errors[:, None]) / nudge
        change = np.linalg.lstsq(slopes, -errors, rcond=None)[0]
        values = {key: 1 / max(1, 1 / values[key] + step) for key, step in zip(keys, change, strict=True)}
    for name in (system, *SAME_CHIP.get(system, ())):
        store(
            name,
            {key: f"{value:.3f}" for key, value in values.items()},
            "fitted" if name == system else f"fitted on {system}",
        )

    folds = {"run": [str(index) for index in range(len(rows))], "source": [row["source"] for row in rows]}
    for what, groups in folds.items():
        held_out = []
        for index, group in enumerate(groups):
            seen = np.array([other != group for other in groups])
            if seen.any():
                change = np.linalg.lstsq(slopes[seen], -errors[seen], rcond=None)[0]
                held_out.append(math.fabs(errors[index] + slopes[index] @ change))
        if held_out:
            print(f"{system}: {mean(held_out):.1%} with each {what} held out")


def score(rows: list[Row]) -> None:
    errors = [error_of(row, {}) for row in rows]
    for row, error in zip(rows, errors, strict=True):
        print(f"{row['system']:6} {row['layers']:>4} x {row['hidden']:<6} {error:+6.1%}  {row['flags']}")
    for system in dict.fromkeys(row["system"] for row in rows):
        own = [abs(error) for row, error in zip(rows, errors, strict=True) if row["system"] == system]
        print(f"{system}: mean {mean(own):.1%}, worst {max(own):.1%}, {len(own)} runs")
    print(f"all: mean {mean(abs(error) for error in errors):.1%}")


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--fit"]):
        print(__doc__, file=sys.stderr)
        return 2
    with Path(sys.argv[1]).open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for system in FITTED if sys.argv[2:] else ():
        if own := [row for row in rows if row["system"] == system]:
            fit(system, own)
    score(rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
