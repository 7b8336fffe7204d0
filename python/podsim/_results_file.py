"""Reads the HDF5 files that `-o` writes. docs/results.md gives the layout."""

import contextlib
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import h5py
import pandas as pd

from ._arguments import FilePath
from ._commands import command
from ._errors import Error, PodsimWarning

FORMAT_VERSION = 1
_SYSTEM_TABLE = re.compile(r"^\[(?:scale_up|scale_out|library|chip)\b.*(?:\n[^\[\n].*)*", re.MULTILINE)


def _journal_of(path: FilePath) -> str | None:
    """Where a sweep to this file keeps its rows while it is unfinished, if one is."""
    name = os.path.realpath(path) if os.path.islink(path) else os.fspath(path)
    journal = name if name.endswith(".journal") else f"{name}.journal"
    return journal if os.path.exists(journal) else None


def is_unfinished(path: FilePath) -> bool:
    journal = _journal_of(path)
    return journal is not None and (journal == os.fspath(path) or not os.path.exists(path))


@contextlib.contextmanager
def _opened(path: FilePath) -> Iterator[Any]:
    name = repr(os.fspath(path))
    if is_unfinished(path):
        raise Error(f"the sweep to {name} is unfinished; if it has stopped, run the same command with --resume")
    try:
        # A cluster's shared file system often has no locks, and nothing is written here.
        with h5py.File(path, "r", locking=False) as file:
            version = int(file.attrs["format_version"])
            if version > FORMAT_VERSION:
                raise Error(
                    f"{name} has format_version {version}, but this podsim reads up to {FORMAT_VERSION}; upgrade podsim"
                )
            yield file
    except (OSError, AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
        if isinstance(error, OSError) and error.errno:
            raise Error(f"cannot read {name}: {os.strerror(error.errno)}") from None
        raise Error(f"{name} is damaged, or not a results file of podsim ({error})") from None


def _texts(dataset: Any) -> Any:
    """A text column's cells as bytes, from the copy that has a checksum if there is one."""
    if "checked_text" not in dataset.attrs:
        return dataset[:].astype(object)
    copy = dataset.file[dataset.attrs["checked_text"]]
    text, ends = copy["bytes"][:].tobytes(), copy["ends"][:].tolist()
    return pd.Series([text[start:end] for start, end in pairwise([0, *ends])], dtype=object)


def _column(dataset: Any) -> Any:
    if h5py.check_string_dtype(dataset.dtype) is None:
        return dataset[:]
    # Few texts are distinct, so decoding each once saves most of the time and memory.
    codes, texts = pd.factorize(_texts(dataset))
    return pd.Index([text.decode("utf-8", "replace") for text in texts]).to_numpy()[codes]


def load(path: FilePath) -> pd.DataFrame:
    """The rows of a results file, as `run` returns them. The index is the row number that `detail` takes.

    Of a sweep that is unfinished, they are the rows so far, numbered afresh, and there is a PodsimWarning.
    """
    if is_unfinished(path):
        return command("show", path)
    if journal := _journal_of(path):
        warnings.warn(f"a later sweep to this file is unfinished; load {journal!r} for its rows", PodsimWarning, 2)
    with _opened(path) as file:
        # A scenario is a whole study file for each row, many times the size of all the rest.
        return pd.DataFrame({name: _column(dataset) for name, dataset in file["runs"].items() if name != "scenario"})


def detail(path: FilePath, row: int = 0, table: str = "links") -> pd.DataFrame:
    """One row's detail from a results file: a line for each of its "links", "ranks" or "transfers".

    A row of `podsim ocs operate` has the tables "history" and "jobs" instead.
    """
    name = repr(os.fspath(path))
    with _opened(path) as file:
        count = len(next(iter(file["runs"].values()), []))
        if not pd.api.types.is_integer(row) or not 0 <= row < count:
            raise Error(f"{name} has no row {row!r}; it has {count}, numbered from 0")
        if f"detail/{row}" not in file:
            raise Error(f"{name} has no detail for row {row}; a sweep stores it with detail=True, for rows that finish")
        tables = file[f"detail/{row}"]
        if table not in list(tables):
            raise Error(f"{name} has no table {table!r} for row {row}; choose from {', '.join(tables)}")
        return pd.DataFrame({column: _column(dataset) for column, dataset in tables[table].items()})


def rows_with_detail(path: FilePath, table: str = "links") -> list[int]:
    with _opened(path) as file:
        return sorted(int(row) for row in file.get("detail", []) if table in file["detail"][row])


def system_definitions(path: FilePath, rows: Iterable[int]) -> list[str]:
    """For each of these rows, the tables of its scenario that describe the hardware and the library."""
    with _opened(path) as file:
        if "scenario" not in file["runs"]:
            return ["" for _ in rows]
        scenarios = file["runs/scenario"].asstr(errors="replace")
        return ["".join(table.strip() for table in _SYSTEM_TABLE.findall(scenarios[row])) for row in rows]
