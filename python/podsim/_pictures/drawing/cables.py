"""A fabric's cables, each with both of its directions, and what a map of them marks."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import PercentFormatter

# Lightness falls all the way, so the order survives print in grey, and an idle link still shows on white.
_HEAT = LinearSegmentedColormap.from_list("load", ["#dfe6ec", "#f6cf6b", "#ef8a3a", "#cf2f27", "#5c0a2a"])
_SCALE_ENDS = (0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_MOST_HOT_SPOTS_OF_A_KIND = 8
_MOST_HOT_SPOTS = 16
_MOST_NAMED = 4
_LINK_FAULT = re.compile(r"link:(\w+)-(\w+)(?:\.(\d+))?:")


@dataclass(frozen=True)
class Wiring:
    nodes: pd.DataFrame  # name, role and number, sorted by role and then number
    cables: pd.DataFrame  # the nodes a < b, kind, parallel (from 0 among those two's cables), load, hot and faulty


def _nodes(links: pd.DataFrame) -> pd.DataFrame:
    names = pd.Series(pd.unique(pd.concat([links["source"], links["target"]])))
    parts = names.str.extract(r"^(\D*)(\d*)")
    nodes = pd.DataFrame({"name": names, "role": parts[0], "number": parts[1].replace("", "0").astype(int)})
    return nodes.sort_values(["role", "number", "name"], ignore_index=True)


def _hot_spots(cables: pd.DataFrame) -> pd.Series:
    """The busiest cables of each kind, if they are few, stand out from their kind and matter beside the other kinds."""
    load = cables["load"]
    of_kind = load.groupby(cables["kind"])
    is_busiest = load >= 0.99 * of_kind.transform("max")
    are_few = is_busiest.groupby(cables["kind"]).transform("sum") <= _MOST_HOT_SPOTS_OF_A_KIND
    # A kind with few cables, such as a graph's one bridge, is compared with the whole fabric.
    peers = of_kind.transform("median").where(of_kind.transform("size") > _MOST_HOT_SPOTS_OF_A_KIND, load.median())
    stands_out = load > 1.1 * peers
    hot = is_busiest & are_few & stands_out & (load > 0.25 * load.max())
    return hot & (load.where(hot).rank(method="first", ascending=False) <= _MOST_HOT_SPOTS)


def read_wiring(links: pd.DataFrame, faults: str) -> Wiring:
    """A cable's load is that of its busier direction."""
    nodes = _nodes(links)
    names = pd.Index(nodes["name"])
    source, target = names.get_indexer(links["source"]), names.get_indexer(links["target"])
    directed = pd.DataFrame(
        {
            "a": np.minimum(source, target),
            "b": np.maximum(source, target),
            "kind": links["kind"],
            "parallel": links.groupby([source, target]).cumcount(),
            "load": links["utilization"].fillna(0),
        }
    )
    cables = directed.sort_values("load").drop_duplicates(["a", "b", "parallel"], keep="last")
    cables = cables.sort_values(["a", "b", "parallel"], ignore_index=True).assign(hot=_hot_spots, faulty=False)
    for one, other, parallel in _LINK_FAULT.findall(faults):
        a, b = sorted(names.get_indexer([one, other]))
        named = (cables["a"] == a) & (cables["b"] == b)
        cables.loc[named & (cables["parallel"] == int(parallel)) if parallel else named, "faulty"] = True
    return Wiring(nodes, cables)


def format_load(load: float) -> str:
    return f"{load:.0%}" if load >= 0.095 or load == 0 else f"{load:.1%}"


def format_loads(cables: pd.DataFrame) -> str:
    return f"mean {format_load(cables['load'].mean())}, busiest {format_load(cables['load'].max())}"


def load_colours(cables: pd.DataFrame) -> ScalarMappable:
    """From 0 to 100%, or to a round share below that if no link is busier, so that light loads still differ."""
    return ScalarMappable(Normalize(0, next((end for end in _SCALE_ENDS if cables["load"].max() <= end), 1)), _HEAT)


def add_colour_bar(axes: Any, colours: ScalarMappable) -> None:
    bar = axes.figure.colorbar(
        colours, ax=axes, format=PercentFormatter(1), panchor=False, fraction=0.03, pad=0.015, aspect=25
    )
    bar.set_label("share of the time that a link sends", fontsize=10.5)


def mark(axes: Any, cables: pd.DataFrame, x: Any, y: Any) -> None:
    """Rings the hot spots, and crosses the other links that have a fault. `x` and `y` give each cable's place."""
    hot, faulty = cables["hot"].to_numpy(), cables["faulty"].to_numpy()
    for name, chosen, marker, size in (("hot", hot, "o", 17), ("faulty", faulty & ~hot, "x", 8)):
        if chosen.any():
            style = {"color": "#0050d0", "markerfacecolor": "none", "markeredgewidth": 1.8, "markersize": size}
            axes.plot(x[chosen], y[chosen], marker, label=name, clip_on=False, zorder=5, **style)


def explain_marks(wiring: Wiring, cables: pd.DataFrame) -> list[str]:
    """Footnotes, which name the hot spots as `--fault` would."""
    names = wiring.nodes["name"]
    hot = cables[cables["hot"]].sort_values("load", ascending=False, kind="stable")
    listed = []
    for cable in hot.head(_MOST_NAMED).itertuples():
        has_parallel = ((cables["a"] == cable.a) & (cables["b"] == cable.b)).sum() > 1
        suffix = f".{cable.parallel}" if has_parallel else ""
        fault = " (it has a fault)" if cable.faulty else ""
        listed.append(f"{names[cable.a]}-{names[cable.b]}{suffix} at {format_load(cable.load)}{fault}")
    more = f" and {len(hot) - _MOST_NAMED} more" if len(hot) > _MOST_NAMED else ""
    return [
        *([f"Ringed hot spots: {', '.join(listed)}{more}."] if listed else []),
        *(["A cross marks a link with a fault."] if (cables["faulty"] & ~cables["hot"]).any() else []),
        "A link has the colour of its busier direction.",
    ]
