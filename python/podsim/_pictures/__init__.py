"""One module for each kind of picture, in the order of the page. What they share is in `drawing/`."""

from collections.abc import Iterator
from typing import Protocol

from matplotlib.figure import Figure

from .._comparison import Comparison
from . import (
    accuracy,
    bandwidth,
    circuits,
    cost,
    fabric,
    links,
    network_cost,
    operation,
    pod,
    scaling,
    step,
    throughput,
    time,
)


class Picture(Protocol):
    NEEDS: str  # completes the sentence "NAME needs ...", for when it does not apply

    def draw(self, comparison: Comparison) -> Iterator[Figure]:
        """Yields the figures that apply, which may be none."""


PICTURES: dict[str, Picture] = {
    "network-cost": network_cost,
    "throughput": throughput,
    "cost": cost,
    "scaling": scaling,
    "step": step,
    "time": time,
    "bandwidth": bandwidth,
    "links": links,
    "fabric": fabric,
    "circuits": circuits,
    "pod": pod,
    "operation": operation,
    "accuracy": accuracy,
}
