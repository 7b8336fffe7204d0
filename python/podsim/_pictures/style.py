"""The look that the pictures share. It leaves pyplot and matplotlib's global settings alone."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

# Okabe and Ito's colours, which suit colour-blind readers; the markers serve print in grey.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
MARKERS = "os^Dv<>P"
GREY = "#555555"
WIDTH = 7.5


def literal(text: str, width: int = 80) -> str:
    """Wrapped to at most three lines, and with its dollar signs kept from starting a formula."""
    return textwrap.fill(text, width, max_lines=3, placeholder=" …", break_on_hyphens=False).replace("$", r"\$")


def having(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows in which all these columns hold a number."""
    if not all(name in rows and pd.api.types.is_numeric_dtype(rows[name]) for name in columns):
        return rows.iloc[:0]
    return rows.dropna(subset=list(columns))


def new_figure(what: str, subject: str, height: float = 4.2, columns: int = 1) -> tuple[Figure, Any]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    title = f"{what}: {subject}" if subject else what
    figure.set_label(title)
    figure.suptitle(literal(title), fontsize=11)
    grid = figure.subplots(1, columns)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
        axes.grid(color="#e6e6e6")
        axes.set_axisbelow(True)
    return figure, grid


def series_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": MARKERS[index], "markersize": 4, "linewidth": 1.5}


def doubling_axis(axes: Any, values: pd.Series, name: Callable[[float], str], most_ticks: int = 8) -> None:
    """A logarithmic x axis with its ticks at the data, as far as there is room for them."""
    axes.set_xscale("log", base=2)
    places = sorted(float(value) for value in values.unique())
    least_ratio = (places[-1] / places[0]) ** (1 / (most_ticks - 1)) * 0.999
    ticks = places[:1]
    for place in places[1:]:
        if place >= ticks[-1] * least_ratio:
            ticks.append(place)
    axes.xaxis.set_major_locator(FixedLocator(ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: name(value)))


def add_legend(axes: Any, entries: Sequence[tuple[Any, str]], width: int = 30) -> None:
    """To the right of the axes, where it hides no data."""
    entries = [entry for entry in entries if entry[1]]
    if not entries:
        return
    handles = [handle for handle, _ in entries]
    # The labels are set afterwards, since matplotlib drops one that starts with an underscore.
    legend = axes.legend(
        handles, ["."] * len(handles), loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8.5
    )
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(literal(label, width))
