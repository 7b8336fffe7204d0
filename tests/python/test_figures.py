import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from pictures import footnote, legend

import podsim
from podsim import _figures
from podsim._comparison import Comparison
from podsim._pictures.drawing import charts, measures
from podsim._sources import Source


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


def test_many_series_are_split_and_then_limited(monkeypatch):
    figures = podsim.figures(podsim.run(system="ideal-switch", ranks=[2, 4], seed=range(5), size=[64, 128]))
    assert list(figures) == ["time", "time-2", "bandwidth", "bandwidth-2"]
    assert figures["bandwidth-2"].get_label() == "Bus bandwidth: ideal-switch, all-reduce, 4 ranks"
    monkeypatch.setattr(_figures, "MOST_OF_A_KIND", 1)
    with pytest.warns(podsim.PodsimWarning, match="only the first 1 (time|bandwidth) pictures"):
        assert len(podsim.figures(podsim.run(system="ideal-switch", seed=range(17), size=[64, 128]))) == 2


def test_scaling_has_a_line_for_each_system_though_shapes_change():
    rows = podsim.command("scale", system=["tpu-v4", "h100"], ranks="8..64", compute="10ms")
    figure = podsim.figures(rows)["scaling"]
    assert legend(figure) == ["tpu-v4 (data-sheet)", "h100 (measured, extrapolated)", "ideal"]
    assert list(figure.axes[0].lines[1].get_ydata()) == rows.scaling_efficiency[4:].tolist()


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
    assert list(podsim.figures("rows.h5")) == ["links", "fabric"]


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


def test_circuits_stand_beside_their_demand(root):
    fixture = root / "tests/fixtures/circuits-v1.json"
    ((name, figure),) = podsim.figures(fixture).items()
    demand, circuits = (axes.images[0].get_array().filled(0).tolist() for axes in figure.axes[:2])
    assert (name, figure.axes[0].get_title()) == ("circuits", "demand (GB)")
    assert demand == [[0, 3, 1], [3, 0, 1], [1, 0, 0]]
    assert circuits == [[0, 3, 1], [3, 0, 1], [1, 1, 0]]
    Path("bad.json").write_text(json.dumps(json.loads(fixture.read_text()) | {"blocks": 2}))
    with pytest.raises(podsim.Error, match="do not fit its blocks"):
        podsim.figures("bad.json")


def test_measured_against_simulated(root):
    rows = podsim.command("calibrate", root / "configs/measurements/made-up.csv")
    figure = podsim.figures(rows)["accuracy"]
    assert legend(figure) == ["ring-4", "ring-16", "equal"]
    points = np.concatenate([line.get_xydata() for line in figure.axes[0].lines[:2]])
    assert points.tolist() == rows[["measured_s", "time_s"]].values.tolist()


def test_a_training_step_is_split_into_what_takes_its_time():
    rows = podsim.command("train", model="llama-3.1-8b", system="h100", ranks=[16, 32], tp=8, pp=2, global_batch=16)
    drawn = podsim.figures(rows)
    assert list(drawn) == ["throughput", "scaling", "step"]
    assert len(drawn["scaling"].axes[0].lines) == 2  # one series, and the line at 100%
    assert legend(drawn["step"]) == ["compute", "exposed tensor", "exposed pipeline", "exposed data", "bubble"]
    bubbles = drawn["step"].axes[0].containers[-1]
    assert [bar.get_x() + bar.get_width() for bar in bubbles] == pytest.approx(rows.step_s.tolist())
    assert "tp 8, pp 2" in drawn["step"].get_label()
    labels = [label.get_text() for label in drawn["step"].axes[0].get_yticklabels()]
    assert ["dp 2" in label for label in labels] == [False, True]  # 32 ranks / (8 x 2)


def test_time_is_on_log_axes():
    rows = podsim.run(system="ideal-switch", size=["1GiB", "1KiB"])
    axes = podsim.figures(rows)["time"].axes[0]
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert axes.lines[0].get_xydata().tolist() == rows[["size_bytes", "time_s"]].values.tolist()[::-1]
    assert axes.yaxis.get_major_formatter()(1e-5) == "10 us"


