"""Describes the machine, and can keep it busy."""

import contextlib
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from commands import CommandError, output_of


def describe(podsim: Path) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    # The program itself says what built it, which need not be the compiler on PATH.
    compilers = re.findall(r"\]\s+(.*)", output_of(["readelf", "--string-dump=.comment", str(podsim)]))
    return "\n".join(
        [
            f"Processor: {model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores; "
            f"load {os.getloadavg()[0]:.2f} at the start",
            f"Compiler:  {'; '.join(compilers)}",
            f"Versions:  {output_of([str(podsim), '--version']).strip()}, "
            f"SimGrid {package_version('libsimgrid-dev')}, ns-3 {package_version('libns3-dev')}",
        ]
    )


def package_version(name: str) -> str:
    try:
        return output_of(["dpkg-query", "--show", "--showformat=${Version}", name])
    except (CommandError, FileNotFoundError):
        return "(not from Debian)"


@contextlib.contextmanager
def two_cores_with_one_busy() -> Iterator[None]:
    """Confines every child to two cores, since on a larger machine the busy process would be in nobody's way."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    # It watches its parent so as not to outlive a benchmark that is killed.
    spinner = subprocess.Popen([sys.executable, "-c", f"import os\nwhile os.getppid() == {os.getpid()}: pass"])
    try:
        yield
    finally:
        spinner.kill()
        spinner.wait()
        os.sched_setaffinity(0, cores)
