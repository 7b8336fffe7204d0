"""Reads and rewrites single values of the files in configs/, keeping their comments, for the scripts that fit them."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SETTING = re.compile(r'^(\w+) = ("[^"]*"|\S+)(.*)$')


def preset_path(name: str) -> Path:
    """The file of a system's preset, or else of a profile, as "network/efa" or "framework/xla"."""
    folder, _, stem = name.rpartition("/")
    return ROOT / "configs" / (f"{folder}s" if folder else "systems") / f"{stem}.toml"


def settings_in(text: str) -> dict[str, tuple[int, str]]:
    """By dotted key, its line's index and its value as written."""
    table = ""
    found = {}
    for index, line in enumerate(text.splitlines()):
        if heading := re.match(r"\[([\w.]+)\]", line):
            table = f"{heading[1]}."
        elif setting := SETTING.match(line):
            found[table + setting[1]] = (index, setting[2])
    return found


def store(name: str, values: dict[str, str], note: str) -> None:
    """Replaces the values of keys that the file has, and their comments with `note`."""
    text = preset_path(name).read_text(encoding="utf-8")
    lines = text.splitlines()
    settings = settings_in(text)
    for key, value in values.items():
        setting = f"{key.split('.')[-1]} = {value}"
        lines[settings[key][0]] = f"{setting:<25}  # {note}"
    preset_path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def podsim(*arguments: str | Path) -> str:
    """Returns what the command prints. Its warnings are dropped, as a fit sets keys that some runs do not use."""
    done = subprocess.run(
        [os.environ.get("PODSIM", ROOT / "build" / "podsim"), *arguments], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout
