"""One module for each kind of picture. Its `draw` yields the figures that apply to a source, which may be none."""

from . import accuracy, bandwidth, links, pod, scaling, step

PICTURES = {
    "scaling": scaling.draw,  # where it applies, it is what the study was for
    "step": step.draw,
    "bandwidth": bandwidth.draw,
    "links": links.draw,
    "pod": pod.draw,
    "accuracy": accuracy.draw,
}
