"""Runs a command of the executable, and turns its output and exit status into rows, warnings and errors."""

import json
import re
import sys
import warnings
from typing import Any

import pandas as pd

from ._arguments import FilePath, command_line
from ._errors import Error, PodsimWarning
from ._executable import execute

_PREFIX = "podsim: "
_WARNING = "podsim: warning: "
_SOME_ROWS_FAILED = re.compile(r"[\d,]+ of [\d,]+ rows could not finish")


def run(study: FilePath | None = None, **flags: Any) -> pd.DataFrame:
    """Do what `podsim run` does, and return its rows. Keywords are its flags, and override the study file.

    A list sweeps, `set` takes a dict, and None leaves a flag out:
    `run(system="roce", ranks=[256, 1024], set={"scale_out.oversubscription": [1, 4]}, output="results.h5")`.

    If only some rows fail, they keep their places, with the reason as their `status`, and there is a PodsimWarning.
    Any other failure raises Error.
    """
    return _rows_of(command_line("run", [] if study is None else [study], flags))


def command(name: str, /, *files: FilePath, **flags: Any) -> pd.DataFrame:
    """The same as `run` for any command that prints rows: `command("ocs search", system="tpu-v4", ranks=128)`."""
    return _rows_of(command_line(name, files, flags))


def rows_from_json(document: Any) -> pd.DataFrame | None:
    """None if it is not what `--format json` prints."""
    results = document.get("results") if isinstance(document, dict) else None
    if not isinstance(results, list) or not all(isinstance(row, dict) for row in results):
        return None
    rows = pd.DataFrame(results)
    # Only numbers are ever null, but pandas cannot tell that from a column with nothing else.
    return rows.astype({name: float for name in rows if rows[name].isna().all()})


def _parse(output: str) -> pd.DataFrame | None:
    try:
        return rows_from_json(json.loads(output))
    except ValueError:
        return None


def _warn(message: str) -> None:
    warnings.warn(message, PodsimWarning, stacklevel=4)  # at the line that called run() or command()


def _sort_messages(text: str) -> tuple[list[str], str, str]:
    """Standard error as warnings, other output such as an explanation, and the error that ends it, if any."""
    warned: list[str] = []
    other: list[str] = []
    lines = text.splitlines(keepends=True)
    for index, line in enumerate(lines):
        if line.startswith(_WARNING):
            warned.append(line.removeprefix(_WARNING).strip())
        elif line.startswith(_PREFIX):
            return warned, "".join(other), "".join(lines[index:]).removeprefix(_PREFIX).strip()
        else:
            other.append(line)
    return warned, "".join(other), ""


def _rows_of(arguments: list[str]) -> pd.DataFrame:
    done = execute(arguments)
    rows = _parse(done.stdout)
    warned, other, problem = _sort_messages(done.stderr)
    for message in warned:
        _warn(message)
    if done.returncode != 0 and not problem:  # it crashed, or never started
        how = f"was ended by signal {-done.returncode}" if done.returncode < 0 else f"exited with {done.returncode}"
        raise Error(f"podsim {how}\n{other}".strip(), rows)
    print(other, end="", file=sys.stderr)

    if rows is None:
        raise Error(problem or f"`podsim {' '.join(arguments)}` prints no rows; run it in a shell")
    if done.returncode != 0 and not (_SOME_ROWS_FAILED.match(problem) and (rows["status"] == "ok").any()):
        raise Error(problem, rows)
    if problem:
        _warn(problem)
    return rows
