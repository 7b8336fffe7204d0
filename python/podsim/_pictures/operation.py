"""A pod's utilisation over time, with optical switches and with static wiring, above its queue."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._comparison import Comparison
from .._results_file import detail, rows_with_detail
from .._units import format_long_time, format_value
from .drawing.style import COLOURS, add_legend, new_figure, style_axes

NEEDS = "a results file of `podsim ocs operate`"
_DAY_S = 86_400
_WIRINGS = (("ocs", "OCS", COLOURS[0]), ("static", "static wiring", COLOURS[1]))
_MOST_STEPS = 180  # more would hide one line behind the other


def _subject(row: pd.Series) -> str:
    phrases = [row["system"], *(f"{name} {format_value(name, row[name])}" for name in row.index if "." in name)]
    phrases.append(row["jobs"] if "jobs" in row else f"a full queue of jobs of {row['ranks']:,} ranks")
    if pd.isna(row["host_mtbf_s"]):
        return ", ".join([*phrases, "no failures"])
    phrases.append(f"a host fails every {format_long_time(row['host_mtbf_s'])}")
    phrases.append(f"repairs of {format_long_time(row['repair_time_s'])}")
    if row["restart_time_s"]:
        phrases.append(f"restarts of {format_long_time(row['restart_time_s'])}")
    if row["seed"]:
        phrases.append(f"seed {row['seed']}")
    return ", ".join(phrases)


def _over_time(row: pd.Series, history: pd.DataFrame) -> Figure:
    means = history.groupby(history.index * _MOST_STEPS // len(history)).mean()
    edges = np.linspace(0, row["days"], len(means) + 1)
    note = f"Each step is the mean of {format_long_time(edges[1] * _DAY_S)}. Both pods have the same jobs and failures."
    figure, use = new_figure("Pod utilisation", _subject(row), [note])
    lowest = use
    if "jobs" in row:  # a queue that is kept full has no length to show
        grid = figure.add_gridspec(2, 1, height_ratios=[3, 1])
        use.set_subplotspec(grid[0])
        use.tick_params(labelbottom=False)
        lowest = figure.add_subplot(grid[1], sharex=use)
        style_axes(lowest)
        for suffix, _, colour in _WIRINGS:
            lowest.stairs(means[f"waiting_{suffix}"], edges, baseline=None, color=colour, linewidth=1.6)
        lowest.set(ylabel="jobs waiting", ylim=(0, max(1, lowest.get_ylim()[1])))

    entries = []
    for suffix, name, colour in _WIRINGS:
        line = use.stairs(means[f"utilization_{suffix}"], edges, baseline=None, color=colour, linewidth=1.6)
        entries.append((line, f"{name}: {row[f'utilization_{suffix}']:.1%}"))
    if means["down"].any():
        band = use.stairs(1 - means["down"], edges, baseline=1, fill=True, color="#cccccc", zorder=0.8)
        entries.append((band, f"cubes down: {history['down'].mean():.1%}"))
    use.yaxis.set_major_formatter(PercentFormatter(1))
    use.set(xlim=(0, row["days"]), ylim=(0, 1.01), ylabel="share of chips running jobs")
    lowest.set_xlabel("days")
    add_legend(use, entries)
    return figure


def draw(comparison: Comparison) -> Iterator[Figure]:
    for source in comparison.sources:
        if source.results_file is not None and "utilization_ocs" in source.rows:
            for number in source.rows.index.intersection(rows_with_detail(source.results_file, "history")):
                yield _over_time(source.rows.loc[number], detail(source.results_file, number, "history"))
