"""A pod's cubes in the order of their numbers, coloured and labelled by slice."""

import colorsys
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from .._comparison import Comparison
from .drawing.style import GREY, add_legend, literal, new_figure

NEEDS = "a pod file"
_FREE = "#f2f2f2"
_DOWN = "#222222"
_MOST_LABELLED_CUBES = 400
_MOST_LISTED_SLICES = 70


def _colour(index: int) -> tuple[float, float, float]:
    """Light, to write on. A step of the golden ratio never repeats a hue, and keeps neighbours far apart."""
    return colorsys.hls_to_rgb((0.58 + 0.618034 * index) % 1, (0.76, 0.86, 0.68)[index % 3], 0.7)


def _write_on_cubes(axes: Any, across: int, colours: list[Any], tags: dict[int, str]) -> None:
    for cube, colour in enumerate(colours):
        x, y = cube % across, cube // across
        ink = "white" if colour == _DOWN else GREY
        axes.text(x + 0.05, y + 0.07, cube, fontsize=min(7, 72 / across), va="top", color=ink)
        if cube in tags:
            size = min(11, 110 / across, 540 / across / max(len(tags[cube]), 1))
            axes.text(x + 0.47, y + 0.6, literal(tags[cube]), fontsize=size, ha="center", va="center")


def _cubes(pod: dict[str, Any], plan: pd.Series) -> Figure:
    slices = [{key.lower(): value for key, value in piece.items()} for piece in pod["slices"]]
    down = pod.get("down_cubes", [])
    # The file does not give the size of the pod. If a slice holds a cube that is down, the plan has spent a free one.
    total = int(plan["free_cubes"]) + sum(len(piece["cubes"]) for piece in slices) + len(down)
    across = math.ceil(math.sqrt(total))

    colours: list[Any] = [_FREE] * total
    tags: dict[int, str] = {}
    entries = []
    # Names that were cut short could look alike, so if any is too long for a cube, the slices get numbers.
    names_fit = all(len(piece["name"]) <= 72 // across for piece in slices)
    for index, piece in enumerate(slices):
        tag = piece["name"] if names_fit else f"#{index + 1}"
        label = f"{piece['name']}: {piece['shape']}{', twisted' if piece.get('twist') else ''}"
        entries.append((Patch(color=_colour(index)), label if names_fit else f"{tag} {label}"))
        for cube in piece["cubes"]:
            colours[cube], tags[cube] = _colour(index), tag
    for cube in down:
        colours[cube] = _DOWN
        tags.pop(cube, None)
    if len(entries) > _MOST_LISTED_SLICES:
        more = f"and {len(slices) - _MOST_LISTED_SLICES} more, in the file's order"
        entries[_MOST_LISTED_SLICES:] = [(Patch(color="none"), more)]
    entries.append((Patch(color=_FREE), f"free ({colours.count(_FREE)})"))
    if down:
        entries.append((Patch(color=_DOWN), f"down ({len(down)})"))

    subject = f"{plan['system']}, {total:,} cubes"
    if switches := pod.get("down_switches"):
        subject += f", with {', '.join(f'ocs:{switch}' for switch in switches)} down"
    figure, axes = new_figure("Cubes and slices", subject)
    squares = [Rectangle((cube % across, cube // across), 0.94, 0.94) for cube in range(total)]
    axes.add_collection(PatchCollection(squares, facecolors=colours, linewidths=0))
    if total <= _MOST_LABELLED_CUBES:
        _write_on_cubes(axes, across, colours, tags)
    axes.set(xlim=(0, across), ylim=(math.ceil(total / across), 0))
    axes.set_axis_off()
    add_legend(axes, entries, most_in_column=25)
    return figure


def draw(comparison: Comparison) -> Iterator[Figure]:
    return (_cubes(source.pod, source.rows.iloc[0]) for source in comparison.sources if source.pod is not None)
