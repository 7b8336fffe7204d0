"""Sorts a comparison's rows into the series and panels of a picture, from the rows alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ._comparison import FILE, inputs
from ._labels import describe, describe_among_others, is_usual

# Named wherever they vary. Any other input is named only if it tells rows or files apart.
_HEADLINE = ("collective", "model", "traffic", "system", "network", "job", "ranks", "size_bytes", "rank_tokens")
# podsim may choose these from the size or the ranks, so they come last, lest a line break at each change.
_OFTEN_CHOSEN = ("slice", "shape", "ranks_per_domain", "group_size", "algorithm", "protocol", FILE)
# These stand among a training row's results unless they are swept, yet two files may differ in nothing else.
_UNSWEPT_INPUTS = ("global_batch", "micro_batch", "speed_factor")
# A title names these too if its rows share an unusual value, since the numbers would mislead without them.
_CONDITIONS = ("twist", "faults", "placement", "engine", "skew", "trials", "precision", "tokens", "speed_factor")
_EASILY_TOLD_APART = 8


@dataclass(frozen=True)
class Panel:
    title: str
    series: list[tuple[str, pd.DataFrame]]  # each with its label

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat([rows for _, rows in self.series])


def _all_have(rows: pd.DataFrame, column: str) -> bool:
    return column in rows and bool(rows[column].notna().all())


def _candidates(rows: pd.DataFrame, axis: str | None) -> list[str]:
    """The inputs that could name a series, in the order in which they are tried."""
    left_out = [axis]
    if "step_s" in rows and rows["step_s"].notna().any():
        left_out.append("compute_s")  # an input of `scale`, but a result of `train`
    if _all_have(rows, "rank_tokens"):
        left_out.append("size_bytes")  # it follows from the tokens
    names = [name for name in inputs(rows) if name not in left_out]
    return sorted(names, key=lambda name: _OFTEN_CHOSEN.index(name) if name in _OFTEN_CHOSEN else -1)


def _has_one_value_in_each_file(rows: pd.DataFrame, column: str) -> bool:
    return _distinct(rows, [FILE, column]) == _distinct(rows, [FILE])


def _tells_files_apart(rows: pd.DataFrame, column: str) -> bool:
    unusual = {None if is_usual(column, value) else value for value in rows[column].drop_duplicates()}
    return len(unusual) > 1 and _has_one_value_in_each_file(rows, column)


def _distinct(rows: pd.DataFrame, columns: list[str]) -> int:
    return len(rows.drop_duplicates(columns)) if columns else 1


def _series_numbers(rows: pd.DataFrame, keys: list[str]) -> pd.Series:
    if not keys:
        return pd.Series(0, index=rows.index)
    # As text, undefined values are equal, and every version of pandas keeps their place.
    return rows.groupby([rows[key].map(str) for key in keys], sort=False).ngroup()


def distinguishing(rows: pd.DataFrame, axis: str | None = None) -> list[str]:
    """The few columns that tell apart rows at the same place on the axis."""
    varying = [name for name in _candidates(rows, axis) if rows[name].nunique(dropna=False) > 1]
    keys = [name for name in _HEADLINE if name in varying]
    if "slice" in varying and axis != "ranks":
        keys.append("slice")
    if FILE in varying:
        asked = [name for name in dict.fromkeys([*varying, *_UNSWEPT_INPUTS]) if name not in (*keys, *_OFTEN_CHOSEN)]
        keys += [name for name in asked if name in rows and _tells_files_apart(rows, name)]

    place = [axis] if axis else []
    count = _distinct(rows, keys + place)
    for name in varying:
        if name not in keys and count < len(rows) and (finer := _distinct(rows, [*keys, name, *place])) > count:
            keys.append(name)
            count = finer
    return keys


def rows_for_lines(rows: pd.DataFrame, axis: str) -> pd.DataFrame:
    """The series that have several places on the axis. Lone points stay beside them while there is room.

    Jobs side by side may differ in size without sweeping it, and then there are none.
    """
    series = _series_numbers(rows, distinguishing(rows, axis))
    is_swept = rows[axis].groupby(series).transform("nunique") > 1
    return rows if is_swept.any() and series.nunique() <= _EASILY_TOLD_APART else rows[is_swept]


def shared(rows: pd.DataFrame, axis: str | None = None) -> list[str]:
    """The columns for a title."""
    first = rows.iloc[0]
    names = [name for name in _candidates(rows, axis) if name in _HEADLINE]
    names += [name for name in _CONDITIONS if name in rows and not is_usual(name, first[name])]
    if _all_have(rows, "group_size") and "ranks" in rows and (rows["group_size"] != rows["ranks"]).all():
        names.append("group_size")
    return [name for name in names if rows[name].nunique(dropna=False) == 1]


def _groups(rows: pd.DataFrame, keys: list[str]) -> list[pd.DataFrame]:
    return [group for _, group in rows.groupby(_series_numbers(rows, keys))]


def worth_naming(row: pd.Series, keys: list[str], rows: pd.DataFrame) -> list[str]:
    """The keys, without those that no file swept and in which this row has the usual value."""
    return [key for key in keys if not (is_usual(key, row[key]) and _has_one_value_in_each_file(rows, key))]


def label_rows(firsts: list[pd.Series], keys: list[str], rows: pd.DataFrame) -> list[str]:
    """Labels some series of `rows`, given the first row of each. A file is named only where nothing else will do."""
    named = [worth_naming(first, [key for key in keys if key != FILE], rows) for first in firsts]
    short = [describe(first, own) for first, own in zip(firsts, named, strict=True)]
    return [
        describe(first, [*own, FILE])
        if FILE in keys and short.count(label) > 1
        else label or describe_among_others(first, keys)
        for first, own, label in zip(firsts, named, short, strict=True)
    ]


def panels(rows: pd.DataFrame, axis: str | None, most_series: int, join_files: bool = True) -> Iterator[Panel]:
    """Splits by the leading columns until each panel's series can be told apart by eye.

    A series takes rows from several files if they ran the same but for the axis, unless `join_files` is false.
    """

    def split(part: pd.DataFrame, split_by: list[str]) -> Iterator[Panel]:
        keys = distinguishing(part, axis)
        if not join_files and _distinct(part, [*keys, FILE]) > _distinct(part, keys):
            keys.append(FILE)
        count = _distinct(part, keys)
        # Lines that cross several columns, such as systems and collectives, crowd a picture sooner than a plain list.
        is_crossed = count == _distinct(part, keys[:1]) * _distinct(part, keys[1:])
        is_crowded = axis is not None and count > _EASILY_TOLD_APART and is_crossed
        if len(keys) > 1 and (count > most_series or is_crowded):
            for group in _groups(part, keys[:1]):
                yield from split(group, [*split_by, keys[0]])
            return
        title = describe(part.iloc[0], shared(part, axis) + split_by)
        series = _groups(part, keys)
        each = math.ceil(len(series) / math.ceil(len(series) / most_series))
        for first in range(0, len(series), each):
            chosen = series[first : first + each]
            labels = label_rows([one.iloc[0] for one in chosen], keys, part)
            yield Panel(title, list(zip(labels, chosen, strict=True)))

    return split(rows, [])
