"""`python -m podsim`, which makes the report as `podsim-report` does."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

_LIBRARIES = ("h5py", "matplotlib", "pandas")
# scripts/run installs Debian's builds of the libraries. They serve this Python, which need not be first on the PATH.
_SYSTEM_PYTHON = "/usr/bin/python3"


def _system_python_has_libraries() -> bool:
    if not os.path.exists(_SYSTEM_PYTHON):
        return False
    probe = f"import importlib.util as u; raise SystemExit(not all(map(u.find_spec, {_LIBRARIES})))"
    return subprocess.run([_SYSTEM_PYTHON, "-I", "-c", probe], capture_output=True, check=False).returncode == 0


def main() -> int:
    missing = [name for name in _LIBRARIES if importlib.util.find_spec(name) is None]
    if not missing:
        from ._report import main as report

        return report("python -m podsim")
    lack = f"python -m podsim: {sys.executable} lacks {', '.join(missing)}"
    if _system_python_has_libraries():
        print(f"{lack}, so {_SYSTEM_PYTHON} makes the report", file=sys.stderr, flush=True)
        packages = str(Path(__file__).resolve().parent.parent)
        os.execve(
            _SYSTEM_PYTHON, [_SYSTEM_PYTHON, "-m", "podsim", *sys.argv[1:]], os.environ | {"PYTHONPATH": packages}
        )
    print(f"{lack}; install them, as with `{sys.executable} -m pip install {' '.join(missing)}`", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
