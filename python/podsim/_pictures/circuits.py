"""The circuits between blocks, beside the demand that they were engineered for."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .._circuit_file import Circuits
from .._comparison import Comparison
from .drawing.style import new_figure

NEEDS = "a file of circuits from `podsim ocs engineer`"
_MOST_LABELLED_BLOCKS = 16
_UNITS = ("B", "kB", "MB", "GB", "TB", "PB")


def _draw_matrix(axes: Any, values: NDArray[np.float64], title: str, colours: str, is_whole: bool) -> None:
    highest = values.max() or 1
    image = axes.imshow(np.where(values > 0, values, np.nan), cmap=colours, vmin=-0.15 * highest, vmax=highest)
    bar = axes.figure.colorbar(image, ax=axes, shrink=0.75, ticks=MaxNLocator(6, integer=is_whole))
    bar.ax.set_ylim(0, highest)
    axes.set(title=title, xlabel="to block", ylabel="from block")
    axes.grid(False)
    axes.spines[:].set_visible(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(9, integer=True, steps=[1, 2, 4, 8]))
    if len(values) > _MOST_LABELLED_BLOCKS:
        return
    for row, column in np.argwhere(values):
        value = values[row, column]
        text = f"{value:.0f}" if is_whole or value >= 9.95 else f"{value:.1f}"
        ink = "white" if value > 0.55 * highest else "black"
        axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=min(10, 105 / len(values)))


def _figure(circuits: Circuits, name: str) -> Figure:
    subject = f"{name}, {len(circuits.counts)} blocks of {circuits.ports_per_block:,} ports"
    footnotes = ["A circuit carries both directions. A blank cell is zero."]
    figure, _ = new_figure("Circuits between blocks", subject, footnotes, columns=1 if circuits.demand is None else 2)
    panels = list(figure.axes)
    if circuits.demand is not None:
        power = min(int(np.log10(max(circuits.demand.max(), 1))) // 3, len(_UNITS) - 1)
        _draw_matrix(panels[0], circuits.demand / 1000**power, f"demand ({_UNITS[power]})", "Oranges", is_whole=False)
    _draw_matrix(panels[-1], circuits.counts, "circuits", "Blues", is_whole=True)
    return figure


def draw(comparison: Comparison) -> Iterator[Figure]:
    return (_figure(source.circuits, source.name) for source in comparison.sources if source.circuits is not None)
