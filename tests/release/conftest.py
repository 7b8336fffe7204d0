import gzip
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from record import FIXTURES, ROOT


class Podsim:
    """Runs the executable in the test's own folder, and requires that it succeeds."""

    path = os.path.abspath(os.environ.get("PODSIM", ROOT / "build" / "podsim"))

    def skip_if_unable(self, line):
        if os.environ.get("PODSIM_READS_CHAKRA") == "0" and ("step.0.et" in line or "trace.toml" in line):
            pytest.skip("built without protozero")

    def text(self, line):
        self.skip_if_unable(line)
        done = subprocess.run([self.path, *shlex.split(line)], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"podsim {line}\n{done.stderr}"
        return done.stdout

    def document(self, line):
        return json.loads(self.text(f"{line} --format json"))

    def rows(self, line):
        return self.document(line)["results"]


@pytest.fixture
def podsim(tmp_path, monkeypatch):
    """The executable, in a folder that holds an unpacked copy of the release's files."""
    monkeypatch.chdir(tmp_path)
    for path in FIXTURES.iterdir():
        if path.suffix == ".gz":
            Path(path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        else:
            shutil.copyfile(path, path.name)
    return Podsim()
