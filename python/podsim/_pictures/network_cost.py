"""The price of the scale-out network against time, with the designs that no other beats on both."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .._comparison import Comparison
from .._evidence import caveats
from .._labels import describe
from .._series import distinguishing, label_rows, shared
from .._units import format_count, format_round_time
from .drawing.charts import overflows
from .drawing.measures import Measure, having, set_axis
from .drawing.style import GREY, add_legend, new_figure, series_style

NEEDS = "finished rows that do the same work on scale-out networks of different prices"
_COST = Measure("network_usd", "price of the scale-out network (USD)", format_count)
# Rows are compared only if they agree in these, as with --cheapest-within (sweep/cheapest.cpp).
_SIZES = ["size_bytes", "rank_tokens"]
_WORK = (
    "job collective engine ranks group_size group_stride placement nodes faults traffic skew seed model sequence "
    "global_batch precision tokens hidden experts top_k top_domains"
)
_MOST_NAMED = 8
_MOST_FIGURES = 6
_SAME_TIME = 1.001


def _groups(rows: pd.DataFrame, columns: list[str]) -> list[pd.DataFrame]:
    return [group for _, group in rows.groupby([rows[name].map(str) for name in columns if name in rows], sort=False)]


def _unbeaten(rows: pd.DataFrame, time: str) -> pd.DataFrame:
    """The rows that are faster than every cheaper one, cheapest first."""
    rows = rows.sort_values([_COST.column, time], kind="stable")
    best_before = rows[time].cummin().shift(fill_value=np.inf)
    return rows[rows[time] * _SAME_TIME < best_before]


def _figure(rows: pd.DataFrame, told_by: list[str], footnotes: list[str]) -> Figure:
    time = Measure("time_s", "time", format_round_time, "cropped")
    if len(having(rows, "step_s")) == len(rows):
        time = replace(time, column="step_s", label="time of a step")
    unbeaten = _unbeaten(rows, time.column)
    named = unbeaten.iloc[np.unique(np.linspace(0, len(unbeaten) - 1, _MOST_NAMED).round().astype(int))]
    footnotes = [*caveats(rows), *footnotes, "The line joins the designs that no cheaper one matches."]
    footnotes += ["Only the scale-out network is priced, at assumed prices unless the study sets them."]
    figure, axes = new_figure("Network cost", describe(rows.iloc[0], shared(rows) + told_by), footnotes)

    axes.step(*unbeaten[[_COST.column, time.column]].to_numpy(float).T, where="post", color=GREY, linewidth=1)
    others = rows.drop(named.index)[[_COST.column, time.column]].to_numpy(float)
    (grey,) = axes.plot(*others.T, "o", color="#b8b8b8", markersize=5)
    firsts = [row for _, row in named.iterrows()]
    entries = []
    for index, (row, label) in enumerate(zip(firsts, label_rows(firsts, distinguishing(rows), rows), strict=True)):
        style = series_style(index) | {"linestyle": "none", "markersize": 9}
        entries.append((axes.plot(row[_COST.column], row[time.column], **style)[0], label.replace("scale_out.", "")))
    set_axis(axes, "x", _COST, rows[_COST.column])
    set_axis(axes, "y", time, rows[time.column])
    add_legend(axes, entries + [(grey, "other designs")] * bool(len(others)))
    return figure


def _figures(rows: pd.DataFrame) -> Iterator[Figure]:
    told_by = [name for name in _WORK.split() if name in rows and rows[name].nunique(dropna=False) > 1]
    for work in _groups(rows, _WORK.split()):
        size = next((name for name in _SIZES if name in work and work[name].nunique() > 1), None)
        footnotes = ["Only the largest size is shown."] if size else []
        compared = work[work[size] == work[size].max()] if size else work
        if (too_large := overflows(compared)).any() and not too_large.all():
            compared = compared[~too_large]
        footnotes += ["None of these layouts fits in memory."] * bool(too_large.all())
        if compared[_COST.column].nunique() > 1:
            yield _figure(compared, told_by, footnotes)


def draw(comparison: Comparison) -> Iterator[Figure]:
    rows = having(comparison.rows, _COST.column, "time_s", "transceivers")
    if rows.empty:
        return
    # A row within one domain has no scale-out network, and would look free.
    yield from islice(_figures(rows[rows["transceivers"] > 0]), _MOST_FIGURES)
