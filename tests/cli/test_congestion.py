"""Traffic tables, matrices, jobs, trials, faults and explanations, as users reach them."""

from pathlib import Path

import h5py
import pytest

CLEAN = "src,dst,bytes,start_s\n0,1,1500000,0\n0,2,1048576,0.0025\n3,2,3000000,0\n"
# At 50 GB/s, with two links of 0.5 us.
FINISHES = [31e-6, 0.0025 + 1048576 / 50e9 + 1e-6, 61e-6]


def finishes(podsim, line):
    podsim.text(f"{line} -o out.h5 --force")
    with h5py.File("out.h5") as file:
        return list(file["detail/0/transfers/finish_s"])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        b"# a, b\nid,src,dst,bytes,start_ms\n#1,0.000,1.000,1500000.000,0.000\n#2,0,2,1M,2.500\n#3,3.000,2,3e6,0\n",
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        b"Traffic of step 3;;;\n\nSRC;DST;Bytes;Start (s)\n0;1;1.500.000;0\n;;;\n0;2;1 MiB;0,0025\n3;2;3 MB;\n",
        b'"bytes","start_ms","note","Destination","Source"\n"1,500,000",,"a, b",1,0\n1M,2.5,,2,0\n3e6,0,,2,3',
        "sep=;\nsrc;dst;size;start\n0;1;1,5 MB;0\n0;2;1024 KiB;2500 µs\n3;2;3 000 000;0 s\n".encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(podsim, content):
    Path("t.csv").write_bytes(content)
    assert finishes(podsim, "replay t.csv --system ideal-switch") == pytest.approx(FINISHES, rel=1e-9)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("src,dst,bytes\n0,1,5\n\n0,4,5\n", "t.csv:4: rank 4 is out of range; 4 ranks are numbered from 0 to 3"),
        ("src,dst,bytes\n0,1,lots\n", "t.csv:2: bytes: 'lots'"),
        ("src,dst,bytes\n-1,1,5\n", "t.csv:2: src: '-1'"),
        ("src,dst,bytes\n0,,5\n", "t.csv:2: dst is empty"),
        ("src,dst,bytes\n0,1,1,500\n", "t.csv:2: has 4 cells for 3 columns"),
        ("src;dst;bytes;start_s\n0;1;5;1,500\n", "t.csv:2: start: '1,500' is ambiguous"),
        ("src;dst;bytes\n0;1;1,500 MB\n", "'1,500 MB' is ambiguous"),
        ("src,dst,bytes,time\n0,1,5,3\n", "name it start_s"),
        ("src,dst,size_MB\n0,1,5\n", "the column bytes"),
        ("src,source,dst,bytes\n0,0,1,5\n", "say the same"),
        ("src,dst,bytes\n#N/A,1,5\n", "t.csv:2: src"),
        ("src,dst,bytes\n0,1,512.000\n", "is ambiguous"),
        ("src;dst;bytes\n0;1;1.500 MB\n", "is ambiguous"),
        ("src,dst,size,unit\n0,1,5,MB\n", "put each unit in its number"),
        ("0,1,5\n", "has no header"),
        ("src,dst,bytes\n", "no transfers"),
    ],
)
def test_a_bad_table_names_its_line(podsim, text, complaint):
    Path("t.csv").write_text(text)
    assert complaint in podsim.refusal("replay t.csv --system ideal-switch --ranks 4")


def test_a_table_gets_the_smallest_fabric_that_holds_it(podsim):
    Path("t.csv").write_text("src,dst,bytes\n0,70,1MB\n5,5,1MB\n")
    assert [row["ranks"] for row in podsim.rows("replay t.csv --system roce,tpu-v4")] == [71, 128]


