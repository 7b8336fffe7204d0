"""Where the time of each training step goes."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from .._comparison import Comparison
from .._evidence import caveats
from .._labels import describe, is_usual
from .._series import Panel, panels
from .._units import format_round_time, format_time
from .drawing.charts import MOST_BARS, bars_height, label_bars, remarks
from .drawing.measures import Measure, having, set_axis
from .drawing.style import COLOURS, new_figure

NEEDS = "finished rows of `podsim train`"
_PARTS = {
    "compute_s": ("compute", COLOURS[0]),
    "exposed_tensor_s": ("exposed tensor", COLOURS[1]),
    "exposed_context_s": ("exposed context", COLOURS[2]),
    "exposed_expert_s": ("exposed expert", COLOURS[3]),
    "exposed_pipeline_s": ("exposed pipeline", COLOURS[4]),
    "exposed_data_s": ("exposed data", COLOURS[5]),
    "bubble_s": ("bubble", COLOURS[7]),
}
_LAYOUT = "framework tp cp pp ep dp virtual_stages zero sequence_parallel recompute keep dispatch expert_overlap"
_STEP = Measure("step_s", "time, as the mean over the chips", format_round_time)


def _names(labels: list[str], steps: pd.DataFrame, title: str) -> tuple[list[str], str]:
    """Each bar's label and the title, with the layout: what the bars share goes in the title."""

    def with_layout(text: str, row: pd.Series, columns: list[str]) -> str:
        phrases = [describe(row, [name]) for name in columns if not is_usual(name, row[name])]
        return ", ".join(dict.fromkeys(filter(None, text.split(", ") + phrases)))

    layout = [name for name in _LAYOUT.split() if name in steps]
    shared = [name for name in layout if steps[name].nunique(dropna=False) == 1]
    varying = [name for name in layout if name not in shared]
    labels = [with_layout(label, steps.iloc[place], varying) for place, label in enumerate(labels)]
    return labels, with_layout(title, steps.iloc[0], shared)


def _total(step: pd.Series) -> str:
    return format_time(step["step_s"]) + ("" if pd.isna(step.get("mfu")) else f", MFU {step['mfu']:.1%}")


def _stacked_bars(panel: Panel) -> Figure:
    steps = panel.rows.head(MOST_BARS)
    labels = [label for label, series in panel.series for _ in series.index][:MOST_BARS]
    labels, title = _names(labels, steps, panel.title)
    figure, axes = new_figure("Training step", title, caveats(steps), height=0.6 + bars_height(labels))
    ends = pd.Series(0.0, index=steps.index)
    for column, (name, colour) in _PARTS.items():
        if steps[column].any():
            axes.barh(range(len(steps)), steps[column], left=ends, height=0.65, color=colour, label=name)
            ends = ends + steps[column]
    set_axis(axes, "x", _STEP, ends)
    texts = [_total(steps.iloc[place]) + remarks(steps.iloc[[place]], steps) for place in range(len(steps))]
    label_bars(axes, labels, ends.tolist(), texts)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=3, frameon=False)
    return figure


def draw(comparison: Comparison) -> Iterator[Figure]:
    rows = having(comparison.rows, "step_s", *_PARTS)
    if not rows.empty:
        yield from map(_stacked_bars, panels(rows, None, MOST_BARS))
