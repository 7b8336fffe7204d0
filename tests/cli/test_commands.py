import csv
import io
import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

RING = "run --system ideal-switch --ranks 8 --algorithm ring --size 100MB"


def test_the_table_shows_time_bandwidth_bound_and_bottleneck(podsim):
    # 14 rounds of 251 us; the bound leaves out their latency.
    lines = podsim.text(RING).splitlines()
    assert lines[0] == "# ideal-switch, 8 ranks, all-reduce, flow engine"
    assert lines[1].split() == ["size", "algorithm", "time", "algbw", "busbw", "bound", "bottleneck"]
    assert re.split(r"  +", lines[3]) == ["100 MB", "ring", "3.514 ms", "28.46", "49.80", "3.500 ms", "scale-up"]


def test_json_and_csv_hold_the_same_values(podsim):
    (row,) = podsim.rows(RING)
    (line,) = csv.DictReader(io.StringIO(podsim.text(f"{RING} --format csv")))
    assert list(line) == list(row)
    assert float(line["time_s"]) == row["time_s"] == pytest.approx(3514e-6, rel=1e-12)
    assert (line["drops"], row["drops"]) == ("", None)


def test_scale_reports_efficiency(podsim):
    line = "scale --system ideal-switch --ranks 8,64 --algorithm ring --size 100MB"
    assert podsim.rows(line)[1]["scaling_efficiency"] == pytest.approx(3.514 / 4.0635)
    assert "96.1%" in podsim.text(f"{line} --compute 10ms")


def test_names_ignore_case_and_separators(podsim):
    (row,) = podsim.rows("run --system GB200_NVL72 --collective AllToAll --set Scale-Up.Bandwidth=25GB/s")
    assert (row["system"], row["collective"], row["ranks"]) == ("gb200-nvl72", "all-to-all", 72)


def test_aliases_name_their_presets(podsim):
    rows = podsim.rows("topology --system nvl72,Ironwood,trillium")
    assert [row["system"] for row in rows] == ["gb200-nvl72", "tpu-v7", "tpu-v6e"]


def test_the_twist_flag_sweeps(podsim):
    rows = podsim.rows("topology --system ideal-torus --shape 8x8x16 --twist=false,true")
    assert [(row["twist"], row["diameter"]) for row in rows] == [(False, 16), (True, 12)]


@pytest.mark.parametrize(
    "command",
    [
        "",
        "run",
        "scale",
        "topology",
        "systems",
        "show",
        "ocs",
        "ocs plan",
        "ocs search",
        "ocs schedule",
        "ocs goodput",
        "calibrate",
    ],
)
def test_the_examples_in_the_help_run(podsim, command):
    podsim.text(f"{RING} -o results.h5")
    Path("configs").symlink_to(podsim.root / "configs")
    examples = re.findall(r"^  podsim ([^>\n]*)", podsim.text(f"{command} --help"), re.MULTILINE)
    assert examples
    for example in examples:
        assert podsim.text(example)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("rnu", "did you mean 'run'"),
        ("run", "--system"),
        ("run --system h1000", "did you mean 'h100'"),
        ("run --system h100 --rank 8", "did you mean '--ranks'"),
        ("run --system h100 --size", "--size"),
        ("run --system h100 --size -1", "--size: '-1' is negative"),
        ("run --system h100 --size 1 --size 2", "twice"),
        ("run --system h100 --set scale_up.bandwidth=400G", "400Gb/s for bits or 400GB/s for bytes"),
        ("run --system h100 --set scale_up.latency", "KEY=VALUE"),
        ("run --system h100 --set ranks=8", "use the flag"),
        ("run --system h100 --threads 0", "least allowed is 1"),
        ("run --system h100 --format xml", "table, json or csv"),
        ("run --system h100 --detail --no-detail", "keep one"),
        ("run missing.toml", "missing.toml"),
        ("run .", "directory"),
        ("run --system ideal-torus --shape 4x4x4 --twist", "cannot be twisted"),
        ("topology --system h100 --export graph.png", ".graphml"),
        ("topology --system h100 --ranks 8,16 --export graph.dot", "one fabric"),
        ("show", "name the file"),
        ("", "a command is needed"),
        ("ocs plna", "did you mean 'plan'"),
        ("scale --system h100", "--ranks"),
        ("run --system h100 --ranks 8 16", "without spaces"),
        ("run --system h100 -o out.csv", "--format csv"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(podsim, line, words):
    assert words in podsim.refusal(line)
    assert not os.listdir()


def test_a_failed_row_gives_status_1_and_the_rest(podsim):
    done = podsim.call("run --system ideal-switch --set scale_up.bandwidth=1kB/s --size 1TB,1kB --format json")
    assert done.returncode == 1
    assert [row["time_s"] is None for row in json.loads(done.stdout)["results"]] == [True, False]
    assert "1 of 2 rows" in done.stderr


def test_exports_have_every_node_and_cable(podsim):
    fabric = "topology --system h100 --ranks 16"
    for name in ("f.graphml", "f.json", "f.dot"):
        (row,) = podsim.rows(f"{fabric} --export {name}")
    nodes = row["chips"] + row["switches"]
    graph = json.loads(Path("f.json").read_text())
    assert (len(graph["nodes"]), len(graph["links"])) == (nodes, row["links"])
    assert sum(link["bandwidth_GBps"] for link in graph["links"] if link["source"] == "chip3") == 18 * 25 + 50
    xml = ElementTree.parse("f.graphml")
    assert (len(xml.findall(".//{*}node")), len(xml.findall(".//{*}edge"))) == (nodes, row["links"])
    assert Path("f.dot").read_text().count(" -- ") == row["links"]
    assert "--force" in podsim.refusal(f"{fabric} --export f.dot")


def test_a_long_run_shows_progress_and_ctrl_c_leaves_the_old_file(podsim):
    Path("old.h5").write_text("precious")
    screen, terminal = pty.openpty()
    line = "run --system h100 --ranks 64 --size 32GiB --engine packet -o old.h5 --force"
    with subprocess.Popen([podsim.path, *line.split()], stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"left" not in shown:
                shown += os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()
    assert re.search(rb"\d+%, about .* left", shown)
    assert os.listdir() == ["old.h5"]
    assert Path("old.h5").read_text() == "precious"


def test_json_carries_the_warnings_and_the_failure_of_rows(podsim):
    assert set(json.loads(podsim.text("run --system ideal-switch --format json"))) == {"podsim_version", "results"}

    slow = "run --system ideal-switch --set scale_up.bandwidth=1kB/s --size 1kB,1TB --detail --format json"
    done = podsim.call(slow)
    document = json.loads(done.stdout)
    assert document["warnings"] == ["--detail has no effect without -o FILE.h5"]
    assert document["failure"].startswith("1 of 2 rows could not finish; row 1: ")
    assert done.stderr == f"podsim: warning: {document['warnings'][0]}\npodsim: {document['failure']}\n"


def test_help_gives_a_keys_choices_and_default(podsim):
    text = " ".join(podsim.text("run --help").split())
    assert "--engine NAME The engine: flow (default) or packet" in text
    assert "as in nccl-tests. Default: 1GiB" in text