@pytest.mark.parametrize(
    "text",
    [
        "0,1e6,2e6\n3e6,0,4.5e6\n5e6,6e6,0\n",
        "Tokens\n;0;1;2\n0;;1 MB;2 MB\n1;3 MB;;4,5 MB\n2;5 MB;6 MB;\n",
        "from,a,b,c\r\na,0,1e6,2e6\r\nb,3e6,0,4.5e6\r\nc,5e6,6e6,0\r\n",
        "0,1,2\n0,1e6,2e6\n3e6,0,4.5e6\n5e6,6e6,0\n",
        '0,"1,000,000",2e6\n3e6,0,4.5e6\n5e6,6e6,0\n',
        "0 1e6  2e6\n3e6 0 4.5e6\n5e6 6e6 0\n",
    ],
)
def test_a_matrix_reads_the_same_with_or_without_labels(podsim, text):
    Path("m.csv").write_text(text)
    time = podsim.time("run --system ideal-switch --collective all-to-all --matrix m.csv")
    assert time == pytest.approx(11e6 / 50e9 + 1e-6)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("0;1.500\n1.500;0\n", "is ambiguous"),
        (",a,b,Total\na,0,5,5\nb,5,0,5\nTotal,5,5,10\n", "leave out the totals"),
        ("src,dst,bytes\n0,1,5\n1,2,5\n2,0,5\n", "podsim replay"),
        ("from,0\na,5\n", "has no traffic"),
    ],
)
def test_a_matrix_that_could_be_misread_is_refused(podsim, text, complaint):
    Path("m.csv").write_text(text)
    assert complaint in podsim.refusal("run --system ideal-switch --collective all-to-all --matrix m.csv")


def test_uneven_traffic_says_what_it_needs(podsim):
    Path("m.csv").write_text("0,1\n2,0\n")
    Path("ragged.csv").write_text("0,5,2\n2,0\n7,1,0\n")
    line = "run --system h100 --collective all-to-all"
    assert "m.csv is 2 x 2, but a group has 8 ranks" in podsim.refusal(f"{line} --matrix m.csv --ranks 8")
    assert "ragged.csv:2: has 2 values" in podsim.refusal(f"{line} --matrix ragged.csv")
    assert "only 'direct'" in podsim.refusal(f"{line} --ranks 16 --skew 1 --algorithm pxn")
    assert "needs --collective all-to-all" in podsim.refusal("run --system h100 --skew 1")


JOBS = """
system = "ideal-switch"
collective = "send-recv"
size = "100MB"
[[job]]
name = "first"
ranks = 2
[[job]]
ranks = 2
first_rank = 0
rank_stride = 2
start = "1ms"
[[job]]
name = "apart"
ranks = 2
repeats = 3
"""


@pytest.mark.parametrize("engine", ["flow", "packet"])
def test_jobs_report_their_slowdown(podsim, engine):
    # Each takes 2 ms alone. The first two share chip0's link from 1 ms to 3 ms, at half rate each.
    Path("jobs.toml").write_text(JOBS)
    rows = podsim.rows(f"run jobs.toml --engine {engine}")
    assert [(row["job"], row["ranks"]) for row in rows] == [("first", 5), ("job1", 5), ("apart", 5)]
    assert [row["alone_s"] for row in rows] == pytest.approx([2e-3, 2e-3, 6e-3], rel=0.01)
    assert [row["bound_s"] for row in rows] == pytest.approx([2e-3, 2e-3, 6e-3])
    assert [row["slowdown"] for row in rows] == pytest.approx([1.5, 1.5, 1], rel=0.01)


def test_a_job_must_fit(podsim):
    Path("jobs.toml").write_text(JOBS)
    assert "jobs.toml:13: the job needs ranks up to 4" in podsim.refusal("run jobs.toml --ranks 4")


def test_trials_are_the_runs_of_consecutive_seeds(podsim):
    line = "run --system roce --ranks 128 --placement random --algorithm ring --set scale_out.queue_pairs=16"
    seeds = ",".join(str(seed) for seed in range(7, 207))
    times = sorted(row["time_s"] for row in podsim.rows(f"{line} --seed {seeds}"))
    assert times[99] < times[199]
    for threads in (1, 3):
        (row,) = podsim.rows(f"{line} --seed 7 --trials 200 --threads {threads}")
        assert (row["time_s"], row["time_p99_s"], row["time_worst_s"]) == (times[99], times[197], times[199])


def test_explain_names_the_phases_and_the_slow_link(podsim):
    line = "run --system h100 --ranks 16 --algorithm hierarchical --fault link:chip3-leaf3:10% --explain"
    phases, links = (part.splitlines() for part in podsim.text(line).split("\n\n")[1:])
    assert [phase.split()[0] for phase in phases[1:]] == ["launch", "reduce-scatter", "all-reduce", "all-gather"]
    assert phases[3].split()[-1] == "nic"
    assert links[2].startswith("chip3-leaf3 ")
    assert podsim.rows(line)[0]["faults"] == "link:chip3-leaf3:10%"


