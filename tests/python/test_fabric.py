import numpy as np
import pytest
from matplotlib.collections import LineCollection, QuadMesh
from pictures import footnote

import podsim


def fabric(**flags):
    podsim.run(**{"collective": "all-to-all", "output": "rows.h5"} | flags)
    return podsim.figures("rows.h5")["fabric"]


def marks(figure, name):
    return [point for line in figure.axes[0].lines if line.get_label() == name for point in line.get_xydata().tolist()]


def rows_of_nodes(figure):
    texts = [text for text in figure.axes[0].texts if "×" in text.get_text()]
    return [text.get_text() for text in sorted(texts, key=lambda text: -text.get_position()[1])]


def test_a_slow_link_is_the_hot_spot_of_its_tier():
    figure = fabric(system="h100", ranks=16, algorithm="direct", fault="link:chip3-leaf3:25%")
    assert rows_of_nodes(figure)[1:] == ["leaf × 8", "chip × 16", "switch × 8"]
    nics = figure.axes[0].collections[1].get_array()
    assert list(nics / nics.max()) == pytest.approx([0.25] * 15 + [1])  # equal bytes, at a quarter of the rate
    assert "Ringed hot spots: chip3-leaf3 at" in footnote(figure)
    assert marks(figure, "hot") == [[(3.5 / 16 + 3.5 / 8) / 2, -1.5]]


def test_one_of_several_parallel_links_is_named_as_a_fault_names_it():
    figure = fabric(system="roce", ranks=128, set={"scale_out.balancing": "ecmp"}, fault="link:leaf0-spine1.3:10%")
    assert "Ringed hot spots: leaf0-spine1.3 at" in footnote(figure)
    assert footnote(figure).count("(it has a fault)") == 1


def test_a_dead_link_is_crossed_since_it_looks_idle():
    assert marks(fabric(system="ideal-torus", shape="4x4", fault="link:chip6-chip5:down"), "faulty") == [[1.5, 1]]


def test_an_even_load_has_no_hot_spot():
    assert marks(fabric(system="ideal-clos", ranks=64), "hot") == []


def test_a_large_tier_becomes_cells_which_keep_its_busiest_link():
    figure = fabric(system="h100", ranks=1024, collective="all-reduce", fault="link:chip3-switch1:10%")
    assert all(isinstance(band, QuadMesh) for band in figure.axes[0].collections)
    cells = figure.axes[0].collections[-1].get_array()
    assert cells.size == 256 * 4  # four chips in a column, and four switches for each
    assert cells.max() == podsim.detail("rows.h5").query("kind == 'scale-up'").utilization.max()
    assert "chip3-switch1 at" in footnote(figure)


@pytest.mark.parametrize(
    ("link", "place"),
    [("chip5-chip6", [1.5, 1]), ("chip4-chip7", [3.3, 1]), ("chip1-chip13", [1, 3.3]), ("chip2-chip50", None)],
)
def test_a_torus_link_is_drawn_in_its_plane(link, place):
    """In 4x4x4, chip x + 4y + 16z is at (x, y) of plane z. A link that wraps belongs to the last chip of its ring."""
    figure = fabric(system="ideal-torus", shape="4x4x4", fault=f"link:{link}:50%")
    axes = figure.axes[0]
    corners = {text.get_text(): np.add(text.get_position(), [0.2, 0.4]) for text in axes.texts}
    assert marks(figure, "hot") == [pytest.approx(place or corners["z = 3"] + [2, 0])]
    lines, dots = axes.collections
    assert (len(lines.get_segments()), len(dots.get_offsets())) == (128, 64)


def test_several_tori_are_drawn_as_one_with_their_network_apart():
    podsim.run(system="trn2", ranks=32, fault="link:chip21-chip22:10%", output="rows.h5")
    drawn = podsim.figures("rows.h5")
    assert marks(drawn["fabric"], "hot") == [[1.5, 1]]  # chip 5 of the second 4x4 torus
    assert "busiest of the 2 tori" in footnote(drawn["fabric"])
    assert rows_of_nodes(drawn["fabric-2"])[-1] == "chip × 32"


def test_a_graph_is_layered_by_hops_from_its_chips(root):
    figure = fabric(system=root / "configs/graphs/two-groups.txt")
    assert rows_of_nodes(figure) == ["switch × 2", "chip × 10"]
    assert [len(band.get_segments()) for band in figure.axes[0].findobj(LineCollection)] == [1, 10]
    assert "Ringed hot spots: switch0-switch1 at" in footnote(figure)
