"""Draws every picture that applies to some rows or files."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from ._arguments import FilePath
from ._comparison import Comparison
from ._errors import PodsimWarning
from ._sources import read_sources

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_OF_A_KIND = 12


def draw(
    comparison: Comparison, kinds: Iterable[str] | None, note: Callable[[str], None]
) -> "list[tuple[str, Figure]]":
    """Each figure with its kind. `note` hears of any that are left out."""
    from ._pictures import PICTURES  # matplotlib is slow to import, and a script that only runs podsim needs none

    drawn = []
    for kind in kinds or PICTURES:
        of_kind = list(itertools.islice(PICTURES[kind].draw(comparison), MOST_OF_A_KIND + 1))
        if len(of_kind) > MOST_OF_A_KIND:
            note(f"only the first {MOST_OF_A_KIND} {kind} pictures are drawn; choose fewer rows to see the others")
        drawn += [(kind, figure) for figure in of_kind[:MOST_OF_A_KIND]]
    return drawn


def by_name(drawn: "list[tuple[str, Figure]]") -> "dict[str, Figure]":
    named = {}
    counts: dict[str, int] = {}
    for kind, figure in drawn:
        counts[kind] = counts.get(kind, 0) + 1
        named[kind if counts[kind] == 1 else f"{kind}-{counts[kind]}"] = figure
    return named


def figures(source: pd.DataFrame | FilePath | Sequence[pd.DataFrame | FilePath]) -> "dict[str, Figure]":
    """The matplotlib figures that apply to some rows, to any file that the report reads, or to a list of them merged.

    They are named by their kind, such as "bandwidth", "time" or "fabric"; further ones of a kind, "fabric-2" and so on.
    """
    notes: list[str] = []
    several = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    drawn = draw(Comparison(read_sources(several)), None, notes.append)
    for message in notes:
        warnings.warn(message, PodsimWarning, stacklevel=2)
    return by_name(drawn)
