"""How busy each kind of link was, for each row that has detail."""

import re
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._labels import describe
from .._results_file import detail, rows_with_detail
from .._series import distinguishing, shared_headline
from .._sources import Source
from .style import COLOURS, add_legend, literal, new_figure

_TIERS = {"chip-switch": "scale-up", "chip-leaf": "nic", "leaf-spine": "leaf-spine", "core-spine": "spine-core"}
_SHAPING_THE_LOAD = ("algorithm", "shape", "twist", "faults", "traffic")
_AXES = [f"torus-{axis}" for axis in "xyzw"]


def _torus_axis(source: int, target: int, sides: list[int]) -> str:
    """A twisted link also shifts along a long axis, so it belongs to the shortest one on which its ends differ."""
    differing = []
    for axis, side in enumerate(sides):
        if source % side != target % side:
            differing.append((side, axis))
        source, target = source // side, target // side
    return _AXES[min(differing)[1]] if differing else "scale-up"


def _kind_from_names(source: str, target: str, sides: list[int]) -> str:
    roles = "-".join(sorted(name.rstrip("0123456789") for name in (source, target)))
    if roles == "chip-chip":
        return _torus_axis(int(source.removeprefix("chip")), int(target.removeprefix("chip")), sides)
    return _TIERS.get(roles, roles)


def _kinds(links: pd.DataFrame, shape: str) -> pd.Series:
    """Older files do not store them."""
    if "kind" in links:
        return links["kind"]
    sides = [int(side) for side in re.findall(r"\d+", shape)]
    ends = zip(links["source"].tolist(), links["target"].tolist(), strict=True)
    return pd.Series([_kind_from_names(source, target, sides) for source, target in ends])


def _outwards(kind: str) -> float:
    """From the chips to the core. A kind that is not listed belongs to a domain's own wiring."""
    order = ["scale-up", *_AXES, "nic", "leaf-spine", "spine-core"]
    return order.index(kind) if kind in order else 0.5


def draw(source: Source) -> Iterator[Figure]:
    if source.results_file is None:
        return
    naming = [*shared_headline(source.rows), *distinguishing(source.rows), *_SHAPING_THE_LOAD]
    for number in source.rows.index.intersection(rows_with_detail(source.results_file)):
        links = detail(source.results_file, number)
        if links.empty:
            continue
        row = source.rows.loc[number]
        by_kind = links["utilization"].groupby(_kinds(links, row.get("shape", ""))).agg(["min", "mean", "max", "size"])
        yield _bars(by_kind.loc[sorted(by_kind.index, key=_outwards)], describe(row, naming))


def _bars(by_kind: pd.DataFrame, subject: str) -> Figure:
    figure, axes = new_figure("Link utilisation", subject, height=1.5 + 0.45 * len(by_kind))
    places = range(len(by_kind))
    bars = axes.barh(places, by_kind["mean"], height=0.6, color=COLOURS[5])
    axes.hlines(places, by_kind["min"], by_kind["max"], color="black", linewidth=1)
    (idlest,) = axes.plot(by_kind["min"], places, "|", color="black", markersize=12, clip_on=False)
    (busiest,) = axes.plot(by_kind["max"], places, "D", color=COLOURS[1], markersize=5, clip_on=False)
    axes.set_yticks(places, [f"{literal(kind)}\n{count:,} links" for kind, count in by_kind["size"].items()])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="share of the time that a link sends, each direction apart", xlim=(0, 1))
    axes.set_ylim(len(places) - 0.4, -0.6)
    axes.grid(False, axis="y")
    add_legend(axes, [(bars, "mean"), (busiest, "busiest link"), (idlest, "idlest link")])
    return figure
