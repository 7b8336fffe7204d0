from pathlib import Path

import pytest
from pictures import legend

import podsim


def saved(name, command="run", **flags):
    podsim.command(command, **{"system": "ideal-switch", "ranks": 8, "size": [64, 128], "output": name} | flags)
    return name


def test_files_merge_into_one_picture_of_each_kind():
    drawn = podsim.figures([saved("a.h5"), saved("b.h5", system="ideal-clos")])
    assert list(drawn) == ["time", "bandwidth"]
    assert legend(drawn["time"]) == ["ideal-switch", "ideal-clos"]


def test_a_line_runs_on_through_files_that_differ_only_in_size():
    (line,) = podsim.figures([saved("a.h5"), saved("b.h5", size=[256, 512])])["time"].axes[0].lines
    assert list(line.get_xdata()) == [64, 128, 256, 512]


@pytest.mark.parametrize(
    ("flags", "labels"),
    [
        ({"system": "ideal-clos", "engine": "packet"}, ["ideal-switch", "ideal-clos, packet engine"]),
        ({}, ["a.h5", "b.h5"]),
        ({"size": [256, 512], "fault": "rank:0:late=1ms"}, ["no faults", "rank:0:late=1ms"]),
        ({"size": [256, 512], "set": {"scale_up.latency": "9us"}}, ["ideal-switch (a.h5)", "ideal-switch (b.h5)"]),
    ],
)
def test_a_legend_says_how_files_differ(flags, labels):
    assert legend(podsim.figures([saved("a.h5"), saved("b.h5", **flags)])["time"]) == labels


def test_files_of_one_name_are_told_apart_by_their_folders():
    Path("old").mkdir()
    assert legend(podsim.figures([saved("a.h5"), saved("old/a.h5")])["time"]) == ["a.h5", "old/a.h5"]


def test_efficiencies_with_different_baselines_are_not_joined():
    files = [saved(f"{ranks}.h5", "scale", size=64, compute="1us", ranks=[ranks, 2 * ranks]) for ranks in (2, 8)]
    assert legend(podsim.figures(files)["scaling"]) == ["2.h5", "8.h5", "ideal"]


def test_the_links_of_several_files_stand_side_by_side():
    drawn = podsim.figures([saved("a.h5", size=64), saved("b.h5", size=64, system="ideal-clos")])
    assert list(drawn) == ["time", "bandwidth", "links", "fabric", "fabric-2"]
    assert legend(drawn["links"])[:2] == ["ideal-switch", "ideal-clos"]


def test_training_and_collectives_keep_to_their_own_pictures():
    podsim.command("train", model="llama-3.1-8b", system="h100", ranks=[8, 16], tp=8, output="train.h5")
    drawn = podsim.figures([saved("a.h5", "scale", system="h100", ranks=8, compute="1ms"), "train.h5"])
    assert drawn["time"].get_label() == "Time: h100, all-reduce, 8 ranks"
    assert legend(drawn["throughput"]) == ["simulated"]
