"""Reads the links of a row, and names the row."""

import re
from collections.abc import Iterator

import pandas as pd

from ._comparison import Comparison
from ._labels import describe
from ._results_file import detail
from ._series import distinguishing, shared, worth_naming

TORUS_AXES = [f"torus-{axis}" for axis in "xyzw"]
_TIERS = {"chip-switch": "scale-up", "chip-leaf": "nic", "leaf-spine": "leaf-spine", "core-spine": "spine-core"}
_SHAPING_THE_LOAD = ("algorithm", "shape", "twist", "faults", "traffic")


def sides_of(row: pd.Series) -> list[int]:
    """Of the row's torus; none if it has no torus."""
    return [int(side) for side in re.findall(r"\d+", str(row.get("shape", "")))]


def _torus_axis(source: int, target: int, sides: list[int]) -> str:
    """A twisted link also shifts along a long axis, so it belongs to the shortest one on which its ends differ."""
    differing = []
    for axis, side in enumerate(sides):
        if source % side != target % side:
            differing.append((side, axis))
        source, target = source // side, target // side
    return TORUS_AXES[min(differing)[1]] if differing else "scale-up"


def _kind_from_names(source: str, target: str, sides: list[int]) -> str:
    roles = "-".join(sorted(name.rstrip("0123456789") for name in (source, target)))
    if roles == "chip-chip":
        return _torus_axis(int(source.removeprefix("chip")), int(target.removeprefix("chip")), sides)
    return _TIERS.get(roles, roles)


def rows_with_links(comparison: Comparison) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each row that has detail, as a table of one row, with its directed links."""
    for place, number in comparison.detailed_rows():
        path = comparison.sources[place].results_file
        if path is None or (links := detail(path, number)).empty:
            continue
        row = comparison.rows.loc[[(place, number)]]
        if "kind" not in links:  # older files do not store it
            sides = sides_of(row.iloc[0])
            ends = zip(links["source"].tolist(), links["target"].tolist(), strict=True)
            links["kind"] = [_kind_from_names(source, target, sides) for source, target in ends]
        yield row, links


def describe_load(row: pd.DataFrame, comparison: Comparison) -> str:
    """What put the load on one row's links, and what tells it from the other rows that have detail."""
    others = comparison.rows.loc[list(comparison.detailed_rows())]
    keys = worth_naming(row.iloc[0], distinguishing(others), others)
    return describe(row.iloc[0], [*shared(row), *keys, *_SHAPING_THE_LOAD])
