"""The commands, flags, keys, names and columns of the release all still work."""

import re
from collections import defaultdict
from pathlib import Path

import h5py
import pytest
from observed import dataset_types, json_columns
from record import FIXTURES, RELEASE, lost

# Every line that the tests of this file run.
LINES = [
    *RELEASE["examples"],
    *(f"{line} --format json" for line in RELEASE["reports"]),
    *(workload["command"] for workload in RELEASE["workloads"].values()),
]
JSON_TYPE_OF_DATASET = {"utf-8": "text", "bool": "flag", "int64": "number", "float64": "number"}


@pytest.mark.parametrize("line", RELEASE["examples"])
def test_an_example_runs_and_writes_its_files(podsim, line):
    assert podsim.text(line)
    for name in re.findall(r"\bout\.\w+", line):
        assert Path(name).stat().st_size > 0


@pytest.mark.parametrize("command", RELEASE["commands"])
def test_a_command_has_its_flags(podsim, command):
    takes_value = {
        spelling: bool(value)
        for names, value in re.findall(r"^ +(-[\w-]+(?:, *-[\w-]+)*)(?: (\S+))?", podsim.text(f"{command} -h"), re.M)
        for spelling in re.split(", *", names)
    }
    released = {name: bool(value) for names, value in RELEASE["commands"][command].items() for name in names.split(",")}
    assert not lost(released | {"--help": False}, takes_value)
    used = {word for line in LINES if line.startswith(command) for word in line.split()}
    assert set(released) <= used, "no example uses these flags"


def test_the_examples_use_every_key_and_choice():
    """podsim refuses an unknown key or choice, so each one in a command that succeeds still exists."""
    text = " ".join(LINES)
    files = "".join(path.read_text() for path in FIXTURES.glob("*.toml") if path.name in text.split())
    # The key `job` is written as [[job]] tables. `ocs goodput` takes no study file, so its key is given as a flag.
    settings = re.findall(r"^([\w.]+) = (\[[^]]*\]|.*)", files, re.M) + re.findall(r"^\[\[(\w+)\]\]()", files, re.M)
    settings += re.findall(r"--set ([\w.]+)=(\S+)", text) + re.findall(r"--(host-availability) (\S+)", text)
    values = defaultdict(set)
    for key, value in settings:
        values[key.replace("-", "_")].update(re.findall(r"[\w:-]+", value))
    assert set(RELEASE["keys"]) <= set(values)
    for flag, value in re.findall(r"--([\w-]+) (?!-)(\S+)", text):
        values[flag.replace("-", "_")].update(value.split(","))
    for key, choices in RELEASE["keys"].items():
        if isinstance(choices, list):
            assert set(choices) <= values[key], key


def test_the_version_is_printed(podsim):
    assert podsim.document("systems")["podsim_version"] in podsim.text("--version").split()


def test_every_preset_and_alias_runs(podsim):
    meanings = {name: preset for preset, aliases in RELEASE["presets"].items() for name in [preset, *aliases]}
    rows = podsim.rows(f"run --system {','.join(meanings)} --ranks 4 --size 1MB --algorithm direct")
    assert [row["system"] for row in rows] == list(meanings.values())


@pytest.mark.parametrize("model", RELEASE["models"])
def test_a_built_in_model_trains(podsim, model):
    (row,) = podsim.rows(f"train --model {model} --system servers.toml --ranks 1 --set chip.memory=100TB")
    assert (row["model"], row["status"]) == (model, "ok")


@pytest.mark.parametrize("line", RELEASE["reports"])
def test_a_report_has_its_columns(podsim, line):
    document = podsim.document(line)
    assert set(RELEASE["json_keys"]) <= set(document)
    assert not lost(RELEASE["reports"][line], json_columns(document["results"]))


@pytest.mark.parametrize("kind", RELEASE["workloads"])
def test_a_workload_has_its_columns_and_its_hdf5_layout(podsim, kind):
    workload = RELEASE["workloads"][kind]
    runs = RELEASE["runs_of_every_workload"] | workload["runs"]
    document = podsim.document(f"{workload['command']} -o out.h5")
    assert set(RELEASE["json_keys"]) <= set(document)
    columns = {name: JSON_TYPE_OF_DATASET[dataset.split()[0]] for name, dataset in runs.items() if name != "scenario"}
    assert not lost(columns, json_columns(document["results"]))
    with h5py.File("out.h5") as file:
        assert not lost(RELEASE["hdf5_attributes"], {name: type(value).__name__ for name, value in file.attrs.items()})
        assert not lost(runs, dataset_types(file["runs"]))
        assert not lost(workload["detail"], dataset_types(file.get("detail/0", {})))
