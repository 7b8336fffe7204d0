"""The fabric with its links coloured by load, for each row that has detail: a torus by plane, and the rest by tier."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from .._comparison import Comparison
from .._evidence import caveats
from .._links import TORUS_AXES, describe_load, rows_with_links, sides_of
from .drawing.cables import add_colour_bar, explain_marks, load_colours, read_wiring
from .drawing.planes import draw_planes, explain_planes
from .drawing.style import new_figure
from .drawing.tiers import draw_tiers

NEEDS = "a results file with detail"


def draw(comparison: Comparison) -> Iterator[Figure]:
    for row, links in rows_with_links(comparison):
        wiring = read_wiring(links, str(row.iloc[0].get("faults", "")))
        colours = load_colours(wiring.cables)
        sides = sides_of(row.iloc[0])
        subject = describe_load(row, comparison)
        # An imported graph may keep the kinds of the torus that it was exported from, but it has no shape.
        in_torus = wiring.cables["kind"].isin(TORUS_AXES) & bool(sides)
        for is_torus, cables in ((True, wiring.cables[in_torus]), (False, wiring.cables[~in_torus])):
            if cables.empty:
                continue
            footnotes = explain_marks(wiring, cables)
            if is_torus:
                footnotes += explain_planes(wiring, sides)
            figure, axes = new_figure(f"Load by {'plane' if is_torus else 'tier'}", subject, footnotes + caveats(row))
            axes.set_axis_off()
            if is_torus:
                draw_planes(axes, wiring, cables, sides, colours)
            else:
                draw_tiers(axes, wiring, cables, colours)
            add_colour_bar(axes, colours)
            yield figure
