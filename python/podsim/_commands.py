"""Runs a command of the executable, and turns its output and exit status into rows, warnings and errors."""

import json
import sys
import warnings
from typing import Any

import pandas as pd

from ._arguments import FilePath, command_line
from ._errors import Error, PodsimWarning
from ._executable import execute

_PREFIX = "podsim: "
_WARNING = "podsim: warning: "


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


def _parse(output: str) -> dict[str, Any]:
    """The JSON document on standard output, which is empty if the command ended before it printed one."""
    try:
        document = json.loads(output)
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def _warn(message: str) -> None:
    warnings.warn(message, PodsimWarning, stacklevel=4)  # at the line that called run() or command()


def _warnings_in(messages: str) -> list[str]:
    """The warnings on standard error, for a command that failed before it printed its document."""
    return [line.removeprefix(_WARNING) for line in messages.splitlines() if line.startswith(_WARNING)]


def _split_error(messages: str) -> tuple[str, str]:
    """Standard error as its remarks, such as an explanation, and the error that ends it, if any."""
    lines = messages.splitlines(keepends=True)
    for index, line in enumerate(lines):
        if line.startswith(_PREFIX) and not line.startswith(_WARNING):
            return "".join(lines[:index]), "".join(lines[index:]).removeprefix(_PREFIX).strip()
    return messages, ""


def _rows_of(arguments: list[str]) -> pd.DataFrame:
    done = execute(arguments)
    document = _parse(done.stdout)
    rows = rows_from_json(document)
    remarks = done.stderr
    for message in document.get("warnings", []) if document else _warnings_in(remarks):
        _warn(message)
        remarks = remarks.replace(f"{_WARNING}{message}\n", "", 1)
    remarks, error = _split_error(remarks)
    if done.returncode != 0 and not error:  # it crashed, or never started
        how = f"was ended by signal {-done.returncode}" if done.returncode < 0 else f"exited with {done.returncode}"
        raise Error(f"podsim {how}\n{remarks}".strip(), rows)
    print(remarks, end="", file=sys.stderr)

    if rows is None:
        raise Error(error or f"`podsim {' '.join(arguments)}` prints no rows; run it in a shell")
    if "failure" in document and (rows["status"] == "ok").any():
        _warn(document["failure"])
    elif done.returncode != 0:
        raise Error(error, rows)
    return rows
