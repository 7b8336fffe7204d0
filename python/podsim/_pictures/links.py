"""How busy each kind of link was: for each row of one file, or for the rows of several files side by side."""

import itertools
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._comparison import Comparison
from .._evidence import caveats
from .._labels import describe
from .._links import TORUS_AXES, describe_load, rows_with_links
from .._series import distinguishing, label_rows, shared
from .drawing.charts import remarks
from .drawing.style import COLOURS, add_legend, literal, new_figure

NEEDS = "a results file with detail"
_MOST_SIDE_BY_SIDE = 6
_MOST_KINDS = 16


def _outwards(kind: str) -> float:
    """From the chips to the core. A kind that is not listed belongs to a domain's own wiring."""
    order = ["scale-up", *TORUS_AXES, "nic", "leaf-spine", "spine-core", "circuit"]
    return order.index(kind) if kind in order else 0.5


def _by_kind(links: pd.DataFrame) -> pd.DataFrame:
    """A graph can have thousands of kinds, so all but the busiest count as one."""
    busiest = links.groupby("kind")["utilization"].max().nlargest(_MOST_KINDS).index
    kinds = links["kind"].where(links["kind"].isin(busiest), "other kinds")
    return links["utilization"].groupby(kinds).agg(["min", "mean", "max", "size"])


def _bars(rows: pd.DataFrame, loads: list[pd.DataFrame], subject: str) -> Figure:
    """The bars of one kind of link stand together, one for each row that has that kind."""
    bars = pd.concat([load.assign(row=index) for index, load in enumerate(loads)]).rename_axis("kind").reset_index()
    bars = bars.assign(order=bars["kind"].map(_outwards)).sort_values(["order", "kind", "row"])
    bars["place"] = 0.6 * bars.groupby("kind", sort=False).ngroup() + range(len(bars))
    is_alone = len(loads) == 1
    height = 2.3 + (0.4 if is_alone else 0.24) * (bars["place"].max() + 1)
    figure, axes = new_figure("Link utilisation", subject, caveats(rows), height)

    names = label_rows([row for _, row in rows.iterrows()], distinguishing(rows), rows)
    entries = []
    for index, own in bars.groupby("row"):
        drawn = axes.barh(own["place"], own["mean"], height=0.85, color=COLOURS[5 if is_alone else index])
        label = names[index] + remarks(rows.iloc[[index]], rows)
        entries.append((drawn, "mean" if is_alone else label))
    axes.hlines(bars["place"], bars["min"], bars["max"], color="black", linewidth=1)
    (idlest,) = axes.plot(bars["min"], bars["place"], "|", color="black", markersize=10, clip_on=False)
    (busiest,) = axes.plot(bars["max"], bars["place"], "D", color="black", markersize=5, clip_on=False)

    kinds = bars.groupby("kind", sort=False).agg(place=("place", "mean"), links=("size", "sum"))
    labels = [literal(kind, 30) + (f"\n{count:,} links" if is_alone else "") for kind, count in kinds["links"].items()]
    axes.set_yticks(kinds["place"], labels)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(0, 1), ylim=(bars["place"].max() + 0.7, -0.7))
    axes.set_xlabel(f"{'' if is_alone else 'mean '}share of the time that a link sends, each direction apart")
    axes.grid(False, axis="y")
    add_legend(axes, [*entries, (busiest, "busiest link"), (idlest, "idlest link")])
    return figure


def draw(comparison: Comparison) -> Iterator[Figure]:
    files = {place for place, _ in comparison.detailed_rows()}
    loads = ((row, _by_kind(links)) for row, links in rows_with_links(comparison))
    while batch := list(itertools.islice(loads, _MOST_SIDE_BY_SIDE if len(files) > 1 else 1)):
        rows = pd.concat([row for row, _ in batch])
        subject = describe_load(rows, comparison) if len(rows) == 1 else describe(rows.iloc[0], shared(rows))
        yield _bars(rows, [load for _, load in batch], subject)
