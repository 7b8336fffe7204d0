"""The look that the pictures share, sized for a slide. It leaves pyplot and matplotlib's global settings alone."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

# The first eight are Okabe and Ito's, which suit colour-blind readers; the markers serve print in grey.
COLOURS = [
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"),
    *("#882255", "#999933", "#332288", "#ee3377", "#8c510a", "#44aa99", "#aa44dd", "#225522"),
]
MARKERS = "os^Dv<>Pph*Xd8Ho"
GREY = "#555555"
WIDTH, HEIGHT = 10, 5.625  # inches, in the proportions of a slide
_TITLE_LETTERS, _FOOTNOTE_LETTERS = 90, 158


def literal(text: str, width: int = 80, lines: int = 3) -> str:
    """Wrapped between its short phrases, and with its dollar signs kept from starting a formula."""
    phrases = re.split(r"(?<=[,:]) | (?=\()", text)
    text = " ".join(phrase.replace(" ", "\0") if len(phrase) <= min(width, 30) else phrase for phrase in phrases)
    text = textwrap.fill(text, width, max_lines=lines, placeholder=" …", break_on_hyphens=False)
    return text.replace("\0", " ").replace("$", r"\$")


def style_axes(axes: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=11)
    axes.xaxis.label.set_fontsize(12)
    axes.yaxis.label.set_fontsize(12)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)


def new_figure(
    what: str, subject: str, footnotes: Sequence[str] = (), height: float = HEIGHT, columns: int = 1
) -> tuple[Figure, Any]:
    """The title and the footnotes are part of the figure, so that they go wherever it is pasted."""
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.1, h_pad=0.08)
    title = f"{what}: {subject}" if subject else what
    figure.set_label(title)
    figure.suptitle(literal(title, _TITLE_LETTERS), fontsize=13.5, x=0.01, ha="left")
    if footnotes:
        text = literal(" ".join(footnotes), _FOOTNOTE_LETTERS, lines=8)
        figure.supxlabel(text, fontsize=8.5, color=GREY, x=0.01, ha="left")
    grid = figure.subplots(1, columns)
    for axes in figure.axes:
        style_axes(axes)
    return figure, grid


def series_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index], "marker": MARKERS[index], "markersize": 6, "linewidth": 2}


def add_legend(axes: Any, entries: Sequence[tuple[Any, str]], most_in_column: int = 24) -> None:
    """To the right of the axes, where it hides no data. The figure grows if the legend needs the room."""
    entries = [entry for entry in entries if entry[1]]
    if not entries:
        return
    is_long = len(entries) > 9
    labels = [literal(label, 44 if is_long else 30, lines=5) for _, label in entries]
    size = 9 if is_long else 10.5
    columns = math.ceil(len(entries) / most_in_column)
    # The labels are set afterwards, since matplotlib drops one that starts with an underscore.
    legend = axes.legend(
        [handle for handle, _ in entries],
        ["."] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize=size,
        ncol=columns,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    figure = axes.figure
    points = sum(1.2 * label.count("\n") + 1.5 for label in labels) * size / columns
    figure.set_figheight(max(figure.get_figheight(), points / 72 + 1.3))
    figure.set_figwidth(figure.get_figwidth() + (columns - 1) * (0.6 + 0.07 * min(44, max(map(len, labels)))))
