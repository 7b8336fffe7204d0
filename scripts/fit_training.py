#!/usr/bin/env python3
"""Score `podsim train` against measured steps, or fit the chips' and the frameworks' values to them.

Usage: build/podsim-python scripts/fit_training.py TABLE.csv... [--fit]

A table has the columns system, flags and step_s, and either model or a GPT's layers, hidden, heads and vocab. It may
have kind, memory_GB, and series, which names the runs of one recipe. Without --fit, the errors are printed: of the
values as they are, with each model left out of the fit in turn, and of the baselines. With --fit, the values of
training_values.py go into configs/, and podsim must then be built again.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path
from statistics import geometric_mean, mean, median

import numpy as np
import numpy.typing as npt
from preset_files import preset_path, settings_in, store
from training_runs import Result, Run, read_runs, simulate
from training_values import VALUES, Value

Array = npt.NDArray[np.float64]

SCALING_WEIGHT = 4  # a point of scaling efficiency counts as much as this many percent of a step
MEMORY_WEIGHT = 0.5
PRIOR_WEIGHT = 0.08  # the error of one step that weighs as much as moving a value by its spread
QUADRATIC_BELOW = 0.04  # larger errors count linearly, so that one odd run cannot pull the fit
NUDGE = 0.03


def applies(value: Value, run: Run) -> bool:
    if value.key.startswith("training."):
        owned = run.flag("framework", "megatron") in value.owners
    else:
        owned = run.system in value.owners
    needs_experts = value.key.startswith(("training.expert", "training.routing"))
    needs_fp8 = value.key == "chip.fp8_efficiency"
    return owned and (run.kind == "moe" or not needs_experts) and (run.flag("precision") == "fp8" or not needs_fp8)


def settings_for(run: Run, logs: Array) -> list[str]:
    pairs = zip(VALUES, np.exp(logs), strict=True)
    return [f"{value.key}={value.text(number)}" for value, number in pairs if applies(value, run)]


def within_limits(logs: Array) -> Array:
    return np.clip(logs, np.log([max(value.least, 1e-9) for value in VALUES]), np.log([value.most for value in VALUES]))


def recipes_of(runs: list[Run]) -> list[tuple[int, int]]:
    """The indices of the smallest and the largest run of each recipe."""
    recipes = defaultdict(list)
    for index, run in enumerate(runs):
        if run.recipe and run.step_s:
            recipes[run.recipe].append(index)
    by_ranks = [sorted(indices, key=lambda index: runs[index].ranks) for indices in recipes.values()]
    return [(indices[0], indices[-1]) for indices in by_ranks if len(indices) > 1]


def residuals(runs: list[Run], results: list[Result]) -> tuple[Array, list[str]]:
    """The weighted logarithmic errors of steps, scaling and memory, and the model of each."""
    pairs = list(zip(runs, results, strict=True))
    steps = {index: np.log(result.step_s / run.step_s) for index, (run, result) in enumerate(pairs) if run.step_s}
    errors = [(error, runs[index]) for index, error in steps.items()]
    errors += [(SCALING_WEIGHT * (steps[large] - steps[small]), runs[small]) for small, large in recipes_of(runs)]
    errors += [
        (MEMORY_WEIGHT * np.log(result.memory_bytes / run.memory_bytes), run)
        for run, result in pairs
        if run.memory_bytes
    ]
    return np.array([error for error, _ in errors]), [run.model_name for _, run in errors]


def slopes_at(runs: list[Run], logs: Array, results: list[Result]) -> Array:
    columns = []
    for column, value in enumerate(VALUES):
        nudged = logs.copy()
        nudged[column] += NUDGE if np.exp(logs[column] + NUDGE) <= value.most else -NUDGE
        moved = [index for index, run in enumerate(runs) if applies(value, run)]
        again = dict(zip(moved, simulate([(runs[i], settings_for(runs[i], nudged)) for i in moved]), strict=True))
        after = [again.get(index, result) for index, result in enumerate(results)]
        columns.append((residuals(runs, after)[0] - residuals(runs, results)[0]) / (nudged[column] - logs[column]))
    return np.array(columns).T


def best_values(logs: Array, errors: Array, slopes: Array) -> Array:
    """Minimises the errors as the slopes predict them, by reweighted least squares."""
    priors = np.log([value.prior for value in VALUES])
    pulls = np.array([PRIOR_WEIGHT / value.spread for value in VALUES])
    best = logs
    for _ in range(40):
        weights = np.sqrt(QUADRATIC_BELOW / np.maximum(np.abs(errors + slopes @ (best - logs)), QUADRATIC_BELOW))
        matrix = np.vstack([slopes * weights[:, None], np.diag(pulls)])
        target = np.concatenate([-errors * weights, pulls * (priors - logs)])
        best = within_limits(logs + np.linalg.lstsq(matrix, target, rcond=None)[0])
    return best


def written_values() -> Array:
    texts = (settings_in(preset_path(value.files()[0]).read_text(encoding="utf-8"))[value.key][1] for value in VALUES)
    return np.log([float(text.strip('"').split()[0]) for text in texts])


def fit(runs: list[Run]) -> None:
    logs = written_values()
    for _ in range(2):
        results = simulate([(run, settings_for(run, logs)) for run in runs])
        logs = best_values(logs, residuals(runs, results)[0], slopes_at(runs, logs, results))
    for value, number in zip(VALUES, np.exp(logs), strict=True):
        text = value.text(round(number) if value.unit else number, 4 if value.unit else 3)
        seen = {run.system for run in runs if applies(value, run)}
        for name in value.files():
            is_own = value.key.startswith("training.") or name in seen
            note = "fitted" if is_own else f"fitted on {', '.join(sorted(seen)) if len(seen) < 4 else 'chips like it'}"
            store(name, {value.key: f'"{text}"' if value.unit else text}, note)
        print(f"{value.key:32} {value.owners[0]:10} {text}")


def with_each_model_left_out(runs: list[Run], logs: Array, results: list[Result]) -> list[Result]:
    errors, models = residuals(runs, results)
    slopes = slopes_at(runs, logs, results)
    without = {}
    for model in set(models):
        seen = np.array(models) != model
        without[model] = best_values(logs, errors[seen], slopes[seen])
    return simulate([(run, settings_for(run, without[run.model_name])) for run in runs])


def constant_mfu(runs: list[Run], results: list[Result]) -> list[Result]:
    """Gives each run the mean MFU of the other models' runs that are most like it."""
    pairs = list(zip(runs, results, strict=True))
    measured = [(run, result.mfu * result.step_s / run.step_s) for run, result in pairs if run.step_s]
    likenesses: list[Callable[[Run], Hashable]] = [
        lambda run: (run.kind == "moe", run.flag("precision"), run.system, run.flag("framework", "megatron")),
        lambda run: (run.kind == "moe", run.flag("precision"), run.system),
        lambda run: (run.kind == "moe", run.flag("precision")),
        lambda run: run.kind == "moe",
    ]
    guesses = []
    for run, result in pairs:
        others = [(other, mfu) for other, mfu in measured if other.model_name != run.model_name]
        alike = ([mfu for other, mfu in others if likeness(other) == likeness(run)] for likeness in likenesses)
        mfu = geometric_mean(next(filter(None, alike)))
        guesses.append(Result(result.step_s * result.mfu / mfu, np.nan, True, mfu))
    return guesses


