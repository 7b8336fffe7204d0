"""What the package raises and warns with."""

import pandas as pd


class Error(Exception):
    """Bad input, or work that could not finish, with podsim's own message.

    `rows` holds the rows that podsim printed before it failed, as when only the output file could not be written.
    """

    __module__ = "podsim"

    def __init__(self, message: str, rows: pd.DataFrame | None = None) -> None:
        super().__init__(message)
        self.rows = rows


class PodsimWarning(UserWarning):
    """A warning of the executable, or a note that some rows failed or were left out."""

    __module__ = "podsim"
