"""A pod's cubes in the order of their numbers, coloured by slice."""

import math
from collections.abc import Iterator
from typing import Any

from matplotlib import colormaps
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from .._sources import Source
from .style import GREY, add_legend, literal, new_figure

_FREE = "#f2f2f2"
_DOWN = "#222222"
_PALETTE = [colormaps["Set3"](index) for index in (4, 5, 6, 3, 9, 0, 11, 2, 7, 10)]  # light, to write on; no grey
_MOST_LABELLED_CUBES = 256
_MOST_LISTED_SLICES = 16


def _slice_label(piece: dict[str, Any]) -> str:
    return f"{piece['name']}: {piece['shape']}{', twisted' if piece.get('twist') else ''}"


def _write_on_cubes(axes: Any, across: int, colours: list[Any], owners: dict[int, str]) -> None:
    """Names as well as colours, since the colours repeat."""
    letters = 96 // across
    for cube, colour in enumerate(colours):
        x, y = cube % across, cube // across
        axes.text(x + 0.07, y + 0.07, cube, fontsize=5.5, va="top", color="white" if colour == _DOWN else GREY)
        if name := owners.get(cube):
            short = name if len(name) <= letters else f"{name[: letters - 2]}…{name[-1]}"
            axes.text(x + 0.47, y + 0.6, literal(short), fontsize=6.5, ha="center", va="center")


def draw(source: Source) -> Iterator[Figure]:
    if source.pod is None:
        return
    plan = source.rows.iloc[0]
    slices = [{key.lower(): value for key, value in piece.items()} for piece in source.pod["slices"]]
    down = source.pod.get("down_cubes", [])
    owners = {cube: piece["name"] for piece in slices for cube in piece["cubes"]}
    # The file does not give the size of the pod. If a slice holds a cube that is down, the plan has spent a free one.
    total = int(plan["free_cubes"]) + len(owners) + len(down)

    colours: list[Any] = [_FREE] * total
    entries = []
    for index, piece in enumerate(slices):
        colour = _PALETTE[index % len(_PALETTE)]
        entries.append((Patch(color=colour), _slice_label(piece)))
        for cube in piece["cubes"]:
            colours[cube] = colour
    for cube in down:
        colours[cube] = _DOWN
    if len(entries) > _MOST_LISTED_SLICES:
        entries[_MOST_LISTED_SLICES:] = [(Patch(color="none"), f"and {len(slices) - _MOST_LISTED_SLICES} more")]
    entries.append((Patch(color=_FREE), f"free ({colours.count(_FREE)})"))
    if down:
        entries.append((Patch(color=_DOWN), f"down ({len(down)})"))

    subject = f"{plan['system']}, {total:,} cubes"
    if switches := source.pod.get("down_switches"):
        subject += f", with {', '.join(f'ocs:{switch}' for switch in switches)} down"
    across = math.ceil(math.sqrt(total))
    figure, axes = new_figure("Cubes and slices", subject, height=5)
    squares = [Rectangle((cube % across, cube // across), 0.94, 0.94) for cube in range(total)]
    axes.add_collection(PatchCollection(squares, facecolors=colours, linewidths=0))
    if total <= _MOST_LABELLED_CUBES:
        _write_on_cubes(axes, across, colours, owners)
    axes.set(xlim=(0, across), ylim=(math.ceil(total / across), 0))
    axes.set_axis_off()
    add_legend(axes, entries)
    yield figure
