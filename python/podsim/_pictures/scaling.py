"""Scaling efficiency against ranks."""

from collections.abc import Iterator

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._series import panels
from .._sources import Source
from .style import COLOURS, GREY, add_legend, doubling_axis, having, new_figure, series_style


def draw(source: Source) -> Iterator[Figure]:
    rows = having(source.rows, "ranks", "scaling_efficiency")
    if rows.empty or rows["ranks"].nunique() < 2:
        return
    for panel in panels(rows, "ranks", len(COLOURS)):
        figure, axes = new_figure("Scaling efficiency", panel.title)
        axes.axhline(1, color=GREY, linestyle="--", linewidth=1)
        entries = []
        for index, (label, series) in enumerate(panel.series):
            series = series.sort_values("ranks")
            (line,) = axes.plot(series["ranks"], series["scaling_efficiency"], **series_style(index))
            entries.append((line, label))
        doubling_axis(axes, panel.values("ranks"), "{:,.0f}".format, most_ticks=10)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        values = panel.values("scaling_efficiency")
        axes.set(xlabel="ranks", ylabel="efficiency", ylim=(max(0, values.min() - 0.1), 1.03 * max(1, values.max())))
        add_legend(axes, entries)
        yield figure
