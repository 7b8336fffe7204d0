"""Turns Python values into a command line. The executable alone knows which flags exist and what they take."""

import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ._errors import Error

FilePath = str | os.PathLike[str]


def _scalar(keyword: str, value: object) -> str:
    if pd.api.types.is_bool(value):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        number = float(value)
        return str(int(number)) if number.is_integer() else repr(number)  # so that size=1e9 is a count of bytes
    if not isinstance(value, str | os.PathLike):
        raise Error(f"{keyword}: {value!r} is not text, a number, a boolean or a path")
    text = os.fsdecode(value)
    if not text or "\0" in text:
        raise Error(f"{keyword}: {text!r} is empty or holds a NUL; give a value, or None for the default")
    return text


def _items(keyword: str, value: object) -> list[str]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return [_scalar(keyword, item) for item in value]
    return [_scalar(keyword, value)]


def _listed(keyword: str, value: object) -> str:
    if items := _items(keyword, value):
        return ",".join(items)
    raise Error(f"{keyword}: the list is empty; give at least one value")


def _flag(keyword: str, value: object) -> list[str]:
    if value is None:
        return []
    # A trailing underscore gets round Python's own words, as in from_="pod.json".
    name = keyword.removesuffix("_").replace("_", "-")
    if name == "format":
        raise Error("format: the rows come as a DataFrame; leave it out, and use to_csv() or to_json()")
    if name in ("fault", "faults"):  # they all hold at once, so a list of them is no sweep and may be empty
        name, values = "fault", _items(keyword, value)
    elif isinstance(value, Mapping):
        values = [f"{key}={_listed(f'{keyword}[{key!r}]', item)}" for key, item in value.items() if item is not None]
    else:
        values = [_listed(keyword, value)]
    # Joined to its flag, a value that starts with a dash cannot be taken for another flag.
    return [f"--{name}={text}" for text in values]


def command_line(name: str, files: Iterable[FilePath], flags: Mapping[str, Any]) -> list[str]:
    words = name.split()
    if not words or any(word.startswith("-") for word in words):
        raise Error(f"{name!r} is not a command; give one such as 'scale' or 'ocs search', and flags as keywords")
    paths = [_scalar("file", file) for file in files]
    words += [f"./{path}" if path.startswith("-") else path for path in paths]
    for keyword, value in flags.items():
        words += _flag(keyword, value)
    return [*words, "--format=json"]
