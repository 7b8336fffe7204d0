"""Scaling efficiency against ranks."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from .._comparison import FILE, Comparison
from .._layouts import fastest_layouts
from .drawing.charts import Chart, lines
from .drawing.measures import RANKS, Measure, having

NEEDS = "rows of `podsim scale` or `train` with two or more rank counts"
_EFFICIENCY = Measure("scaling_efficiency", "efficiency", "{:.0%}".format, "cropped")
_BASELINE = "Each line is relative to its own fewest ranks."


def draw(comparison: Comparison) -> Iterator[Figure]:
    rows = having(comparison.rows, "ranks", "scaling_efficiency")
    if rows.empty:
        return
    # Each file has a baseline of its own, so one rank count says nothing, and a line must not run on into another file.
    rows = rows[rows.groupby(FILE)["ranks"].transform("nunique") > 1].assign(ideal=1.0)
    training = having(rows, "step_s")
    for part, footnotes in map(fastest_layouts, (training, rows.drop(training.index))):
        if not part.empty:
            chart = Chart("Scaling efficiency", _EFFICIENCY, ("ideal", "ideal"), [*footnotes, _BASELINE])
            yield from lines(chart, part, RANKS, join_files=False)
