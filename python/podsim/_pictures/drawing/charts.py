"""Charts of one column against another, with a series for each thing compared and the evidence of each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..._evidence import MEASURED, caveats, evidence_of, kinds_of_evidence
from ..._series import Panel, panels, rows_for_lines
from .measures import Measure, set_axis
from .style import COLOURS, GREY, HEIGHT, add_legend, literal, new_figure, series_style

MOST_BARS = 24
OVERFLOW = "does not fit in memory"
_MOST_REFERENCES = 4
_LABEL_LETTERS = 56
_REPEATED = {"linestyle": ":", "linewidth": 3, "markersize": 4}
_DASHED = {"linestyle": "--", "linewidth": 1, "zorder": 1}


@dataclass(frozen=True)
class Chart:
    what: str
    y: Measure
    reference: tuple[str, str] | None = None  # a column to show beside y, such as a bound, and its label
    footnotes: Sequence[str] = ()
    undefined: str = "undefined"  # what is said of a series that has no y


def overflows(rows: pd.DataFrame) -> pd.Series:
    """Whether each row is of a training layout that needs more memory than a chip has."""
    return rows["fits"].isin([False]) if "fits" in rows else pd.Series(False, index=rows.index)


def remarks(row: pd.DataFrame, among: pd.DataFrame) -> str:
    """For the end of one row's bar: its evidence, unless all share it, and whether its layout can run at all."""
    words = kinds_of_evidence(row) if len(kinds_of_evidence(among)) > 1 else []
    words += [OVERFLOW] if overflows(row).any() else []
    return f" ({', '.join(words)})" if words else ""


def _draw_references(axes: Any, chart: Chart, panel: Panel, x: Measure) -> list[tuple[Any, str]]:
    """Draws one grey line if the series share their reference, else one in each colour if they are few."""
    if chart.reference is None:
        return []
    column, label = chart.reference
    rows = panel.rows
    at_each_place = rows.groupby(x.column)[column]
    if (at_each_place.max() < 1.001 * at_each_place.min()).all():
        axes.plot(at_each_place.max().index.to_numpy(), at_each_place.max().to_numpy(), color=GREY, **_DASHED)
    elif len(panel.series) <= _MOST_REFERENCES:
        for colour, (_, series) in zip(COLOURS, panel.series, strict=False):
            axes.plot(*series.sort_values(x.column)[[x.column, column]].to_numpy().T, color=colour, **_DASHED)
    else:
        return []
    return [(Line2D([], [], color=GREY, **_DASHED), label)]


def _coincide(one: Any, other: Any) -> bool:
    return bool(one.size and one.shape == other.shape and np.allclose(one, other, rtol=0.001, atol=0))


def line_chart(chart: Chart, panel: Panel, x: Measure, joined: bool = True) -> Figure:
    """A line for each series, or only its points if not `joined`."""
    drawn = panel.rows.dropna(subset=[chart.y.column])
    kinds = kinds_of_evidence(drawn)
    marks_measured = len(kinds) > 1 and MEASURED in kinds
    footnotes = [*caveats(drawn), *([f'Only "{MEASURED}" points are filled.'] * marks_measured), *chart.footnotes]
    series = [rows.dropna(subset=[chart.y.column]).sort_values(x.column) for _, rows in panel.series]
    curves = [rows[[x.column, chart.y.column]].to_numpy(float) for rows in series]
    repeats = [any(_coincide(curve, other) for other in curves[:index]) for index, curve in enumerate(curves)]
    footnotes += ["A dotted line coincides with another."] * (joined and any(repeats))
    figure, axes = new_figure(chart.what, panel.title, footnotes)

    entries = []
    for index, ((label, _), rows, curve) in enumerate(zip(panel.series, series, curves, strict=True)):
        style = series_style(index) | (_REPEATED if repeats[index] else {}) | ({} if joined else {"linestyle": "none"})
        is_hollow = (evidence_of(rows) != MEASURED).to_numpy() & marks_measured
        (line,) = axes.plot(*curve.T, **style, markerfacecolor="white" if is_hollow.all() else style["color"])
        if is_hollow.any() and not is_hollow.all():
            axes.plot(*curve[is_hollow].T, **style | {"linestyle": "none"}, markerfacecolor="white")
        remark = chart.undefined if rows.empty else ", ".join(kinds_of_evidence(rows)) if len(kinds) > 1 else ""
        label = label or "simulated"
        entries.append((line, f"{label} ({remark})" if remark else label))
    references = _draw_references(axes, chart, panel, x)
    entries += references
    if not (too_large := drawn[overflows(drawn)]).empty:
        places = too_large[[x.column, chart.y.column]].to_numpy()
        entries.append((axes.plot(*places.T, "x", color="#c00000", markersize=13)[0], OVERFLOW))

    shown = [chart.y.column, *([chart.reference[0]] if references and chart.reference else [])]
    set_axis(axes, "x", x, drawn[x.column])
    set_axis(axes, "y", chart.y, pd.concat([drawn[column] for column in shown]))
    add_legend(axes, entries)
    return figure


