"""Measured against simulated time, and the error by size, from the rows of `podsim calibrate`."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from .._labels import format_size, format_time
from .._sources import Source
from .style import COLOURS, GREY, add_legend, doubling_axis, having, new_figure, series_style


def draw(source: Source) -> Iterator[Figure]:
    rows = having(source.rows, "size_bytes", "measured_s", "time_s", "error")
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
    figure, (times, errors) = new_figure("Measured against simulated", subject, height=3.6, columns=2)
    figure.set_figwidth(9)
    entries = []
    for index, (label, group) in enumerate(rows.groupby(_colour_key(rows), sort=False)):
        style = series_style(index) | {"linestyle": "none", "alpha": 0.75, "markeredgewidth": 0}
        (points,) = times.plot(group["measured_s"], group["time_s"], **style)
        errors.plot(group["size_bytes"], group["error"], **style)
        entries.append((points, label))

    both = pd.concat([rows["measured_s"], rows["time_s"]])
    limits = (both.min() / 2, both.max() * 2)
    (equal,) = times.plot(limits, limits, color=GREY, linestyle="--", linewidth=1, zorder=1)
    times.set(xscale="log", yscale="log", xlim=limits, ylim=limits, xlabel="measured", ylabel="simulated")
    for axis in (times.xaxis, times.yaxis):
        axis.set_major_locator(LogLocator(subs=(1,) if limits[1] > 30 * limits[0] else (1, 2, 5), numticks=6))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda seconds, _: format_time(seconds)))

    errors.axhline(0, color=GREY, linestyle="--", linewidth=1, zorder=1)
    doubling_axis(errors, rows["size_bytes"], format_size, most_ticks=4)
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    errors.set(xlabel="size", ylabel="simulated / measured − 1")
    add_legend(errors, [*entries, (equal, "equal")])
    return figure
