"""Runs scripts/check_includes.py on made-up trees, whose top folders are low and then high."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check_includes.py"
ORDER = "# add_subdirectory(high)\nadd_subdirectory(low)\nif(ON)\n  add_subdirectory(high)\nendif()\n"


@pytest.fixture
def check(tmp_path):
    """Takes the headers that each file includes, and returns the exit status and the lines before the summary."""

    def run(files, order=ORDER):
        (tmp_path / "CMakeLists.txt").write_text(order)
        for name, headers in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text('// #include "high/a.h"\n' + "".join(f'#include "{h}"\n' for h in headers))
        done = subprocess.run([sys.executable, "-S", SCRIPT, tmp_path], capture_output=True, text=True)
        return done.returncode, done.stdout.splitlines()[:-1]

    return run


def test_includes_that_run_one_way_pass(check):
    files = {"high/a.cpp": ["high/a.h", "high/in/b.h"], "high/in/b.h": ["low/c.h"], "low/c.cpp": ["low/c.h"]}
    assert check(files | {"build/x.h": ["build/y.h"], "build/y.h": ["build/x.h"]}) == (0, [])


def test_a_folder_and_its_subfolder_may_not_include_each_other(check):
    assert check({"low/a.h": ["low/in/b.h"], "low/in/c.h": ["low/in/b.h", "../d.h"], "low/d.h": []}) == (
        1,
        [
            "cycle among folders: low/in -> low -> low/in",
            "  low/in/c.h:3: includes low/d.h",
            "  low/a.h:2: includes low/in/b.h",
        ],
    )


def test_a_header_and_its_source_file_are_one_module(check):
    assert check({"low/a.cpp": ["low/b.h"], "low/b.cpp": ["low/c.h"], "low/c.h": ["low/a.h"]}) == (
        1,
        [
            "cycle among modules: low/b -> low/c -> low/a -> low/b",
            "  low/b.cpp:2: includes low/c.h",
            "  low/c.h:2: includes low/a.h",
            "  low/a.cpp:2: includes low/b.h",
        ],
    )


def test_separate_cycles_are_all_named(check):
    _, lines = check({f"low/{one}.h": [f"low/{other}.h"] for one, other in ["ab", "ba", "cd", "dc"]})
    assert sum(line.startswith("cycle among modules") for line in lines) == 2


def test_a_top_folder_may_not_include_a_later_one(check):
    assert check({"low/in/a.h": ["high/b.h"]}) == (
        1,
        ["low includes high, which comes later in CMakeLists.txt", "  low/in/a.h:2: includes high/b.h"],
    )


def test_a_tree_with_no_order_is_refused(check):
    assert check({"low/a.h": []}, order="") == (2, [])
