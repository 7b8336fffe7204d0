"""The package's public names."""

from ._commands import command, run
from ._errors import Error, PodsimWarning
from ._figures import figures
from ._results_file import detail, load

__all__ = ["Error", "PodsimWarning", "command", "detail", "figures", "load", "run"]
