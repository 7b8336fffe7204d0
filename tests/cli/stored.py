"""What the tests of resuming and of MPI share."""

import json
import shlex
import subprocess
import time
from pathlib import Path

import h5py


def contents(path):
    """Every dataset of a results file, in order, but the one that differs from run to run."""
    found = []

    def walk(group):
        for item in group.values():
            if isinstance(item, h5py.Group):
                walk(item)
            elif item.name != "/runs/wall_s":
                found.append((item.name, item.attrs["unit"], repr(item[:].tolist())))

    with h5py.File(path) as file:
        walk(file)
        return [dict(file.attrs), *found]


def without_wall(rows):
    return [{name: value for name, value in row.items() if name != "wall_s"} for row in rows]


def rows_so_far(podsim, path="out.h5"):
    shown = podsim.call(f"show {path} --format json")
    return json.loads(shown.stdout)["results"] if shown.returncode == 0 else []


def wait_for_rows(podsim, process, count):
    deadline = time.monotonic() + 120
    while len(rows_so_far(podsim)) < count:
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start(podsim, line, launcher=()):
    command = [*launcher, podsim.path, *shlex.split(line)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def record_ends(journal):
    """Of the heading and of each point: after 23 bytes, each record is a length, a checksum and that many bytes."""
    data, ends = Path(journal).read_bytes(), [23]
    while ends[-1] < len(data):
        ends.append(ends[-1] + 16 + int.from_bytes(data[ends[-1] : ends[-1] + 8], "little"))
    return ends[1:]
