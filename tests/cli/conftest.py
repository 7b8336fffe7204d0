import json
import os
import shlex
import subprocess
from itertools import groupby
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Podsim:
    """Runs the executable in the test's own folder."""

    path = os.environ.get("PODSIM", str(ROOT / "build" / "podsim"))
    root = ROOT

    def call(self, line, **options):
        return subprocess.run([self.path, *shlex.split(line)], capture_output=True, text=True, timeout=300, **options)

    def text(self, line):
        done = self.call(line)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def rows(self, line):
        return json.loads(self.text(f"{line} --format json"))["results"]

    def time(self, line):
        (row,) = self.rows(line)
        return row["time_s"]

    def refusal(self, line):
        done = self.call(line)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
        return done.stderr


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: whole pods, which the sanitizers' run leaves out")


def pytest_collection_modifyitems(items):
    """Keeps the first of every PODSIM_CASE_STRIDE cases of each test."""
    stride = int(os.environ.get("PODSIM_CASE_STRIDE", "1"))
    by_test = groupby(items, lambda item: (item.module, item.originalname))
    items[:] = [item for _, cases in by_test for item in list(cases)[::stride]]


@pytest.fixture
def podsim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Podsim()


@pytest.fixture
def published():
    """Finds other people's logs, models and measurements, which the repository does not carry."""
    folder = Path(os.environ.get("PODSIM_SHARED", ROOT.parent / "shared"))

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"{name} is absent; set PODSIM_SHARED")
        return folder / name

    return find
