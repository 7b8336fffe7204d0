"""Run podsim, and read and draw its results. The executable does all the simulating.

>>> rows = podsim.run(system="h100", ranks=[8, 64], size="1MiB..1GiB")
>>> podsim.figures(rows)["bandwidth"].savefig("bandwidth.pdf")
"""

from ._commands import command, run
from ._errors import Error, PodsimWarning
from ._figures import figures
from ._results_file import detail, load

__all__ = ["Error", "PodsimWarning", "command", "detail", "figures", "load", "run"]
