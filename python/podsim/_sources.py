"""Tells the kinds of file that can be drawn apart, and reads them."""

import csv
import io
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ._arguments import FilePath
from ._commands import command, rows_from_json
from ._errors import Error
from ._results_file import is_unfinished, load

_HDF5_SIGNATURE = b"\x89HDF"
# These hold names, so "007", "NA" and an empty cell are text too.
_NAME_COLUMNS = ("system", "network", "series", "slice", "job", "traffic", "model")


@dataclass(frozen=True)
class Source:
    rows: pd.DataFrame
    results_file: Path | None = None  # where the rows' detail is
    pod: dict[str, Any] | None = None  # a pod file's content; the one row is then what `ocs plan` prints for it


def _rows_from_csv(text: str) -> pd.DataFrame | None:
    header: list[str] = next(csv.reader(io.StringIO(text)), [])
    if "system" not in header:
        return None
    rows = pd.read_csv(
        io.StringIO(text),
        dtype=dict.fromkeys(_NAME_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    for name in rows:
        if name in _NAME_COLUMNS or not pd.api.types.is_numeric_dtype(rows[name]):
            # podsim puts a ' before text that a spreadsheet would take for a formula.
            rows[name] = rows[name].fillna("").astype(str).str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return rows


def _from_text(path: Path, text: str) -> Source | None:
    if not text.lstrip().startswith("{"):
        rows = _rows_from_csv(text)
    elif "slices" in (document := json.loads(text)):
        # The executable checks the file, and knows how many cubes its system has. It takes keys in any spelling.
        plan = command("ocs plan", from_=path)
        return Source(plan, pod={key.lower().replace("-", "_"): value for key, value in document.items()})
    else:
        rows = rows_from_json(document)
    return None if rows is None else Source(rows)


def read_source(file: FilePath) -> Source:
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
    except (ValueError, RecursionError, csv.Error) as error:
        reason = f" ({str(error).strip()})"
    raise Error(
        f"{name} is not podsim's output{reason}; give a results file (-o FILE.h5), a pod file, "
        "or rows saved from --format json or csv"
    )
