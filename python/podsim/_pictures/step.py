"""Where the time of each training step goes."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from .._labels import describe
from .._series import panels
from .._sources import Source
from .style import COLOURS, add_legend, having, literal, new_figure

_PARTS = {
    "compute_s": ("compute", COLOURS[0]),
    "exposed_tensor_s": ("exposed tensor", COLOURS[1]),
    "exposed_context_s": ("exposed context", COLOURS[2]),
    "exposed_expert_s": ("exposed expert", COLOURS[3]),
    "exposed_pipeline_s": ("exposed pipeline", COLOURS[4]),
    "exposed_data_s": ("exposed data", COLOURS[5]),
    "bubble_s": ("bubble", COLOURS[7]),
}
_MOST_BARS = 24
# By column, the value that goes without saying.
_LAYOUT = {
    "tp": 1,
    "cp": 1,
    "pp": 1,
    "ep": 1,
    "dp": 1,
    "virtual_stages": 1,
    "zero": 0,
    "sequence_parallel": False,
    "recompute": "none",
}


def _names(steps: list[tuple[str, pd.Series]], title: str) -> tuple[list[str], str]:
    """Each bar's label and the title, with the layout: what the bars share goes in the title."""

    def with_layout(text: str, row: pd.Series, columns: list[str]) -> str:
        phrases = [describe(row, [name]) for name in columns if row[name] != _LAYOUT[name]]
        return ", ".join(dict.fromkeys(filter(None, text.split(", ") + phrases)))

    first = steps[0][1]
    shared = [name for name in _LAYOUT if name in first and all(row[name] == first[name] for _, row in steps)]
    varying = [name for name in _LAYOUT if name in first and name not in shared]
    return [with_layout(label, row, varying) for label, row in steps], with_layout(title, first, shared)


def draw(source: Source) -> Iterator[Figure]:
    rows = having(source.rows, "step_s", *_PARTS)
    if rows.empty:
        return
    for panel in panels(rows, None, _MOST_BARS):
        steps = [(label, row) for label, series in panel.series for _, row in series.iterrows()][:_MOST_BARS]
        labels, title = _names(steps, panel.title)
        figure, axes = new_figure("Training step", title, height=2.2 + 0.5 * len(steps))
        places = range(len(steps))
        ends = [0.0] * len(steps)
        entries = []
        for column, (name, colour) in _PARTS.items():
            seconds = [row[column] for _, row in steps]
            if any(seconds):
                entries.append((axes.barh(places, seconds, left=ends, height=0.6, color=colour), name))
                ends = [end + more for end, more in zip(ends, seconds, strict=True)]
        axes.set_yticks(places, [literal(label, 36) for label in labels])
        axes.invert_yaxis()
        axes.grid(axis="y", visible=False)
        axes.set_xlabel("time (s), as the mean over the chips")
        add_legend(axes, entries)
        yield figure
