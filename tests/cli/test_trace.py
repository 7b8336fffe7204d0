import itertools
import json
import os
import resource
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

RING = "run --system ideal-switch --ranks 8 --algorithm ring --size 100MB"


def read_trace(path="trace.json"):
    """The document, and its events by process and track. No two of a track may overlap."""
    document = json.loads(Path(path).read_text(encoding="utf-8"), parse_float=Decimal)
    events = document["traceEvents"]
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["ph"] == "M" and "name" in e["args"]}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] != "M" and event["cat"] != "note":
            tracks[names[event["pid"], 0], names[event["pid"], event["tid"]]].append(event)
    for track in tracks.values():
        assert all(one["ts"] + one.get("dur", 0) <= other["ts"] for one, other in itertools.pairwise(track))
    return document, tracks


def spans(track):
    return [(event["name"], event["ts"], event.get("dur")) for event in track]


def test_a_ring_is_one_stage(podsim):
    podsim.text(f"{RING} --trace trace.json")
    document, tracks = read_trace()
    # 14 rounds of 251 us.
    assert spans(tracks["ideal-switch", "chips 0-7"]) == [("all-reduce", 0, 3514)]
    assert spans(tracks["ideal-switch", "run"]) == [("all-reduce of 100 MB, ring", 0, 3514)]
    assert spans(tracks["ideal-switch", "finishes"]) == [("chips 0-7", 3514, None)]
    assert tracks["ideal-switch", "chips 0-7"][0]["args"] == {"bottleneck": "scale-up", "message_bytes": 12_500_000}
    assert (document["otherData"]["format_version"], document["otherData"]["left_out"]) == (1, 0)


@pytest.mark.parametrize(
    "line",
    [
        "run --system h100 --ranks 32 --size 4MiB --engine packet",
        "run --system h100 --ranks 32 --algorithm in-switch",
        "run --system tpu-v4 --ranks 512",
        "run --system roce --ranks 64 --collective all-to-all --skew 1 --trials 3",
    ],
)
def test_the_stages_end_when_the_run_does(podsim, line):
    time = podsim.time(f"{line} --trace trace.json")
    stages = [event for name, track in read_trace()[1].items() if "chip" in name[1] for event in track]
    assert float(max(event["ts"] + event["dur"] for event in stages)) == pytest.approx(time * 1e6, abs=1e-3)


def test_a_training_step_shows_its_idle_times(podsim):
    (row,) = podsim.rows("train --model llama-3.1-8b --system h100 --tp 4 --pp 2 --accumulation 4 --trace trace.json")
    events = [event for track in read_trace()[1].values() for event in track]
    names = ("bubble", "exposed tensor", "exposed pipeline")
    means_s = [float(sum(event.get("dur", 0) for event in events if event["name"] == name)) / 2e6 for name in names]
    assert min(means_s) > 0
    # A stage that waits for the other's collectives shows a bubble, which the columns book to those collectives.
    assert means_s[0] > row["bubble_s"]
    assert sum(means_s) == pytest.approx(row["bubble_s"] + row["exposed_s"], rel=1e-4)
    assert not any("extrapolated" in event["name"] for event in events)


def test_an_extrapolated_step_says_what_is_not_shown(podsim):
    line = "train --model llama-3.1-8b --system h100 --tp 8 --accumulation"
    step = podsim.time(f"{line} 100 --trace trace.json")
    # The first micro-batch, the last and two between them are simulated.
    ((name, start, length),) = spans(read_trace()[1]["h100", "run (2)"])
    assert name == "96 of 100 micro-batches are extrapolated, and not shown"
    assert [float(start), float(start + length)] == pytest.approx([1e6 * podsim.time(f"{line} 4"), 1e6 * step])
    assert "extrapolated 96 of 100 micro-batches" in " ".join(podsim.text(f"{line} 100 --explain").split())
    _heading, below = podsim.text(f"{line} 4 --explain").split("\n", 1)  # the heading gives the row's evidence
    assert "extrapolated" not in below


def test_faults_show_from_when_they_begin(podsim):
    time = podsim.time(f"{RING} --fault link:chip0-switch0:50%@1ms --fault rank:2:late=5us --trace trace.json")
    late, slow = spans(read_trace()[1]["ideal-switch", "faults"])
    assert (late[0].startswith("rank:2"), *late[1:]) == (True, 0, 5)
    assert (slow[0].startswith("link:chip0-switch0"), slow[1]) == (True, 1000)
    assert float(slow[1] + slow[2]) == pytest.approx(time * 1e6, abs=1e-3)


def test_each_job_is_a_process_under_its_own_name(podsim):
    name = '<b>"é\\"}]'
    job = "[[job]]\nname = '{}'\nranks = 4\nstart = '{}'\n"
    Path("jobs.toml").write_text(
        f"system = 'ideal-switch'\nname = '{name}'\n" + job.format("a", "0s") + job.format(f"{name}2", "1ms"), "utf-8"
    )
    podsim.text("run jobs.toml --algorithm ring --size 100MB --trace trace.json")
    tracks = read_trace()[1]
    assert spans(tracks[f"{name}2", "chips 4-7"]) == [("delay", 0, 1000), ("all-reduce", 1000, 6 * 501)]
    assert {("a", "chips 0-3"), (name, "jobs"), (name, "jobs (2)")} < set(tracks)


@pytest.mark.slow
def test_a_trace_is_bounded_and_says_what_it_leaves_out(podsim):
    lines = "".join(f"0,1,{5000 if line == 100_500 else 1000},{line}e-5\n" for line in range(101_000))
    Path("traffic.csv").write_text(f"src,dst,bytes,start_s\n{lines}")
    done = podsim.call("replay traffic.csv --system ideal-switch --trace trace.json")
    document, tracks = read_trace()
    left_out = document["otherData"]["left_out"]
    assert sum(map(len, tracks.values())) == 100_000
    assert len(tracks["ideal-switch", "chip 0"]) + left_out == 101_000
    assert tracks["ideal-switch", "chip 0"][-1]["args"]["message_bytes"] == 5000
    assert f"{left_out:,} events are left out" in done.stderr
    assert f"{left_out:,} events are left out" in document["traceEvents"][-1]["name"]
    assert os.path.getsize("trace.json") < 32e6


def test_the_path_is_checked_first_and_replaced_only_by_a_whole_trace(podsim):
    slow = "run --system h100 --ranks 64 --size 32GiB --engine packet"  # it would take many minutes
    Path("old.json").write_text("precious")
    assert "cannot write" in podsim.refusal(f"{slow} --trace missing/trace.json -o out.h5")
    assert "--force" in podsim.refusal(f"{slow} --trace old.json")
    assert "FILE.json" in podsim.refusal(f"{slow} --trace out.h5 -o out.h5")
    assert "one run" in podsim.refusal(f"{slow} --seed 1,2 --trace new.json")
    line = f"{RING} --trace old.json --force"
    # Under 1,024 bytes, clang's OpenMP leaves an empty file that crashes a later process with the same id.
    full = podsim.call(line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)))
    assert (full.returncode, "cannot write 'old.json'" in full.stderr) == (1, True)
    assert (os.listdir(), Path("old.json").read_text()) == (["old.json"], "precious")
    podsim.text(line)
    assert read_trace("old.json")[1]
