"""Bus bandwidth beside the most that the lower bound on time allows: against size, or as bars if there is one size."""

from collections.abc import Iterator

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .._labels import format_size
from .._series import Panel, panels
from .._sources import Source
from .style import COLOURS, GREY, add_legend, doubling_axis, having, literal, new_figure, series_style

_AXIS = "bus bandwidth (GB/s)"
_MOST_BARS = 24


def draw(source: Source) -> Iterator[Figure]:
    rows = having(source.rows, "size_bytes", "busbw_GBps", "time_s", "bound_s")
    if rows.empty or (rows := rows[(rows["size_bytes"] > 0) & (rows["bound_s"] > 0)]).empty:
        return
    rows = rows.assign(bound_GBps=rows["busbw_GBps"] * rows["time_s"] / rows["bound_s"])
    # Jobs that run side by side may differ in size without any of them sweeping it.
    jobs = rows["job"].map(str) if "job" in rows else [""] * len(rows)
    if rows["size_bytes"].groupby(jobs).nunique().max() > 1:
        yield from map(_lines, panels(rows, "size_bytes", len(COLOURS)))
    else:
        yield from map(_bars, panels(rows, None, _MOST_BARS))


def _lines(panel: Panel) -> Figure:
    figure, axes = new_figure("Bus bandwidth", panel.title)
    bounds = panel.values("bound_GBps")
    shared_bound = bounds.max() < 1.001 * bounds.min()  # in one series' colour, it would seem to be that one's alone
    entries = []
    for index, (label, rows) in enumerate(panel.series):
        rows = rows.sort_values("size_bytes")
        (line,) = axes.plot(rows["size_bytes"], rows["busbw_GBps"], **series_style(index))
        colour = GREY if shared_bound else COLOURS[index]
        axes.plot(rows["size_bytes"], rows["bound_GBps"], color=colour, linestyle="--", linewidth=1, zorder=1)
        entries.append((line, label or "simulated"))
    doubling_axis(axes, panel.values("size_bytes"), format_size, most_ticks=7)
    axes.set(xlabel="size", ylabel=_AXIS, ylim=(0, 1.05 * bounds.max()))
    add_legend(axes, [*entries, (Line2D([], [], color=GREY, linestyle="--", linewidth=1), "bound")])
    return figure


def _bars(panel: Panel) -> Figure:
    figure, axes = new_figure("Bus bandwidth", panel.title, height=1.3 + 0.34 * len(panel.series))
    places = range(len(panel.series))
    simulated = [rows["busbw_GBps"].iloc[0] for _, rows in panel.series]
    bounds = [rows["bound_GBps"].iloc[0] for _, rows in panel.series]
    outlines = axes.barh(places, bounds, height=0.65, color="#dde5ec")
    bars = axes.barh(places, simulated, height=0.65, color=COLOURS[0])
    labels = [f"{value:.4g} of {bound:.4g}" for value, bound in zip(simulated, bounds, strict=True)]
    axes.bar_label(outlines, labels, padding=4, fontsize=8.5, color=GREY)
    axes.set_yticks(places, [literal(label, 44) for label, _ in panel.series])
    axes.set(xlabel=_AXIS, xlim=(0, 1.35 * max(bounds)), ylim=(len(places) - 0.4, -0.6))
    axes.grid(False, axis="y")
    add_legend(axes, [(bars, "simulated"), (outlines, "bound")])
    return figure
