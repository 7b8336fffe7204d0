"""Reads what the picture needs from a file that `podsim ocs engineer` wrote. The executable checks its ports."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_VERSION = 1
_MOST_BLOCKS = 128


@dataclass(frozen=True)
class Circuits:
    counts: NDArray[np.float64]  # by pair of blocks
    demand: NDArray[np.float64] | None  # bytes, by sender and then receiver
    ports_per_block: int

    def summary(self) -> pd.DataFrame:
        row = {"blocks": len(self.counts), "ports_per_block": self.ports_per_block}
        return pd.DataFrame([row | {"circuits": int(self.counts.sum()) // 2}])


def read_circuits(document: dict[str, Any]) -> Circuits:
    """Raises ValueError if the document is not such a file."""
    if (version := document.get("format_version")) != _VERSION:
        raise ValueError(f"format_version is {version!r}, but this podsim reads {_VERSION}")
    blocks, ports = document.get("blocks"), document.get("ports_per_block")
    if not isinstance(blocks, int) or not isinstance(ports, int) or not 2 <= blocks <= _MOST_BLOCKS:
        raise ValueError(f"it needs ports_per_block, and blocks from 2 to {_MOST_BLOCKS}")
    counts = np.zeros((blocks, blocks))
    try:
        for _, one, _, other, _ in document["circuits"]:
            counts[range(blocks).index(one), range(blocks).index(other)] += 1
        demand = np.array(document["demand_bytes"], float).reshape(counts.shape) if "demand_bytes" in document else None
    except (TypeError, ValueError):
        raise ValueError("its circuits or its demand do not fit its blocks") from None
    return Circuits(counts + counts.T, demand, ports)
