"""A map of a torus: its x-y planes side by side, with the links between planes as dots."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ..._links import TORUS_AXES
from .cables import Wiring, format_loads, mark
from .style import GREY

_ROOM = np.array([600, 255])  # about what the planes have of a figure, in points
_WRAP_LENGTH = 0.6  # of the stub that stands for a link round the edge, in chip pitches
_LABEL_POINTS = 13


def explain_planes(wiring: Wiring, sides: list[int]) -> list[str]:
    tori = math.ceil((wiring.nodes["role"] == "chip").sum() / math.prod(sides))
    sentences = ["A stub wraps round the edge."]
    sentences += ["A dot is a chip's link to the next plane."] * (len(sides) > 2)
    return sentences + [f"Each place shows the busiest of the {tori:,} tori."] * (tori > 1)


def _add_key(axes: Any, cables: pd.DataFrame) -> None:
    """How each axis is drawn, and how busy it is."""
    handles = [
        Line2D(
            [],
            [],
            color=GREY,
            linestyle="none",
            marker=marker,
            markeredgewidth=3 if marker in "_|" else 0,
            markersize=10,
            label=f"{kind}: {format_loads(own)}",
        )
        for kind, marker in zip(TORUS_AXES, "_|os", strict=True)
        if not (own := cables[cables["kind"] == kind]).empty
    ]
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncol": 2 if len(handles) == 4 else 3}
    axes.legend(handles=handles, frameon=False, fontsize=9.5, handletextpad=0.2, columnspacing=0.8, **place)


def _arrange(width: int, height: int, planes: int) -> tuple[int, Any, float]:
    """The planes in a row that leave them largest, the chip pitches from one to the next, and a pitch in points."""

    def pitch(across: int) -> float:
        down = math.ceil(planes / across)
        return float(min(_ROOM[0] / (across * (width + 1)), max(_ROOM[1] / down - _LABEL_POINTS, 5) / (height + 0.5)))

    across = max(range(1, planes + 1), key=pitch)
    return across, np.array([width + 1, height + 0.5 + min(_LABEL_POINTS / pitch(across), height)]), pitch(across)


def draw_planes(axes: Any, wiring: Wiring, cables: pd.DataFrame, sides: list[int], colours: ScalarMappable) -> None:
    width, height, depth, _ = padded = [*sides, 1, 1, 1][:4]
    chips = math.prod(padded)
    planes = chips // (width * height)
    across, spacing, pitch = _arrange(width, height, planes)

    def corner(plane: Any) -> Any:
        return np.stack([plane % across, plane // across], axis=-1) * spacing

    # A link is drawn at the chip from which it leads up its axis, which is the last chip if it wraps round.
    cables = cables.sort_values("load", kind="stable")
    axis = pd.Index(TORUS_AXES).get_indexer(cables["kind"])
    a, b = (wiring.nodes["number"].to_numpy()[cables[end]] % chips for end in "ab")
    strides, lengths = np.cumprod([1, *padded[:3]])[axis], np.array(padded)[axis]
    along_a, along_b = a // strides % lengths, b // strides % lengths
    wraps = abs(along_a - along_b) > 1
    chip = np.where((along_a < along_b) != wraps, a, b)
    start = corner(chip // (width * height)) + np.stack([chip % width, chip // width % height], axis=-1)
    step = np.array([[1, 0], [0, 1], [0, 0], [1, 1]])[axis] * np.where(wraps & (axis < 2), _WRAP_LENGTH, 1)[:, None]
    middle = start + step / 2

    loads = cables["load"].to_numpy()
    is_on_top = ~pd.Series(chip * len(TORUS_AXES) + axis).duplicated(keep="last").to_numpy()  # of several tori
    style = {"cmap": colours.cmap, "norm": colours.norm, "rasterized": chips > 512}
    flat = is_on_top & (axis < 2)
    segments = np.stack([start, start + step], axis=1)[flat]
    thickness = min(0.34 * pitch, 5) if pitch > 2.5 else pitch  # gaps too fine to see would only pale the colours
    axes.add_collection(LineCollection(segments, array=loads[flat], linewidths=thickness, **style))
    diameter = min(0.62 * pitch, 13)
    for index, marker, scale in ((2, "o", 1), (3, "s", 0.7)):
        if (chosen := is_on_top & (axis == index)).any():
            outline = {"edgecolors": "white", "linewidths": diameter / 12 if pitch > 8 else 0, "zorder": 3}
            axes.scatter(*middle[chosen].T, (scale * diameter) ** 2, loads[chosen], marker, **outline, **style)
    if not (axis == 2).any():
        axes.plot(*np.unique(start, axis=0).T, "o", color=GREY, markersize=0.6 * diameter, markeredgewidth=0)
    mark(axes, cables, *middle.T)

    if planes > 1 and spacing[0] * pitch > (28 if len(sides) < 4 else 50):
        for plane in range(planes):
            name = f"z = {plane % depth}" + (f", w = {plane // depth}" if len(sides) > 3 else "")
            axes.text(*corner(plane) + [-0.2, -0.4], name, va="bottom", fontsize=9 if planes > 16 else 10.5)
    right, bottom = spacing * [across, math.ceil(planes / across)]
    above = spacing[1] - height
    axes.set(xlim=(-0.6, right - 0.6), ylim=(bottom - above, -above if planes > 1 else -0.5))
    if planes == 1 and height > 1:
        axes.set_aspect("equal")
    _add_key(axes, cables)
