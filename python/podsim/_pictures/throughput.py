"""Training's tokens a second against ranks, or as bars if there is one rank count."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from .._comparison import Comparison
from .._layouts import fastest_layouts
from .._units import format_count
from .drawing.charts import Chart, lines_or_bars
from .drawing.measures import RANKS, Measure, having

NEEDS = "two or more rows of `podsim train`"
_TOKENS = Measure("tokens_per_second", "tokens a second, of all chips together", format_count, "log")


def draw(comparison: Comparison) -> Iterator[Figure]:
    rows, footnotes = fastest_layouts(having(comparison.rows, "ranks", "tokens_per_second"))
    footnotes += [] if having(rows, "goodput").empty else ["Time lost to failures and checkpoints is not counted."]
    return lines_or_bars(Chart("Tokens a second", _TOKENS, footnotes=footnotes), rows, RANKS)
