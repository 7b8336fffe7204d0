"""Finds the podsim executable and runs it."""

import errno
import importlib.metadata
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from ._errors import Error


def _installed_beside_package() -> list[Path]:
    """Where the wheel's own executable may be. It goes before the PATH, which a notebook's kernel often lacks."""
    packages = Path(__file__).resolve().parent.parent
    recorded = [
        Path(str(file.locate()))
        for distribution in importlib.metadata.distributions(name="podsim", path=[str(packages)])
        for file in distribution.files or []
        if file.name == "podsim"
    ]
    return [packages / "bin" / "podsim", *recorded]  # `pip install --target` uses the first, but records another


def _of_checkout() -> list[Path]:
    """In a checkout, its own build. Its package also hides an installed wheel's, so that one's executable is next."""
    root = Path(__file__).resolve().parents[2]
    is_checkout = (root / "scripts" / "run").exists()
    return [root / "build" / "podsim", Path(sysconfig.get_path("scripts")) / "podsim"] if is_checkout else []


def find_executable() -> str:
    if chosen := os.environ.get("PODSIM"):
        if found := shutil.which(chosen):
            return found
        raise Error(f"the variable PODSIM is {chosen!r}, which is not an executable; give podsim's path, or unset it")
    for candidate in [*_installed_beside_package(), *_of_checkout(), "podsim"]:
        if found := shutil.which(str(candidate)):
            return found
    raise Error(
        "cannot find the podsim executable; install the wheel, build it with scripts/run, "
        "or set the variable PODSIM to its path"
    )


def execute(arguments: list[str]) -> "subprocess.CompletedProcess[str]":
    line = [find_executable(), *arguments]
    try:
        process = subprocess.Popen(
            line,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            # Under mpirun or srun it is Python that was launched, and each copy wants its own rows.
            env=os.environ | {"PODSIM_MPI": "off"},
        )
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise Error("the lists are too long for a command line; put them in a study file") from None
        raise Error(f"cannot start {line[0]}: {error.strerror}") from None
    with process:
        try:
            output, messages = process.communicate()
        except BaseException:
            _stop(process)
            raise
    return subprocess.CompletedProcess(line, process.returncode, output, messages)


def _stop(process: "subprocess.Popen[str]") -> None:
    """Lets podsim put its output file in order, which subprocess.run would not. A second Ctrl-C stops it at once."""
    try:
        process.terminate()
        process.communicate()
    finally:
        process.kill()
        process.wait()
