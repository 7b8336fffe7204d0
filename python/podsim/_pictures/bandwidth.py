"""Bus bandwidth beside the most that the lower bound on time allows: against size, or as bars if there is one size."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from .._comparison import Comparison
from .drawing.charts import Chart, lines_or_bars
from .drawing.measures import RANK_TOKENS, Measure, by_size, having

NEEDS = "finished rows of a collective"
_BANDWIDTH = Measure("busbw_GBps", "bus bandwidth (GB/s)")
_COPIES = (
    "The bytes are a copy of each token for each of its experts, whatever is sent, so a link's rate may be exceeded."
)


def draw(comparison: Comparison) -> Iterator[Figure]:
    rows = having(comparison.rows, "size_bytes", "busbw_GBps", "time_s", "bound_s")
    if rows.empty:
        return
    rows = rows[(rows["size_bytes"] > 0) & (rows["bound_s"] > 0)]
    rows = rows.assign(bound_GBps=rows["busbw_GBps"] * rows["time_s"] / rows["bound_s"])
    for part, size in by_size(rows):
        footnotes = [_COPIES] if size is RANK_TOKENS else []
        yield from lines_or_bars(Chart("Bus bandwidth", _BANDWIDTH, ("bound_GBps", "bound"), footnotes), part, size)
