#!/usr/bin/env python3
"""Run clang-tidy on the given source files. scripts/lint prepares the arguments.

Most of clang-tidy's time goes on the headers and templates that files share, so the checks run on the build's unity
units. A second pass runs the checks that a unit would blind, on each file alone that has what they look at. With
--each-file it takes every file, and so also finds one that needs a header or a name that only its neighbours provide.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The first three look only at the main file. The last would object to a unit's own includes.
CHECKS_OF_LONE_FILES = (
    "misc-unused-alias-decls",
    "misc-unused-using-decls",
    "readability-redundant-preprocessor",
    "bugprone-suspicious-include",
)
# What those checks look at: a using-declaration, a namespace alias, a condition, or the include of a source file.
SEEN_ALONE = re.compile(
    r"^\s*(using (?!namespace|enum)[\w:]+;|namespace \w+ =|#\s*if|#include .*\.c(pp)?\b)", re.MULTILINE
)


def commands_in(database: Path) -> dict[Path, str]:
    entries = json.loads((database / "compile_commands.json").read_text(encoding="utf-8"))
    return {Path(entry["file"]): entry["command"] for entry in entries}


def files_by_unit(database: Path) -> dict[Path, list[Path]]:
    return {
        unit: [Path(name) for name in re.findall(r'#include "(.+)"', unit.read_text(encoding="utf-8"))]
        for unit in commands_in(database)
        if unit.parent.name == "Unity"
    }


def precompile_common_headers(tools: Path, database: Path) -> Path:
    """Precompiles them with the options of a file of core/, which every other folder's include."""
    command = next(command for file, command in commands_in(database).items() if file.parent == ROOT / "core")
    words = shlex.split(command)
    options = words[1 : words.index("-o")]
    output = database.resolve() / "common_headers.pch"
    source = ["-x", "c++-header", str(ROOT / "cmake" / "common_headers.h")]
    subprocess.run(
        [str(tools / "clang++-22"), *options, "-w", "-fpch-instantiate-templates", *source, "-o", str(output)],
        check=True,
    )
    return output


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    print(re.sub(r"(?m)^\d+ warnings? generated\.\n", "", done.stdout), end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, required=True, help="the folder of clang-tidy and clang++-22")
    parser.add_argument("--units", type=Path, required=True, help="the compile database of a unity build")
    parser.add_argument("--files", type=Path, required=True, help="the compile database of a build without unity")
    parser.add_argument("--bench", type=Path, required=True, help="the compile database of bench/")
    parser.add_argument("--each-file", action="store_true", help="check that every file compiles alone")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    sources = {source.resolve() for source in arguments.sources}
    units = {unit: files for unit, files in files_by_unit(arguments.units).items() if sources.intersection(files)}
    in_units = sources & {file for files in units.values() for file in files}
    header = precompile_common_headers(arguments.tools, arguments.files)
    on_units = "--checks=" + ",".join(f"-{check}" for check in CHECKS_OF_LONE_FILES)
    on_files = ["--checks=-*," + ",".join(CHECKS_OF_LONE_FILES), "--extra-arg=-include-pch", f"--extra-arg={header}"]

    # The longest jobs come first, so that the cores finish together.
    jobs = [
        [f"-p={arguments.units}", on_units, str(unit)] for unit in sorted(units, key=lambda unit: -len(units[unit]))
    ]
    for file in sorted(sources - in_units):
        jobs.append([f"-p={arguments.bench if file.is_relative_to(ROOT / 'bench') else arguments.files}", str(file)])
    alone = [
        file for file in sorted(in_units) if arguments.each_file or SEEN_ALONE.search(file.read_text(encoding="utf-8"))
    ]
    jobs += [[f"-p={arguments.files}", *on_files, str(file)] for file in alone]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(passes, ([str(arguments.tools / "clang-tidy"), "--quiet", *job] for job in jobs)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
