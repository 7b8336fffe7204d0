"""Measured against simulated time, and the error by size, from the rows of `podsim calibrate`."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._comparison import Comparison
from .drawing.measures import SIZE, TIME, having, set_axis
from .drawing.style import COLOURS, GREY, add_legend, new_figure, series_style

NEEDS = "the rows of `podsim calibrate` without --summary"


def draw(comparison: Comparison) -> Iterator[Figure]:
    rows = having(comparison.rows, "size_bytes", "measured_s", "time_s", "error")
    if rows.empty or not {"system", "series"} <= set(rows):
        return
    for system, points in rows[(rows["time_s"] > 0) & (rows["size_bytes"] > 0)].groupby("system", sort=False):
        yield _compare(system, points)


def _colour_key(rows: pd.DataFrame) -> str:
    """The finest grouping for which there are colours enough."""
    return next(
        key for key in ("series", "collective", "system") if key in rows and rows[key].nunique() <= len(COLOURS)
    )


def _compare(system: str, rows: pd.DataFrame) -> Figure:
    subject = f"{system}, {len(rows):,} point{'' if len(rows) == 1 else 's'}"
    figure, (times, errors) = new_figure("Measured against simulated", subject, height=4.4, columns=2)
    entries = []
    for index, (label, group) in enumerate(rows.groupby(_colour_key(rows), sort=False)):
        style = series_style(index) | {"linestyle": "none", "alpha": 0.75, "markeredgewidth": 0}
        (points,) = times.plot(group["measured_s"], group["time_s"], **style)
        errors.plot(group["size_bytes"], group["error"], **style)
        entries.append((points, label))

    both = pd.concat([rows["measured_s"], rows["time_s"]])
    limits = (both.min() / 2, both.max() * 2)
    (equal,) = times.plot(limits, limits, color=GREY, linestyle="--", linewidth=1, zorder=1)
    set_axis(times, "x", replace(TIME, label="measured"), both, most_ticks=4)
    set_axis(times, "y", replace(TIME, label="simulated"), both)

    errors.axhline(0, color=GREY, linestyle="--", linewidth=1, zorder=1)
    set_axis(errors, "x", SIZE, rows["size_bytes"], most_ticks=4)
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    errors.set(ylabel="simulated / measured − 1")
    add_legend(errors, [*entries, (equal, "equal")])
    return figure
