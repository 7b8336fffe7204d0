"""Tells the kinds of file that can be drawn apart, and reads them."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ._arguments import FilePath
from ._circuit_file import Circuits, read_circuits
from ._commands import command, rows_from_json
from ._csv_rows import rows_from_csv
from ._errors import Error
from ._results_file import is_unfinished, load

_HDF5_SIGNATURE = b"\x89HDF"


@dataclass(frozen=True)
class Source:
    rows: pd.DataFrame
    results_file: Path | None = None  # where the rows' detail is
    pod: dict[str, Any] | None = None  # a pod file's content; the one row is then what `ocs plan` prints for it
    name: str = ""  # what a legend calls it
    circuits: Circuits | None = None  # a file of circuits; the one row then sums it up


def _from_text(path: Path, text: str) -> Source | None:
    if not text.lstrip().startswith("{"):
        return Source(rows_from_csv(text))
    if "slices" in (document := json.loads(text)):
        # The executable checks the file, and knows how many cubes its system has. It takes keys in any spelling.
        plan = command("ocs plan", from_=path)
        return Source(plan, pod={key.lower().replace("-", "_"): value for key, value in document.items()})
    if "circuits" in document:
        circuits = read_circuits(document)
        return Source(circuits.summary(), circuits=circuits)
    rows = rows_from_json(document)
    return None if rows is None else Source(rows)


def _read_file(file: FilePath) -> Source:
    path, name = Path(file), repr(os.fspath(file))
    if is_unfinished(path):
        return Source(load(path))
    reason = ""
    try:
        with path.open("rb") as stream:
            start = stream.read(len(_HDF5_SIGNATURE))
            if start == _HDF5_SIGNATURE:
                return Source(load(path), results_file=path)
            if source := _from_text(path, (start + stream.read()).decode("utf-8-sig")):
                return source
    except OSError as error:
        raise Error(f"cannot read {name}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        reason = f" ({str(error).strip()})"
    raise Error(
        f"{name} is not podsim's output{reason}; give a results file (-o FILE.h5), a pod file, "
        "a file of circuits, or rows saved from --format json or csv"
    )


def read_sources(given: Sequence[pd.DataFrame | FilePath]) -> list[Source]:
    """Each is named by its file, with the folder too if another file has the same name."""
    paths = [
        f"table {place + 1}" if isinstance(one, pd.DataFrame) else os.fsencode(one).decode("utf-8", "replace")
        for place, one in enumerate(given)
    ]
    names = [os.path.basename(path) for path in paths]
    return [
        replace(
            Source(one.reset_index(drop=True)) if isinstance(one, pd.DataFrame) else _read_file(one),
            name=name if names.count(name) == 1 else path,
        )
        for one, path, name in zip(given, paths, names, strict=True)
    ]
