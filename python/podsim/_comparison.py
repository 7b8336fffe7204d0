"""Merges the rows of several files into the one table that pictures are drawn from."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from ._results_file import rows_with_detail, system_definitions
from ._sources import Source

FILE = "file"


def _inputs_of(rows: pd.DataFrame) -> list[str]:
    """The columns that say what ran: podsim puts them before the first result."""
    names = list(rows.columns)
    end = min((names.index(name) for name in ("status", "time_s", "step_s") if name in names), default=0)
    return [name for name in names[:end] if name != FILE]


def inputs(rows: pd.DataFrame) -> list[str]:
    """Of a comparison's rows, the columns that say what ran. The last is the name of the row's file."""
    return list(rows.columns[: rows.columns.get_loc(FILE) + 1])


def _ambiguous_systems(sources: Sequence[Source]) -> set[str]:
    """The names that stand for different hardware or software in different files, as after `--set`."""
    definitions = defaultdict(set)
    for source in sources if len(sources) > 1 else []:
        if source.results_file is not None and "system" in source.rows:
            # A network's profile changes the definition but has its own column, and `train` stores more of the chip.
            firsts = source.rows.reindex(columns=["system", "network"], fill_value="").drop_duplicates()
            texts = system_definitions(source.results_file, firsts.index)
            for system, network, text in zip(firsts["system"], firsts["network"], texts, strict=True):
                definitions[system, network, "step_s" in source.rows].add(text)
    return {system for (system, *_), texts in definitions.items() if len(texts) > 1}


def _without_folders(paths: pd.Series) -> pd.Series:
    """Unless only their folders tell two files apart."""
    names = {path: os.path.basename(path) for path in paths.unique() if isinstance(path, str)}
    return paths.map(names) if len(set(names.values())) == len(names) else paths


def _merge(sources: Sequence[Source]) -> pd.DataFrame:
    ambiguous = _ambiguous_systems(sources)
    tables = {}
    for place, source in enumerate(sources):
        if source.pod is not None or source.circuits is not None or source.rows.empty:
            continue
        rows = tables[place] = source.rows.assign(**{FILE: source.name})
        if ambiguous and "system" in rows:
            rows["system"] = [f"{name} ({source.name})" if name in ambiguous else name for name in rows["system"]]
    if not tables:
        return pd.DataFrame({FILE: []})
    merged = pd.concat(tables)
    leading = [name for place in tables for name in _inputs_of(sources[place].rows)]
    merged = merged[list(dict.fromkeys([*leading, FILE, *merged.columns]))]
    merged = merged.fillna({name: "" for name in merged if not pd.api.types.is_numeric_dtype(merged[name])})
    return merged.assign(traffic=_without_folders(merged["traffic"])) if "traffic" in merged else merged


class Comparison:
    """`rows` has every column of every file, and is indexed by the file's place and the row's number in that file."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.rows = _merge(sources)

    def detailed_rows(self) -> Iterator[tuple[int, int]]:
        """The index of each row whose file holds its links."""
        for place, source in enumerate(self.sources):
            if source.results_file is not None:
                for number in source.rows.index.intersection(rows_with_detail(source.results_file)):
                    yield place, number
