#!/usr/bin/env python3
"""Check that the quoted includes of the C++ sources run one way.

They may form no cycle among folders, where a subfolder is a folder of its own, and none among modules, where a module
is a header with the source file of the same name. Nor may a top folder include one that the top CMakeLists.txt adds
after it.
"""

import argparse
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
SUBDIRECTORY = re.compile(r"^\s*add_subdirectory\s*\(\s*([^\s)]+)", re.MULTILINE)


@dataclass(frozen=True)
class Include:
    """One #include line. Both paths are relative to the top of the tree."""

    source: Path
    line: int
    header: Path

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.header}"


def source_files(root: Path) -> Iterator[Path]:
    """The C++ files in the folders of the tree, but for hidden folders and build folders."""
    for folder in sorted(root.iterdir()):
        if folder.is_dir() and not folder.name.startswith((".", "build")):
            yield from sorted(path for path in folder.rglob("*") if path.suffix in (".h", ".cpp"))


def read_includes(root: Path) -> Iterator[Include]:
    """Like the compiler, this looks for a header beside the file that includes it, and then from the top."""
    for path in source_files(root):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
            if match := INCLUDE.match(line):
                beside = path.parent / match[1]
                header = beside if beside.is_file() else root / match[1]
                yield Include(path.relative_to(root), number, Path(os.path.relpath(header, root)))


def describe(heading: str, includes: list[Include]) -> str:
    return "\n  ".join([heading, *map(str, includes)])


def find_cycle(edges: list[tuple[Path, Path]]) -> list[Path]:
    """The nodes along one cycle, with the first repeated at the end. The list is empty if the edges form no cycle."""
    sorter: TopologicalSorter[Path] = TopologicalSorter()
    for start, end in edges:
        sorter.add(end, start)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def cycles(includes: list[Include], nodes: str, node_of: Callable[[Path], Path]) -> Iterator[str]:
    """Describe the cycles of the graph in which `node_of` gives each file's node."""
    edges: dict[tuple[Path, Path], list[Include]] = defaultdict(list)
    for include in includes:
        if node_of(include.source) != node_of(include.header):
            edges[node_of(include.source), node_of(include.header)].append(include)
    while cycle := find_cycle(list(edges)):
        # The edge with the fewest includes is the likeliest mistake. It is listed first, and dropped to find the rest.
        steps = sorted(pairwise(cycle), key=lambda step: len(edges[step]))
        heading = f"cycle among {nodes}: {' -> '.join(map(str, cycle))}"
        yield describe(heading, [include for step in steps for include in edges[step]])
        del edges[steps[0]]


def order_violations(includes: list[Include], order: list[str]) -> Iterator[str]:
    """Describe each pair of top folders of which the earlier in `order` includes the later."""
    backward: dict[tuple[str, str], list[Include]] = defaultdict(list)
    for include in includes:
        user, used = include.source.parts[0], include.header.parts[0]
        if user in order and used in order and order.index(user) < order.index(used):
            backward[user, used].append(include)
    for (user, used), lines in backward.items():
        yield describe(f"{user} includes {used}, which comes later in CMakeLists.txt", lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).parent.parent, help="default: this tree")
    root = parser.parse_args().root.resolve()

    top_list = root / "CMakeLists.txt"
    order = SUBDIRECTORY.findall(top_list.read_text(encoding="utf-8")) if top_list.is_file() else []
    if not order:
        parser.error(f"{top_list} is missing or has no add_subdirectory line")
    includes = list(read_includes(root))
    problems = [
        *cycles(includes, "folders", lambda path: path.parent),
        *cycles(includes, "modules", lambda path: path.with_suffix("")),
        *order_violations(includes, order),
    ]
    for problem in problems:
        print(problem)
    print(f"includes: {len(includes)} checked, {len(problems)} problems")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