def test_only_measured_points_are_filled():
    rows = podsim.run(system="ideal-switch", size=[64, 128, 256])
    figure = podsim.figures(rows.assign(evidence=["measured", "measured", "extrapolated"]))["time"]
    assert legend(figure) == ["simulated (measured, extrapolated)"]
    (hollow,) = [line for line in figure.axes[0].lines if line.get_markerfacecolor() == "white"]
    assert list(hollow.get_xdata()) == [256]
    assert "Evidence: textbook (" in footnote(podsim.figures(rows)["time"])


def test_a_dispatch_is_drawn_against_tokens_though_its_bytes_differ():
    flags = {"collective": "dispatch", "experts": 8, "top_k": 2, "hidden": 1024, "algorithm": "direct"}
    rows = podsim.run(system="ideal-switch", rank_tokens=[16, 64], precision=["bf16", "fp8"], **flags)
    figure = podsim.figures(rows)["time"]
    assert legend(figure) == ["bf16", "fp8"]
    assert [list(line.get_xdata()) for line in figure.axes[0].lines] == [[16, 64]] * 2


def test_tokens_and_cost_against_ranks_say_what_cannot_run_or_has_no_price():
    rows = podsim.command("train", model="llama-3.1-8b", system="h100", ranks=[8, 16], tp=8, tokens="1e12")
    unpriced = rows.assign(system="other", cost_usd=np.nan, fits=[False, True])
    drawn = podsim.figures([rows, unpriced])
    for name, column in (("throughput", "tokens_per_second"), ("cost", "cost_usd")):
        assert drawn[name].axes[0].lines[0].get_xydata().tolist() == rows[["ranks", column]].values.tolist()
    assert legend(drawn["throughput"]) == ["h100", "other", "does not fit in memory"]
    assert list(drawn["throughput"].axes[0].lines[-1].get_xdata()) == [8]
    assert legend(drawn["cost"]) == ["h100", "other (no price)"]


def test_many_slices_differ_in_colour_and_label():
    names = [f"a-long-name-{index}-team" for index in range(22)]
    subprocess.run(
        [os.environ["PODSIM"], "ocs", "plan", "--system=tpu-v4", "-o", "pod.json"]
        + [f"--slice={name}=4x4x4" for name in names],
        check=True,
    )
    figure = podsim.figures("pod.json")["pod"]
    assert legend(figure)[:22] == [f"#{index + 1} {name}: 4x4x4" for index, name in enumerate(names)]
    assert {f"#{index + 1}" for index in range(22)} <= {text.get_text() for text in figure.axes[0].texts}
    assert len({tuple(colour) for colour in figure.axes[0].collections[0].get_facecolors()}) == 23  # one for the free

    lines = podsim.figures(podsim.run(pod="pod.json", slice=names[:12], size=[64, 128]))["time"]
    assert legend(lines) == [f"slice {name}" for name in names[:12]]
    assert len({line.get_color() for line in lines.axes[0].lines}) == 12
    assert "A dotted line coincides with another." in footnote(lines)


def test_of_a_layout_search_the_line_has_the_fastest():
    rows = podsim.command("train", model="llama-3.1-8b", system="h100", ranks=[8, 16], tp=[4, 8], global_batch=16)
    (line,) = podsim.figures(rows.assign(layout="auto"))["throughput"].axes[0].lines
    assert list(line.get_ydata()) == rows.groupby("ranks").tokens_per_second.max().tolist()


def test_a_scatter_of_two_results_labels_each_row():
    rows = podsim.run(
        system="ideal-clos", ranks=64, collective="all-to-all", set={"scale_out.oversubscription": [1, 4]}
    )
    chart = charts.Chart("Rate", measures.Measure("algbw_GBps", "rate"))
    (figure,) = charts.scatter(chart, Comparison([Source(rows)]).rows, measures.TIME)
    assert legend(figure) == ["scale_out.oversubscription 1", "scale_out.oversubscription 4"]
    assert [line.get_xydata()[0].tolist() for line in figure.axes[0].lines] == rows[
        ["time_s", "algbw_GBps"]
    ].values.tolist()
