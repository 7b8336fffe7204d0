"""A column of the rows as an axis of a chart."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ..._units import format_round_time, format_size, format_value

_STEPS_IN_A_DECADE = [(1, 1.5, 2, 3, 5, 7), (1, 2, 5)]


@dataclass(frozen=True)
class Measure:
    column: str
    label: str
    tick: Callable[[float], str] = "{:,g}".format
    # "linear" starts at 0, and "cropped" near the least value. "doubling" is "log" with its ticks at the data.
    scale: Literal["linear", "cropped", "log", "doubling"] = "linear"

    def format(self, number: float) -> str:
        """In full, as the tables have it."""
        return format_value(self.column, number)


SIZE = Measure("size_bytes", "size", format_size, "doubling")
RANK_TOKENS = Measure("rank_tokens", "tokens on each rank", "{:.0f}".format, "doubling")
RANKS = Measure("ranks", "ranks", "{:.0f}".format, "doubling")
TIME = Measure("time_s", "time", format_round_time, "log")


def having(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows in which all these columns hold a number."""
    if not all(name in rows and pd.api.types.is_numeric_dtype(rows[name]) for name in columns):
        return rows.iloc[:0]
    return rows.dropna(subset=list(columns))


def by_size(rows: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Measure | None]]:
    """Parts the rows by what gives their size: bytes, the tokens of an expert exchange, or nothing, as in a trace."""
    for measure in (RANK_TOKENS, SIZE):
        sized = having(rows, measure.column)
        if not sized.empty and not (sized := sized[sized[measure.column] > 0]).empty:
            yield sized, measure
            rows = rows.drop(sized.index)
    if not rows.empty:
        yield rows, None


def _spaced(values: pd.Series, most_ticks: int) -> list[float]:
    """As many of the values as there is room for on a logarithmic axis."""
    places = sorted(float(value) for value in values.unique())
    least_ratio = (places[-1] / places[0]) ** (1 / (most_ticks - 1)) * 0.999
    ticks = places[:1]
    for place in places[1:]:
        if place >= ticks[-1] * least_ratio:
            ticks.append(place)
    return ticks


def set_axis(axes: Any, name: Literal["x", "y"], measure: Measure, values: pd.Series, most_ticks: int = 8) -> None:
    """Scales and labels one axis for these values."""
    axis = getattr(axes, f"{name}axis")
    low, high = values.min(), values.max()
    if measure.scale == "linear":
        axes.set(**{f"{name}lim": (0, 1.06 * high or 1)})
    elif measure.scale == "cropped":
        axes.set(**{f"{name}lim": (max(0, low - 0.1 * high), 1.03 * high)})
    else:
        axes.set(**{f"{name}scale": "log"})
        axis.set_minor_locator(NullLocator())
    if measure.scale == "doubling":
        axis.set_major_locator(FixedLocator(_spaced(values, most_ticks)))
    elif measure.scale != "log":
        axis.set_major_locator(MaxNLocator(5 if name == "x" else 8, steps=[1, 2, 5, 10]))
    else:
        axes.set(**{f"{name}lim": (low / 1.5, high * 1.5)})
        decades = math.log10(high / low) + 0.35  # with the margins
        steps = next((steps for steps in _STEPS_IN_A_DECADE if len(steps) * decades <= most_ticks + 1), (1,))
        axis.set_major_locator(LogLocator(subs=steps, numticks=most_ticks + 2))
    axis.set_major_formatter(FuncFormatter(lambda value, _: measure.tick(value)))
    axis.set_label_text(measure.label)
