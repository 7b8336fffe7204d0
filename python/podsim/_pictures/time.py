"""Time against size on logarithmic axes, or as bars if there is one size."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from .._comparison import Comparison
from .drawing.charts import Chart, lines_or_bars
from .drawing.measures import TIME, by_size, having

NEEDS = "two or more finished rows of `podsim run`, `scale` or `replay`"


def draw(comparison: Comparison) -> Iterator[Figure]:
    rows = having(comparison.rows, "time_s", "bound_s")
    if rows.empty:
        return
    rows = rows[rows["time_s"] > 0].drop(having(rows, "step_s").index, errors="ignore")
    for part, size in by_size(rows):
        yield from lines_or_bars(Chart("Time", TIME), part, size)