def test_counters_are_stored_for_each_link(podsim):
    line = f"replay {podsim.root}/configs/traffic/incast.csv --system roce --engine packet -o out.h5"
    changes = "--set scale_out.congestion_control=dcqcn --set scale_out.pause_at=1MB --set scale_out.loss_rate=1e-4"
    (row,) = podsim.rows(f"{line} {changes}")
    with h5py.File("out.h5") as file:
        links = file["detail/0/links"]
        for counter in ("drops", "pauses", "ecn_marks"):
            assert links[counter][:].sum() == row[counter] > 0
        deepest = links["max_queue_bytes"][:].argmax()
        assert links["target"].asstr()[deepest] == "chip0"
        assert links["max_queue_bytes"][deepest] == row["max_queue_bytes"]


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ("--engine packet --set scale_out.headroom=100kB", "a port needs 166420 B"),  # 2 x 4178 + 64 + 3.16 us
        ("--set scale_out.congestion_control=dcqcn", "only --engine packet models it"),
        ("--fault switch:spine0:down@1s", "the run ends before it"),
        ("--fault link:leaf0-spine0:down", "covers all 16 links"),
    ],
)
def test_what_may_not_be_meant_gets_a_warning(podsim, flags, warning):
    done = podsim.call(f"run --system roce --ranks 96 --size 1MiB {flags}")
    assert done.returncode == 0
    assert warning in done.stderr


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--fault switch:spine9:down", "there is no spine9; at this size the fabric has chip0 to chip95"),
        ("--fault switch:chip0:down", "chip0 is not a switch"),
        ("--fault link:chip0-leaf0:150%", "not between 0.01% and 100%"),
        ("--fault link:chip0-leaf0:0.5", "as a percentage"),
        ("--fault link:chip0-leaf0:down@2", "unit"),
        ("--fault rank:96:late=1ms", "there is no rank 96"),
        ("--fault chip0", "is not a fault"),
        ("--engine packet --size 1MiB --set scale_out.switch_buffer=1MB", "leaf0 needs more than"),
        ("--set scale_out.pause_at=1kB --set scale_out.resume_at=2kB", "must not be above"),
    ],
)
def test_bad_faults_and_buffers_are_refused(podsim, flags, complaint):
    assert complaint in podsim.refusal(f"run --system roce --ranks 96 {flags}")


def test_a_fault_adds_to_a_pods_missing_links(podsim):
    podsim.text("ocs plan --system tpu-v4 --slice a=4x4x8 --down ocs:0 -o pod.json")
    (row,) = podsim.rows("run --pod pod.json --fault link:chip5-chip6:50%")
    assert row["faults"].count("down") == 2
    assert row["faults"].endswith("50%")


def test_a_flow_row_says_when_pauses_will_spread(podsim):
    line = "run --system roce --ranks 32 --set scale_out.chips_per_leaf=8 --collective all-to-all"
    line += " --set scale_out.switch_buffer=8MB --size 8MiB,64MiB"
    flows = podsim.rows(line)
    packets = podsim.rows(f"{line} --engine packet")
    assert [row["caveat"] for row in flows] == ["", "pauses"]
    assert [row["pauses"] > 0 for row in packets] == [False, True]
    assert [row["caveat"] for row in packets] == ["", ""]
    assert "--engine packet" in podsim.text(line)
    assert "pauses" not in podsim.text(f"{line} --set scale_out.balancing=spray")


def test_a_table_has_the_caveat_of_the_all_to_all_that_it_lists(podsim):
    system = "--system roce --ranks 32 --set scale_out.chips_per_leaf=8"
    for size, caveat in ((2**20, ""), (2**27, "pauses")):
        with open("pairs.csv", "w") as file:
            file.write("src,dst,bytes\n" + "".join(f"{a},{b},{size}\n" for a in range(32) for b in range(32) if a != b))
        for line in ("replay pairs.csv", f"run --collective all-to-all --size {32 * size}"):
            assert podsim.rows(f"{line} {system}")[0]["caveat"] == caveat
