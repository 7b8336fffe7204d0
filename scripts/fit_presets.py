#!/usr/bin/env python3
"""Fit the presets and network profiles to tables of measurements, and report the error with each cluster left out.

Usage: build/podsim-python scripts/fit_presets.py TABLE.csv... [--fit]

With --fit, the values of scripts/fitted_values.py are fitted together, starting from those in configs/, and written
there. Without it they stay, and the script prints the errors of docs/accuracy.md. The last table's clusters are the
ones that are left out in turn.
"""

import csv
import json
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fitted_values import OWN_NETWORK, VALUES, Value
from numpy.typing import NDArray
from preset_files import podsim, preset_path, settings_in, store

Array = NDArray[np.float64]

NOISE = 0.03  # an error counts as its square below this, and as its magnitude above
PRIOR_WEIGHT = 0.02  # moving a value by a factor of e must gain 1% of one series' error
NUDGE = 0.03
PRIORS = np.log([value.prior for value in VALUES])
LIMITS = np.log([value.most for value in VALUES])


@dataclass(frozen=True)
class Series:
    table: str
    cluster: str
    system: str
    flags: str
    collective: str
    sizes: tuple[str, ...]
    measured_s: Array

    def flag(self, name: str, otherwise: str) -> str:
        found = re.search(rf"--{name} (\S+)", self.flags)
        return found[1] if found else otherwise

    def has(self, value: Value) -> bool:
        return self.system in value.systems and value.network in (None, self.flag("network", OWN_NETWORK))

    def run(self, at: Array) -> list[dict[str, str]]:
        """Simulates the series with the values whose logarithms are `at`."""
        own = [(value, np.exp(log)) for value, log in zip(VALUES, at, strict=True) if self.has(value)]
        keys = [f"--set={value.key}={number:.10g}{value.unit}" for value, number in own]
        command = ["run", f"--system={preset_path(self.system)}", f"--collective={self.collective}", *keys]
        options = [*shlex.split(self.flags), f"--size={','.join(self.sizes)}", "--threads=1", "--format=json"]
        return list(json.loads(podsim(*command, *options))["results"])

    def residuals(self, at: Array) -> Array:
        return np.array(np.log([row["time_s"] for row in self.run(at)]) - np.log(self.measured_s))


def read_series(path: Path) -> list[Series]:
    rows: dict[str, list[dict[str, str]]] = {}
    with path.open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            rows.setdefault(row["series"], []).append(row)
    return [
        Series(
            path.name,
            lines[0].get("cluster") or name.split("-")[0],
            system=lines[0]["system"],
            flags=lines[0]["flags"],
            collective=lines[0]["collective"],
            sizes=tuple(line["size_bytes"] for line in lines),
            measured_s=np.array([float(line["time_us"]) / 1e6 for line in lines]),
        )
        for name, lines in rows.items()
    ]


def for_each(series: Sequence[Series], work: Callable[[Series], Array]) -> list[Array]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, series))


def may_depend(rows: list[dict[str, str]], value: Value) -> bool:
    """False where a value cannot change the rows, which spares most runs."""
    if ("network" in value.key or value.network or "scale_out" in value.key) and (
        rows[0]["ranks"] == rows[0]["ranks_per_domain"]
    ):
        return False
    parts = value.key.split(".")
    return len(parts) < 3 or any(row["protocol"] == parts[1] for row in rows)


def jacobian_of(series: Series, at: Array) -> Array:
    """How the logarithm of each time changes with that of each value."""
    rows = series.run(at)
    before = np.log([row["time_s"] for row in rows]) - np.log(series.measured_s)
    jacobian = np.zeros((len(rows), len(VALUES)))
    for index, value in enumerate(VALUES):
        if series.has(value) and may_depend(rows, value):
            jacobian[:, index] = (before - series.residuals(at - NUDGE * np.eye(len(VALUES))[index])) / NUDGE
    return jacobian


def best_values(at: Array, residuals: Sequence[Array], jacobians: Sequence[Array], damping: float) -> Array:
    """The values that would be best if the residuals were linear, by iteratively reweighted least squares."""
    errors, slopes = np.concatenate(residuals), np.concatenate(jacobians)
    shares = np.concatenate([np.full(len(one), 1 / len(one)) for one in residuals])  # each series counts alike
    step = np.zeros(len(at))
    for _ in range(30):
        weighted = slopes.T * (shares / np.hypot(errors + slopes @ step, NOISE))
        stiffness = PRIOR_WEIGHT + damping + 1e3 * (at + step >= LIMITS - 1e-3) * (step >= 0)
        gradient = weighted @ errors + PRIOR_WEIGHT * (at - PRIORS)
        step = np.minimum(np.linalg.solve(weighted @ slopes + np.diag(stiffness), -gradient), LIMITS - at)
    return at + step


def mean_error(residuals: Sequence[Array]) -> float:
    return float(np.mean([np.abs(np.expm1(one)).mean() for one in residuals]))