def report(title: str, runs: list[Run], results: list[Result]) -> None:
    def efficiency(small: int, large: int, steps: list[float]) -> float:
        batch = [int(runs[index].flag("global-batch")) / runs[index].ranks for index in (small, large)]
        return batch[1] / batch[0] * steps[small] / steps[large]

    pairs = list(zip(runs, results, strict=True))
    measured, simulated = [run.step_s or np.nan for run in runs], [result.step_s for result in results]
    print(title)
    for kind in dict.fromkeys(run.kind for run in runs):
        errors = [abs(result.step_s / run.step_s - 1) for run, result in pairs if run.step_s and run.kind == kind]
        print(
            f"  {kind} steps: {mean(errors):.1%} of {len(errors)}, median {median(errors):.1%}, worst {max(errors):.0%}"
        )
    if misses := [abs(efficiency(*ends, simulated) - efficiency(*ends, measured)) for ends in recipes_of(runs)]:
        print(f"  scaling efficiency: {100 * mean(misses):.1f} points of {len(misses)}")
    if np.isnan(results[0].memory_bytes):
        return
    if weighed := [abs(result.memory_bytes / run.memory_bytes - 1) for run, result in pairs if run.memory_bytes]:
        print(f"  memory: {mean(weighed):.1%} of {len(weighed)}")
    print(f"  said not to fit: {mean(not result.fits for run, result in pairs if not run.offloads):.1%}")


def main() -> int:
    tables = [Path(argument) for argument in sys.argv[1:] if argument != "--fit"]
    if not tables:
        print(__doc__, file=sys.stderr)
        return 2
    runs = [run for table in tables for run in read_runs(table)]
    if "--fit" in sys.argv:
        fit(runs)
    logs = written_values()
    results = simulate([(run, settings_for(run, logs)) for run in runs])
    report("In the fit", runs, results)
    if "--fit" not in sys.argv:
        report("With each model left out", runs, with_each_model_left_out(runs, logs, results))
        report("A constant MFU, which always scales at 100%", runs, constant_mfu(runs, results))
    return 0


if __name__ == "__main__":
    sys.exit(main())
