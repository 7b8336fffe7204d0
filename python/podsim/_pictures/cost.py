"""The cost of a training run against ranks, or as bars if there is one rank count."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from .._comparison import Comparison
from .._layouts import fastest_layouts
from .._units import format_count
from .drawing.charts import Chart, lines_or_bars
from .drawing.measures import RANKS, Measure, having

NEEDS = "two or more rows of `podsim train --tokens`, on a system that has chip.usd_per_hour"
_COST = Measure("cost_usd", "cost (USD)", format_count)


def draw(comparison: Comparison) -> Iterator[Figure]:
    # A system without a price stays, to be named as such.
    rows, footnotes = fastest_layouts(having(comparison.rows, "ranks", "days"))
    if having(rows, "cost_usd").empty:
        return
    with_goodput = len(having(rows, "goodput"))
    losses = "without" if with_goodput == 0 else "with" if with_goodput == len(rows) else "in some rows with"
    footnotes += [f"The cost is chip-hours at each system's price, {losses} time lost to failures and checkpoints."]
    yield from lines_or_bars(Chart("Cost of training", _COST, footnotes=footnotes, undefined="no price"), rows, RANKS)
