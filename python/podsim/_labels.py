"""Readable words for columns and their values."""

from collections.abc import Container
from typing import Any

import pandas as pd

_BINARY = [(2**50, "PiB"), (2**40, "TiB"), (2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB")]
_DECIMAL = [(10**15, "PB"), (10**12, "TB"), (10**9, "GB"), (10**6, "MB"), (10**3, "kB")]
_TIMES = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
_SELF_EVIDENT = {
    "model",
    "system",
    "network",
    "collective",
    "algorithm",
    "protocol",
    "shape",
    "size_bytes",
    "series",
    "faults",
    "traffic",
}
_LONGEST = 48


def format_size(size: float) -> str:
    for unit, name in _BINARY + _DECIMAL:
        if unit <= size < 1024 * unit and size % unit == 0:
            return f"{size // unit:.0f} {name}"
    return next((f"{size / unit:.4g} {name}" for unit, name in _BINARY if size >= unit), f"{size:.4g} B")


def format_time(seconds: float) -> str:
    return next((f"{seconds / unit:.4g} {name}" for unit, name in _TIMES if seconds >= unit), f"{seconds:.4g} s")


def format_value(column: str, value: Any) -> str:
    """Empty where it is undefined."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if not pd.api.types.is_number(value):
        return str(value)
    if column.endswith("_bytes"):
        return format_size(value)
    if column.endswith("_s"):
        return format_time(value)
    if column in ("scaling_efficiency", "mfu") or "error" in column:
        return f"{value:.1%}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _phrase(column: str, value: Any) -> str:
    text = format_value(column, value)
    if len(text) > _LONGEST:  # or it would crowd out the words after it
        text = f"{text[: _LONGEST // 2]}…{text[-_LONGEST // 2 :]}"
    if not text or column in _SELF_EVIDENT:
        return text
    if column == "twist":
        return "twisted" if value else ""
    if column == "ranks":
        return f"{text} rank{'' if value == 1 else 's'}"
    if column == "engine":
        return f"{text} engine"
    return f"{column.removesuffix('_s')} {text}"


def describe(row: Any, columns: Container[str]) -> str:
    """Such as "h100, all-reduce, 64 ranks"."""
    return ", ".join(filter(None, (_phrase(column, value) for column, value in row.items() if column in columns)))
