"""The public names of the release's Python package, and its podsim-report command, all still work."""

import builtins
import importlib
import pkgutil
import re
from pathlib import Path

import pytest
from observed import parameters
from record import RELEASE, ROOT


@pytest.fixture
def package(podsim, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "python")
    monkeypatch.setenv("PODSIM", podsim.path)
    return importlib.import_module("podsim")


@pytest.mark.parametrize("name", RELEASE["python"])
def test_a_public_name_keeps_its_signature(package, name):
    assert name in package.__all__
    released, present = RELEASE["python"][name], getattr(package, name)
    if "base" in released:
        assert issubclass(present, getattr(builtins, released["base"]))
    if "parameters" in released:
        added = [one for one in parameters(present) if one not in released["parameters"]]
        assert [one for one in parameters(present) if one not in added] == released["parameters"]
        assert all("=" in one or one.startswith("*") for one in added), "a new parameter must be optional"
        positional = [one for one in released["parameters"] if "positional" in one]
        assert parameters(present)[: len(positional)] == positional


def test_the_functions_work_on_the_files_of_the_release(package):
    stored = package.load(path="matrix.h5")
    assert list(package.run(study="uneven.toml")["time_s"]) == pytest.approx(list(stored["time_s"]))
    assert list(package.command("show", "matrix.h5")["time_s"]) == list(stored["time_s"])
    # On a full mesh, each entry of matrix.csv has a link to itself.
    links = package.detail(path="matrix.h5", row=0, table="links")
    assert sorted(links["bytes"]) == pytest.approx([1000, 2000, 3000, 4000, 5000, 6000])
    assert "bandwidth" in package.figures(source=package.load("collective.h5").head(2))
    with pytest.raises(package.Error) as refusal:
        package.run(system="no-such-system")
    assert refusal.value.rows is None


def test_podsim_report_takes_its_flags(package, monkeypatch):
    (entry_point,) = re.findall(r'^podsim-report = "(.*)"', (ROOT / "pyproject.toml").read_text(), re.M)
    Path("out.pdf").touch()
    line = "podsim-report collective.h5 --only bandwidth --rows 0-1 --force -o out.pdf --output out.pdf"
    monkeypatch.setattr("sys.argv", line.split())
    assert pkgutil.resolve_name(entry_point)() == 0
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")
