import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import podsim


def legend(figure):
    return [text.get_text() for text in figure.axes[-1].get_legend().get_texts()]


def bars(figure):
    """By the first line of its label, the length of each bar in front."""
    axes = figure.axes[0]
    names = [label.get_text().split("\n")[0] for label in axes.get_yticklabels()]
    return dict(zip(names, (bar.get_width() for bar in axes.containers[-1]), strict=True))


def forget_kinds(path):
    with h5py.File(path, "r+") as file:
        file["detail/0/links"].pop("kind", None)


def test_bandwidth_lies_under_its_bound():
    rows = podsim.run(system="ideal-switch", size=["1GiB", "1MiB"], algorithm="ring")
    simulated, bound = podsim.figures(rows)["bandwidth"].axes[0].lines
    assert list(simulated.get_xdata()) == [2**20, 2**30]
    assert list(simulated.get_ydata()) == rows.busbw_GBps.tolist()[::-1]
    assert list(bound.get_ydata()) == pytest.approx([50, 50])  # a chip's one link


def test_one_size_gives_bars():
    rows = podsim.run(system="ideal-switch", ranks=[2, 4])
    assert bars(podsim.figures(rows)["bandwidth"]) == {"2 ranks": rows.busbw_GBps[0], "4 ranks": rows.busbw_GBps[1]}


def test_jobs_of_different_sizes_are_no_sweep_of_size():
    rows = podsim.run(system="ideal-switch", size=["1MiB", "1GiB"]).drop(columns="job", errors="ignore")
    rows.insert(1, "job", ["a", "b"])
    assert list(bars(podsim.figures(rows)["bandwidth"])) == ["job a, 1 MiB", "job b, 1 GiB"]


def test_a_series_follows_what_was_swept_and_not_what_was_chosen():
    rows = podsim.run(system="h100", ranks=64, size="1KiB..1GiB", set={"scale_out.latency": ["1us", "2us"]})
    assert rows.algorithm.nunique() > 1
    assert legend(podsim.figures(rows)["bandwidth"]) == ["scale_out.latency 1us", "scale_out.latency 2us", "bound"]
    rows = podsim.run(system="h100", size="1KiB..1GiB", algorithm=["ring", "tree"])
    assert legend(podsim.figures(rows)["bandwidth"]) == ["ring", "tree", "bound"]


def test_many_series_are_split_and_then_limited():
    figures = podsim.figures(podsim.run(system="ideal-switch", ranks=[2, 4], seed=range(5), size=[64, 128]))
    assert list(figures) == ["bandwidth", "bandwidth-2"]
    assert figures["bandwidth-2"].get_label() == "Bus bandwidth: ideal-switch, all-reduce, 4 ranks"
    with pytest.warns(podsim.PodsimWarning, match="only the first 12 bandwidth pictures"):
        assert len(podsim.figures(podsim.run(system="ideal-switch", seed=range(100), size=[64, 128]))) == 12


def test_scaling_has_a_line_for_each_system_though_shapes_change():
    rows = podsim.command("scale", system=["tpu-v4", "h100"], ranks="8..64", compute="10ms")
    figure = podsim.figures(rows)["scaling"]
    assert legend(figure) == ["tpu-v4", "h100"]
    assert list(figure.axes[0].lines[-1].get_ydata()) == rows.scaling_efficiency[4:].tolist()


@pytest.mark.parametrize(("twist", "short_axes"), [(False, 0.5), (True, 1)])
def test_links_by_torus_axis(twist, short_axes):
    """An all-to-all loads an axis in proportion to its length, and a twist evens that out."""
    podsim.run(system="ideal-torus", shape="4x4x8", twist=twist, collective="all-to-all", output="rows.h5")
    forget_kinds("rows.h5")
    figure = podsim.figures("rows.h5")["links"]
    assert bars(figure) == pytest.approx({"torus-x": short_axes, "torus-y": short_axes, "torus-z": 1}, abs=0.01)
    assert all(label.get_text().endswith("\n256 links") for label in figure.axes[0].get_yticklabels())


def test_links_by_tier_prefer_the_stored_kind():
    podsim.run(system="h100", ranks=512, output="rows.h5")
    forget_kinds("rows.h5")
    assert list(bars(podsim.figures("rows.h5")["links"])) == ["scale-up", "nic", "leaf-spine"]
    with h5py.File("rows.h5", "r+") as file:
        links = file["detail/0/links"]
        links["kind"] = np.where(np.arange(len(links["bytes"])) == 0, b"nic", b"twin")
    assert list(bars(podsim.figures("rows.h5")["links"])) == ["twin", "nic"]


def test_rows_without_bus_bandwidth_draw_only_their_links():
    podsim.run(system="ideal-switch", output="rows.h5")
    with h5py.File("rows.h5", "r+") as file:
        file["runs/collective"][0] = file["runs/algorithm"][0] = ""
        file["runs/busbw_GBps"][0] = np.nan
    assert list(podsim.figures("rows.h5")) == ["links"]


def test_a_pod_shows_every_cube(root):
    figure = podsim.figures(root / "tests/fixtures/pod-v1.json")["pod"]
    assert figure.get_label() == "Cubes and slices: tpu-v4, 64 cubes, with ocs:7 down"
    assert legend(figure) == ["a: 4x4x8, twisted", "free (61)", "down (1)"]
    colours = [tuple(colour) for colour in figure.axes[0].collections[0].get_facecolors()]
    assert [colours.count(colour) for colour in colours[:4]] == [1, 2, 2, 61]


def test_podsim_itself_checks_a_pod_file(root):
    pod = json.loads((root / "tests/fixtures/pod-v1.json").read_text())
    Path("pod.json").write_text(json.dumps(pod | {"format_version": 2}))
    with pytest.raises(podsim.Error, match="upgrade podsim"):
        podsim.figures("pod.json")


def test_measured_against_simulated(root):
    rows = podsim.command("calibrate", root / "configs/measurements/made-up.csv")
    figure = podsim.figures(rows)["accuracy"]
    assert legend(figure) == ["ring-4", "ring-16", "equal"]
    points = np.concatenate([line.get_xydata() for line in figure.axes[0].lines[:2]])
    assert points.tolist() == rows[["measured_s", "time_s"]].values.tolist()


def test_a_training_step_is_split_into_what_takes_its_time():
    rows = podsim.command("train", model="llama-3.1-8b", system="h100", ranks=[16, 32], tp=8, pp=2, global_batch=16)
    drawn = podsim.figures(rows)
    assert list(drawn) == ["scaling", "step"]
    assert len(drawn["scaling"].axes[0].lines) == 2  # one series, and the line at 100%
    assert legend(drawn["step"]) == ["compute", "exposed tensor", "exposed pipeline", "exposed data", "bubble"]
    bubbles = drawn["step"].axes[0].containers[-1]
    assert [bar.get_x() + bar.get_width() for bar in bubbles] == pytest.approx(rows.step_s.tolist())
    assert "tp 8, pp 2" in drawn["step"].get_label()
    labels = [label.get_text() for label in drawn["step"].axes[0].get_yticklabels()]
    assert ["dp 2" in label for label in labels] == [False, True]  # 32 ranks / (8 x 2)