def label_bars(axes: Any, labels: Sequence[str], ends: Sequence[float], texts: Sequence[str]) -> None:
    """Names horizontal bars from the top, and writes each one's text past its end."""
    size = 10.5 if len(labels) <= 8 else 9
    axes.set_yticks(range(len(labels)), [literal(label, _LABEL_LETTERS) for label in labels], fontsize=size)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(False, axis="y")
    for place, (end, text) in enumerate(zip(ends, texts, strict=True)):
        axes.annotate(literal(text), (end, place), (5, 0), textcoords="offset points", va="center", fontsize=size)


def bars_height(labels: Sequence[str]) -> float:
    """Of a figure, in inches."""
    most_lines = max(literal(label, _LABEL_LETTERS).count("\n") + 1 for label in labels)
    return max(2 + len(labels) * (0.08 + 0.17 * most_lines), min(2.1 + 0.45 * len(labels), HEIGHT - 0.6))


def bar_chart(chart: Chart, panel: Panel) -> Figure:
    """A bar for each series, in front of its reference."""
    labels = [label for label, _ in panel.series]
    rows = pd.concat([series.head(1) for _, series in panel.series])
    drawn = rows.dropna(subset=[chart.y.column])
    figure, axes = new_figure(chart.what, panel.title, [*caveats(drawn), *chart.footnotes], bars_height(labels))
    values = ends = rows[chart.y.column].fillna(0)
    texts = [chart.undefined if pd.isna(value) else chart.y.format(value) for value in rows[chart.y.column]]
    if chart.reference:
        column, name = chart.reference
        behind = axes.barh(range(len(rows)), rows[column], height=0.65, color="#dde5ec")
        texts = [f"{text} of {chart.y.format(limit)}" for text, limit in zip(texts, rows[column], strict=True)]
        ends = rows[[chart.y.column, column]].max(axis=1)
    bars = axes.barh(range(len(rows)), values, height=0.65, color=COLOURS[0])
    set_axis(axes, "x", replace(chart.y, scale="linear"), ends)
    texts = [text + remarks(rows.iloc[[place]], drawn) for place, text in enumerate(texts)]
    label_bars(axes, labels, ends.tolist(), texts)
    if chart.reference:
        axes.legend([bars, behind], ["simulated", name], loc="lower left", bbox_to_anchor=(0, 1), ncol=2, frameon=False)
    return figure


def _with_values(chart: Chart, found: Iterator[Panel]) -> Iterator[Panel]:
    return (panel for panel in found if panel.rows[chart.y.column].notna().any())


def lines(chart: Chart, rows: pd.DataFrame, x: Measure, join_files: bool = True) -> Iterator[Figure]:
    for panel in _with_values(chart, panels(rows, x.column, len(COLOURS), join_files)):
        yield line_chart(chart, panel, x)


def scatter(chart: Chart, rows: pd.DataFrame, x: Measure) -> Iterator[Figure]:
    """A labelled point for each row, for when x is a result too."""
    for panel in _with_values(chart, panels(rows, None, len(COLOURS))):
        yield line_chart(chart, panel, x, joined=False)


def lines_or_bars(chart: Chart, rows: pd.DataFrame, x: Measure | None) -> Iterator[Figure]:
    """Lines if x is swept, and otherwise bars. A lone bar is drawn only if it has a reference to be compared with."""
    if len(rows) < (1 if chart.reference else 2):
        return
    if x is not None and not (swept := rows_for_lines(rows, x.column)).empty:
        yield from lines(chart, swept, x)
        rows = rows.drop(swept.index)
    if not rows.empty:
        yield from (bar_chart(chart, panel) for panel in _with_values(chart, panels(rows, None, MOST_BARS)))
