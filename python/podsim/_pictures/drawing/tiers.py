"""A map of a switched fabric or a graph: rows of nodes, with a band of links between each two."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection

from .cables import Wiring, format_loads, mark
from .style import GREY, literal

_MOST_LINES = 640  # in a band; more would hide each other, and become cells
_MOST_ARCS = 64
_MOST_COLUMNS, _MOST_CELL_ROWS = 256, 32
_MOST_NUMBERED_NODES = 32
_HIGHEST_LEVEL = 4
_MARGIN = 0.1  # between a row of nodes and a band's cells, as a share of the band


def _levels(nodes: pd.DataFrame, cables: pd.DataFrame) -> Any:
    """Each node's hops from the nearest chip. A domain's own switches get -1, if there are other switches."""
    a, b = cables["a"].to_numpy(), cables["b"].to_numpy()
    is_chip = (nodes["role"] == "chip").to_numpy()
    levels = np.where(is_chip, 0, _HIGHEST_LEVEL)
    for _ in range(_HIGHEST_LEVEL):
        np.minimum.at(levels, a, levels[b] + 1)
        np.minimum.at(levels, b, levels[a] + 1)
    between_switches = ~is_chip[a] & ~is_chip[b]
    is_inner = (nodes["role"] == "switch").to_numpy() & (levels == 1)
    is_inner[a[between_switches]] = is_inner[b[between_switches]] = False
    return np.where(is_inner, -1, levels) if (~is_chip & ~is_inner).any() else levels


def _place_nodes(wiring: Wiring, cables: pd.DataFrame) -> pd.DataFrame:
    """The nodes that these cables join, each with its `level`, its `slot` in that level, and its `x` from 0 to 1."""
    nodes = wiring.nodes.assign(level=_levels(wiring.nodes, cables))
    nodes = nodes.loc[np.union1d(cables["a"], cables["b"])]
    levels = nodes.groupby("level")
    nodes = nodes.assign(slot=levels.cumcount(), slots=levels["name"].transform("size"))
    return nodes.assign(x=(nodes["slot"] + 0.5) / nodes["slots"])


def _role(nodes: pd.DataFrame) -> str:
    return literal("/".join(nodes["role"].unique()), 16, lines=1)


def _draw_row(axes: Any, nodes: pd.DataFrame, y: float, is_aligned: bool) -> None:
    """Nodes are drawn one by one only if links or columns line up with them."""
    role = _role(nodes)
    axes.text(-0.012, y, f"{role} × {len(nodes):,}", ha="right", va="center", fontsize=10.5, weight="bold")
    if is_aligned and len(nodes) <= _MOST_NUMBERED_NODES:
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": GREY, "linewidth": 0.8}
        for node in nodes.itertuples():
            axes.text(node.x, y, str(node.number), ha="center", va="center", fontsize=8, bbox=box, zorder=4)
    elif is_aligned and len(nodes) <= 128:
        axes.plot(nodes["x"], [y] * len(nodes), "s", color=GREY, markersize=min(4, 260 / len(nodes)), zorder=4)
    else:
        axes.plot([0, 1], [y, y], color=GREY, linewidth=3, solid_capstyle="butt", zorder=4)


def _draw_lines(axes: Any, cables: pd.DataFrame, paths: Any, colours: ScalarMappable) -> None:
    """The busiest lie on top. `paths` has each cable's points, an odd number of them."""
    order = np.argsort(cables["load"].to_numpy(), kind="stable")
    widths = np.where(cables["hot"], 3, np.clip(14 / math.sqrt(len(cables)), 0.6, 2.5))
    loads = cables["load"].to_numpy()
    axes.add_collection(
        LineCollection(paths[order], array=loads[order], cmap=colours.cmap, norm=colours.norm, linewidths=widths[order])
    )
    mark(axes, cables, *paths[:, paths.shape[1] // 2].T)


def _paths(x_from: Any, x_to: Any, y_from: float, y_to: float) -> Any:
    along = np.linspace(0, 1, 3)
    x = x_from[:, None] + (x_to - x_from)[:, None] * along
    return np.stack([x, np.broadcast_to(y_from + (y_to - y_from) * along, x.shape)], axis=-1)


def _arcs(x_from: Any, x_to: Any, y: float, rise: float) -> Any:
    """Between nodes of one row. A longer arc rises further."""
    angles = np.linspace(0, np.pi, 25)
    spans = (x_to - x_from)[:, None]
    heights = rise * np.sqrt(abs(spans) / abs(spans).max())
    return np.stack([x_from[:, None] + spans * (1 - np.cos(angles)) / 2, y + heights * np.sin(angles)], axis=-1)


def _draw_cells(axes: Any, cables: pd.DataFrame, owners: pd.DataFrame, top: float, colours: ScalarMappable) -> None:
    """A cell for each cable, in its owner's column. If cells would be too small, each has the busiest of several."""
    slots, ports = owners["slot"].to_numpy(), owners.groupby("slot").cumcount().to_numpy()
    slots_in_column = math.ceil(owners["slots"].iloc[0] / _MOST_COLUMNS)
    ports_in_row = math.ceil((ports.max() + 1) / _MOST_CELL_ROWS)
    columns, rows = slots // slots_in_column, ports // ports_in_row
    grid = np.full((rows.max() + 1, math.ceil(owners["slots"].iloc[0] / slots_in_column)), np.nan)
    np.fmax.at(grid, (rows, columns), cables["load"].to_numpy())
    edges = np.linspace(0, 1, grid.shape[1] + 1), np.linspace(top - _MARGIN, top - 1 + _MARGIN, grid.shape[0] + 1)
    gaps = {"edgecolors": "white", "linewidth": 0.3} if grid.size <= 2048 else {}
    axes.pcolormesh(*edges, grid, cmap=colours.cmap, norm=colours.norm, rasterized=True, **gaps)
    mark(axes, cables, (edges[0][columns] + edges[0][columns + 1]) / 2, (edges[1][rows] + edges[1][rows + 1]) / 2)


def _draw_band(
    axes: Any, cables: pd.DataFrame, upper: pd.DataFrame, lower: pd.DataFrame, top: int, colours: ScalarMappable
) -> set[int]:
    """Draws a band one unit high, between each cable's `upper` and `lower` end. Returns the levels it lines up with."""
    is_level = upper["level"].iloc[0] == lower["level"].iloc[0]
    x_upper, x_lower = upper["x"].to_numpy(), lower["x"].to_numpy()
    owners = None
    if is_level and len(cables) <= _MOST_ARCS:
        arcs = _arcs(x_upper, x_lower, -1, 0.85) if top == 0 else _arcs(x_upper, x_lower, top, -0.85)
        _draw_lines(axes, cables, arcs, colours)
    elif is_level:
        owners = pd.concat([upper, lower])
        _draw_cells(axes, pd.concat([cables, cables]), owners, top, colours)
    elif len(cables) <= _MOST_LINES:
        _draw_lines(axes, cables, _paths(x_upper, x_lower, top, top - 1), colours)
    else:
        inner, outer = (upper, lower) if lower["level"].iloc[0] < 0 else (lower, upper)
        owners = outer if inner.index.is_unique else inner
        _draw_cells(axes, cables, owners, top, colours)

    kinds = list(cables["kind"].unique())
    words = [
        literal(", ".join(kinds), 30, lines=1) if len(kinds) <= 2 else f"{len(kinds)} kinds",
        format_loads(cables),
        f"{len(cables):,} link{'' if len(cables) == 1 else 's'}",
        *([] if owners is None else [f"as cells, in columns by {_role(owners)}"]),
    ]
    axes.text(-0.012, top - 0.5, "\n".join(words), ha="right", va="center", fontsize=9, color=GREY)
    return {ends["level"].iloc[0] for ends in ([upper, lower] if owners is None else [owners])}


def draw_tiers(axes: Any, wiring: Wiring, cables: pd.DataFrame, colours: ScalarMappable) -> None:
    nodes = _place_nodes(wiring, cables)
    a, b = cables["a"].to_numpy(), cables["b"].to_numpy()
    a_is_upper = nodes["level"].loc[a].to_numpy() > nodes["level"].loc[b].to_numpy()
    upper, lower = nodes.loc[np.where(a_is_upper, a, b)], nodes.loc[np.where(a_is_upper, b, a)]
    bands = cables.groupby([upper["level"].to_numpy(), lower["level"].to_numpy()]).indices

    level_at = {}
    aligned: set[int] = set()
    for place, (upper_level, lower_level) in enumerate(sorted(bands, reverse=True)):
        chosen = bands[upper_level, lower_level]
        aligned |= _draw_band(axes, cables.iloc[chosen], upper.iloc[chosen], lower.iloc[chosen], -place, colours)
        # Links within one level lie above its row at the top of the map, and below it elsewhere.
        if upper_level != lower_level or place > 0:
            level_at[-place] = upper_level
        if upper_level != lower_level or place == 0:
            level_at[-place - 1] = lower_level
    for y, level in level_at.items():
        _draw_row(axes, nodes[nodes["level"] == level], y, level in aligned)
    axes.set(xlim=(-0.005, 1.005), ylim=(-1.03 * len(bands), 0.03 * len(bands)))
    axes.figure.set_figheight(max(axes.figure.get_figheight(), 1.6 + 0.95 * len(bands)))