def cost(at: Array, residuals: Sequence[Array]) -> float:
    return float(sum(np.hypot(one, NOISE).mean() for one in residuals) + PRIOR_WEIGHT / 2 * np.sum((at - PRIORS) ** 2))


def fit(series: Sequence[Series], at: Array, jacobians: Sequence[Array], steps: int) -> Array:
    """Takes Levenberg-Marquardt steps that all use the same Jacobian, which is what costs."""

    def residuals_at(values: Array) -> list[Array]:
        return for_each(series, lambda one: one.residuals(values))

    residuals, damping = residuals_at(at), 0.2
    for _ in range(steps):
        tried = best_values(at, residuals, jacobians, damping)
        after = residuals_at(tried)
        if cost(tried, after) < cost(at, residuals):
            at, residuals = tried, after
        else:
            damping *= 5
    return at


def stored_values() -> Array:
    texts = [settings_in(preset_path(value.files()[0]).read_text(encoding="utf-8"))[value.key][1] for value in VALUES]
    return np.log([float(text.strip('"').split()[0]) for text in texts])


def store_values(at: Array) -> None:
    for value, log in zip(VALUES, at, strict=True):
        text = f'"{np.exp(log):.4g} {value.unit}"' if value.unit else f"{np.exp(log):.4g}"
        for name in value.files():
            store(name, {value.key: text}, "fitted")


def left_out_residuals(series: list[Series], at: Array, jacobians: list[Array], cluster: str) -> dict[int, Array]:
    """By index, the residuals of a cluster's series after a fit that has seen none of them."""
    seen = [index for index, one in enumerate(series) if one.cluster != cluster]
    others, their_jacobians = [series[index] for index in seen], [jacobians[index] for index in seen]
    # A value that only this cluster has any part in goes back to its prior.
    start = np.where(np.abs(np.concatenate(their_jacobians)).sum(axis=0) == 0, PRIORS, at)
    fitted = fit(others, start, their_jacobians, steps=3)
    return {index: one.residuals(fitted) for index, one in enumerate(series) if one.cluster == cluster}


def baseline_residuals(series: list[Series], at: Array) -> list[Array]:
    """A naive rival: the lower bound over one efficiency, plus one latency for each doubling of the ranks."""
    bounds = for_each(series, lambda one: np.array([row["bound_s"] for row in one.run(at)], dtype=float))
    doublings = [np.log2(int(one.flag("ranks", "2"))) for one in series]

    def residuals(efficiency: float, latency_s: float) -> list[Array]:
        return [
            np.log((bound / efficiency + latency_s * count) / one.measured_s)
            for one, bound, count in zip(series, bounds, doublings, strict=True)
        ]

    grid = (residuals(share / 20, microseconds * 1e-6) for share in range(6, 21) for microseconds in range(1, 60))
    return min(grid, key=mean_error)


def report(series: list[Series], at: Array, jacobians: list[Array]) -> None:
    fitted = for_each(series, lambda one: one.residuals(at))
    scored = [index for index, one in enumerate(series) if one.table == series[-1].table]
    clusters = list(dict.fromkeys(series[index].cluster for index in scored))
    left_out: dict[int, Array] = {}
    for cluster in clusters:
        left_out |= left_out_residuals(series, at, jacobians, cluster)
    naive = dict(zip(scored, baseline_residuals([series[index] for index in scored], at), strict=True))

    def line(title: str, indices: list[int]) -> None:
        errors = (
            f"{mean_error([of[index] for index in indices]):.0%}" for of in (left_out, dict(enumerate(fitted)), naive)
        )
        print(f"| {title} | {len(indices)} | {' | '.join(errors)} |")

    print("| Series | Count | Left out | In the fit | Baseline |\n|---|---|---|---|---|")
    for title, least, most in (("Up to 16 ranks", 1, 16), ("17 to 127", 17, 127), ("128 to 2,048", 128, 1 << 21)):
        line(title, [index for index in scored if least <= int(series[index].flag("ranks", "0")) <= most])
    line("All", scored)
    for cluster in clusters:
        line(cluster, [index for index in scored if series[index].cluster == cluster])
    for system in dict.fromkeys(one.system for one in series if one.table != series[-1].table):
        own = [fitted[index] for index, one in enumerate(series) if one.system == system and index not in scored]
        print(f"{system}: {sum(map(len, own))} points of the other tables, {mean_error(own):.1%}")


def main() -> int:
    tables = [Path(argument) for argument in sys.argv[1:] if argument != "--fit"]
    if not tables:
        print(__doc__, file=sys.stderr)
        return 2
    series = [one for table in tables for one in read_series(table)]
    at = stored_values()
    jacobians = for_each(series, lambda one: jacobian_of(one, at))
    if "--fit" not in sys.argv:
        report(series, at, jacobians)
        return 0
    at = fit(series, at, jacobians, steps=5)
    store_values(at)
    fitted = for_each(series, lambda one: one.residuals(at))
    for table in tables:
        own = [residuals for one, residuals in zip(series, fitted, strict=True) if one.table == table.name]
        print(f"{table.name}: {mean_error(own):.1%}. Run the fit again until this settles.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
