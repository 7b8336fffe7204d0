"""Sorts a sweep's rows into the series and panels of a picture, from the rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ._labels import describe

# Named wherever they vary. Any other input is named only if it tells rows apart.
_HEADLINE = ("collective", "model", "system", "network", "job", "ranks", "size_bytes")
# podsim may choose these from the size or the ranks, so they come last, lest a line break at each change.
_OFTEN_CHOSEN = ("slice", "shape", "ranks_per_domain", "group_size", "algorithm", "protocol")


@dataclass(frozen=True)
class Panel:
    title: str
    series: list[tuple[str, pd.DataFrame]]  # each with its label

    def values(self, column: str) -> pd.Series:
        return pd.concat([rows[column] for _, rows in self.series])


def _inputs(rows: pd.DataFrame) -> list[str]:
    """The columns that say what ran: podsim puts them before the first result."""
    names = list(rows.columns)
    end = min((names.index(name) for name in ("status", "time_s", "step_s") if name in names), default=len(names))
    return sorted(names[:end], key=lambda name: _OFTEN_CHOSEN.index(name) if name in _OFTEN_CHOSEN else -1)


def distinguishing(rows: pd.DataFrame, axis: str | None = None) -> list[str]:
    """The few columns that tell apart rows at the same place on the axis."""
    varying = [name for name in _inputs(rows) if name != axis and rows[name].nunique(dropna=False) > 1]
    keys = [name for name in _HEADLINE if name in varying]

    def distinct(names: list[str]) -> int:
        names = names + [axis] if axis else names
        return len(rows.drop_duplicates(names)) if names else 1

    count = distinct(keys)
    for name in varying:
        if name not in keys and count < len(rows) and (finer := distinct([*keys, name])) > count:
            keys.append(name)
            count = finer
    return keys


def shared_headline(rows: pd.DataFrame, axis: str | None = None) -> list[str]:
    return [name for name in _HEADLINE if name != axis and name in rows and rows[name].nunique(dropna=False) == 1]


def _groups(rows: pd.DataFrame, keys: list[str]) -> list[pd.DataFrame]:
    if not keys:
        return [rows]
    # As text, undefined values are equal, and every version of pandas keeps their place.
    return [group for _, group in rows.groupby(rows.groupby([rows[key].map(str) for key in keys], sort=False).ngroup())]


def panels(rows: pd.DataFrame, axis: str | None, most_series: int) -> Iterator[Panel]:
    """Splits by the leading columns until each panel's series can be told apart by eye."""
    keys = distinguishing(rows, axis)
    shared = shared_headline(rows, axis)

    def split(part: pd.DataFrame, depth: int) -> Iterator[Panel]:
        rest = keys[depth:]
        if len(rest) > 1 and len(part.drop_duplicates(rest)) > most_series:
            for group in _groups(part, rest[:1]):
                yield from split(group, depth + 1)
            return
        title = describe(part.iloc[0], shared + keys[:depth])
        series = _groups(part, rest)
        for first in range(0, len(series), most_series):
            yield Panel(title, [(describe(one.iloc[0], rest), one) for one in series[first : first + most_series]])

    return split(rows, 0)
