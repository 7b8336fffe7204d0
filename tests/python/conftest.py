import json
import os
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def executable():
    return os.environ["PODSIM"]


@pytest.fixture
def named_system():
    def write(name):
        Path("named.toml").write_text(f'extends = "ideal-switch"\nname = {json.dumps(name)}\n')
        return "named.toml"

    return write


@pytest.fixture
def stand_in(monkeypatch):
    """Puts a Python script in the executable's place, for what the real one cannot be made to do or show."""

    def install(source):
        path = Path("stand-in").resolve()
        path.write_text(f"#!{sys.executable}\nimport json, os, sys\n{source}\n")
        path.chmod(0o755)
        monkeypatch.setenv("PODSIM", str(path))

    return install
