"""Run podsim, and read and draw its results. The executable does all the simulating.

>>> rows = podsim.run(system="h100", ranks=[8, 64], size="1MiB..1GiB")
>>> podsim.figures(rows)["bandwidth"].savefig("bandwidth.pdf")
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["Error", "PodsimWarning", "command", "detail", "figures", "load", "run"]

if TYPE_CHECKING:
    from ._interface import Error, PodsimWarning, command, detail, figures, load, run
else:
    # The names are imported on first use, so that `python -m podsim` can start in a Python that lacks pandas.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'podsim' has no attribute {name!r}")
        return getattr(importlib.import_module("._interface", __name__), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
