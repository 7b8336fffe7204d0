"""Readable words for what a row ran."""

from collections.abc import Container
from typing import Any

import pandas as pd

from ._units import format_heading, format_value

_SELF_EVIDENT = (
    "algorithm collective faults file framework model network precision protocol series shape size_bytes system traffic"
)
_PHRASES = dict.fromkeys(_SELF_EVIDENT.split(), "{}") | {
    "compute_s": "{} of compute",
    "dispatch": "{} dispatch",
    "engine": "{} engine",
    "experts": "{} experts",
    "fabric_chips": "a fabric of {} chips",
    "global_batch": "batches of {}",
    "group_size": "groups of {}",
    "group_stride": "{} apart",
    "keep": "keeping {}",
    "micro_batch": "micro-batches of {}",
    "placement": "{} placement",
    "rank_tokens": "{} tokens a rank",
    "ranks": "{} ranks",
    "ranks_per_domain": "{} a domain",
    "recompute": "{} recomputation",
    "sequence": "sequences of {}",
    "slurm_topology": "wired as in {}",
    "speed_factor": "chips at {} of the preset's speed",
    "tokens": "{} tokens",
    "top_k": "top {}",
    "trials": "median of {} trials",
    "virtual_stages": "{} virtual stages",
    "zero": "ZeRO {}",
}
# By column, the value that goes without saying.
_USUAL: dict[str, Any] = {
    **dict.fromkeys(["tp", "cp", "pp", "ep", "dp", "virtual_stages", "group_stride", "trials", "repeats"], 1),
    **dict.fromkeys(["zero", "seed", "skew", "start_s", "size_bytes", "top_domains"], 0),
    "engine": "flow",
    "placement": "packed",
    "recompute": "none",
}
_LONGEST = 48


def is_usual(column: str, value: Any) -> bool:
    """Whether a value is undefined, off, or what podsim takes unless it is told otherwise."""
    if pd.api.types.is_bool(value):
        return not value
    return bool(pd.isna(value) or value == "" or value == _USUAL.get(column))


def _phrase(column: str, value: Any) -> str:
    if pd.api.types.is_bool(value):
        return "" if not value else "twisted" if column == "twist" else column.replace("_", " ")
    text = format_value(column, value)
    if not text or (column == "size_bytes" and value == 0):
        return ""
    if column == "faults" and text.count(" ") >= 2:
        return f"{text.count(' ') + 1} faults"
    if len(text) > _LONGEST:  # or it would crowd out the words after it
        text = f"{text[: _LONGEST // 2]}…{text[-_LONGEST // 2 :]}"
    if column == "ranks" and value == 1:
        return "1 rank"
    if column == "recompute" and value == "none":
        return "no recomputation"
    return _PHRASES[column].format(text) if column in _PHRASES else f"{format_heading(column)} {text}"


def describe(row: Any, columns: Container[str]) -> str:
    """Such as "h100, all-reduce, 64 ranks"."""
    return ", ".join(filter(None, (_phrase(column, value) for column, value in row.items() if column in columns)))


def describe_among_others(row: Any, columns: list[str]) -> str:
    """The same, but a row that has none of these, such as the one without faults, says so."""
    return describe(row, columns) or ", ".join(
        f"{'no' if column == 'faults' or pd.api.types.is_bool(row[column]) else 'default'} {column}"
        for column in columns
    )
