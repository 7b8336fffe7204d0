#!/usr/bin/env python3
"""Fit the presets to a table of measurements with `podsim calibrate`, and write the values into configs/systems.

Usage: scripts/fit_presets.py TABLE.csv

Systems that share links and a library are fitted as one pool, so that no preset learns one cluster's quirks.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SETTING = re.compile(r'^(\w+) = ("[^"]*"|\S+)(.*)$')


@dataclass(frozen=True)
class Pool:
    system: str
    keys: str  # a pattern for those to fit
    pooled: tuple[str, ...] = ()  # systems whose rows count as its own, and which get all the fitted values
    borrowers: tuple[str, ...] = ()  # systems that get only the library's


# Simple's rate stays 1, which gives the link efficiency its meaning. The cost of a step across the network, and what
# Simple keeps of its rate there, stay as published: a few servers cannot tell them from one-off costs.
FIXED = r"(?!.*simple\.(network_)?rate|.*network_step)"
NETWORK = FIXED + r"(scale_out|.*network_).*"
AMD = ("mi300x", "mi350x", "mi355x", "mi400-helios")
POOLS = (
    Pool("a100", FIXED + r"(?!scale_out).*"),
    Pool("h100", FIXED + r".*", pooled=("h200",)),
    Pool("gb200-nvl72", FIXED + r".*", pooled=("b200",)),
    Pool("b200", NETWORK),
    Pool("gb200-nvl72", r"scale_out.*|.*nvls\.network_rate"),
    Pool("mi300x", r"scale_up.*|.*(ll|simple)\.(launch|step)_latency|.*ll\.rate", borrowers=AMD),
    Pool("mi355x", r"scale_up.*|.*p2p\.rate|.*(ll|simple)\.network_(launch.*|rate)", borrowers=AMD),
    Pool("mi350x", r"scale_up.*"),
    Pool("tpu-v5e", r"scale_up.*|library.*"),
    Pool("tpu-v5p", r"scale_up.*"),
    Pool("tpu-v7", r"library.*"),
)


def preset_path(name: str) -> Path:
    return ROOT / "configs" / "systems" / f"{name}.toml"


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
    text = preset_path(name).read_text(encoding="utf-8")
    lines = text.splitlines()
    for key, (index, _) in settings_in(text).items():
        if key in values:
            setting = f"{key.split('.')[-1]} = {values[key]}"
            lines[index] = f"{setting:<25}  # {note}" if note else setting
    preset_path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def podsim(*arguments: str | Path) -> str:
    return subprocess.run([ROOT / "build" / "podsim", *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def write_rows(rows: list[dict[str, str]], systems: dict[str, str], path: Path) -> None:
    """The rows of some systems, each on its preset's file as it is now."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for row in rows:
            if row["system"] not in systems:
                continue
            chips = settings_in(preset_path(row["system"]).read_text(encoding="utf-8"))["scale_up.chips"][1]
            borrowed = systems[row["system"]] != row["system"] and "--ranks-per-domain" not in row["flags"]
            flags = row["flags"] + (f" --ranks-per-domain {chips}" if borrowed else "")
            writer.writerow(row | {"system": str(preset_path(systems[row["system"]])), "flags": flags})


def fit(pool: Pool, rows: list[dict[str, str]], folder: Path) -> None:
    table, output = folder / "pool.csv", folder / "fitted.toml"
    write_rows(rows, dict.fromkeys((pool.system, *pool.pooled), pool.system), table)
    numbers = settings_in(preset_path(pool.system).read_text(encoding="utf-8"))
    keys = [key for key in numbers if re.fullmatch(r"library\..*(latency|rate)|.*\.efficiency", key)]
    chosen = ",".join(key for key in keys if re.fullmatch(pool.keys, key))
    print(podsim("calibrate", table, "--fit", chosen, "-o", output, "--force", "--summary"))
    fitted = settings_in(output.read_text(encoding="utf-8"))
    # A value that the data did not move is still only assumed.
    values = {key: value for key, (_, value) in fitted.items() if "." in key and value != numbers[key][1]}
    for name in pool.borrowers:
        store(name, {key: values[key] for key in values if key.startswith("library.")}, f"fitted on {pool.system}")
    for name in (pool.system, *pool.pooled):
        store(name, values, "fitted")


def store_evidence(rows: list[dict[str, str]], folder: Path) -> None:
    table = folder / "all.csv"
    write_rows(rows, {row["system"]: row["system"] for row in rows}, table)
    print(podsim("calibrate", table, "--summary"))
    for score in json.loads(podsim("calibrate", table, "--summary", "--format", "json"))["results"]:
        if preset_path(score["system"]).exists():
            errors = " / ".join(
                "-" if score[band] is None else f"{score[band]:.1%}" for band in ("error_from_512MiB", "error_all")
            )
            points = f"{score['points']} point{'' if score['points'] == 1 else 's'}"
            store(score["system"], {"evidence": f'"validated: {errors}, {points}"'}, "")


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    with Path(sys.argv[1]).open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    with tempfile.TemporaryDirectory() as folder:
        for pool in POOLS:
            fit(pool, rows, Path(folder))
        store_evidence(rows, Path(folder))
    return 0


if __name__ == "__main__":
    sys.exit(main())
