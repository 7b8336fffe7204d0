"""Reads rows that were saved from `--format csv`, and perhaps again from a spreadsheet."""

import io
import re

import pandas as pd

# These hold names, so "007", "NA" and an empty cell are text too.
_NAME_COLUMNS = ("system", "network", "series", "slice", "job", "traffic", "model", "shape")
_NUMBER_COLUMN = re.compile(r"ranks|mfu|days|error|scaling_efficiency|\w+_(s|bytes|GBps|usd|per_second)")
_HEADER = re.compile(r'^(?:.*([,;\t]))? *"?system"? *(?:([,;\t])|$)', re.IGNORECASE | re.MULTILINE)


def _column_name(heading: str) -> str:
    name = heading.strip().lower().replace(" ", "_")
    return name.replace("_gbps", "_GBps").replace("_mwh", "_MWh")


def _check(rows: pd.DataFrame) -> None:
    names = list(rows)
    if "status" in names and names.index("status") < names.index("system"):
        raise ValueError("its columns were reordered, but those that say what ran must come before status")
    for name in filter(_NUMBER_COLUMN.fullmatch, names):
        wrong = rows[name][pd.to_numeric(rows[name], errors="coerce").isna() & rows[name].notna()]
        if not wrong.empty:
            raise ValueError(f"{name} is {wrong.iloc[0]!r} in row {wrong.index[0]}, but must be a number like 1024.5")


def rows_from_csv(text: str) -> pd.DataFrame:
    """Lines above the header are skipped. Raises ValueError with the cause if these are not podsim's rows."""
    text = io.StringIO(text, newline=None).read()
    header = _HEADER.search(text)
    if header is None:
        raise ValueError('no line is a header with the column "system"')
    table, dialect = text[header.start() :], {"sep": header[2] or header[1] or ",", "skipinitialspace": True}
    names = [_column_name(heading) for heading in pd.read_csv(io.StringIO(table), nrows=0, **dialect)]
    if "system" not in names:
        raise ValueError("its header mixes separators")
    rows = pd.read_csv(
        io.StringIO(table),
        header=0,
        names=names,
        dtype=dict.fromkeys(_NAME_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
        **dialect,
    )
    rows = rows.dropna(how="all").reset_index(drop=True).infer_objects()
    _check(rows)
    for name in rows:
        if name in _NAME_COLUMNS or not pd.api.types.is_numeric_dtype(rows[name]):
            # podsim puts a ' before text that a spreadsheet would take for a formula.
            rows[name] = rows[name].fillna("").astype(str).str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return rows
