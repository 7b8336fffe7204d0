"""What release 0.1.0 offered. Later versions may add to it, but neither the record nor its fixtures may change.

The sections of interface-0.1.0.json:

  commands                each command's flags, with the placeholder of the value, or "" for a flag that takes none
  keys                    each configuration key's type, or its choices
  presets, models         the built-in systems with their aliases, and the built-in models
  json_keys               the top-level keys of --format json
  hdf5_attributes         the attributes of a results file, with the types that h5py gives them
  runs_of_every_workload  the datasets of /runs that every kind of workload has, with their types and units
  workloads               for each kind: a command, its other datasets of /runs, and its datasets of /detail/0
  reports                 the columns of the commands that write no HDF5, where a column's name ends in its unit
  python                  the package's public names, with their parameters and base classes
  examples                more commands, so that every flag, key and choice is used

The commands run among the files of FIXTURES. There the release itself wrote pod.json, fitted.toml, exported.* and, from
each workload's command, KIND.h5, which is kept compressed.
"""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures" / "release-0.1.0"
RELEASE = json.loads(Path(__file__).with_name("interface-0.1.0.json").read_text(encoding="utf-8"))


def lost(released, present):
    """The released entries that are missing or different, each with both of its values."""
    return {name: (value, present.get(name)) for name, value in released.items() if present.get(name) != value}
