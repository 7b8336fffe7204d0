"""Reading logs and tables of measurements, and scoring a system against them."""

import csv
import re
from pathlib import Path
from statistics import mean

import pytest

MIB = 2**20
POINTS = [(MIB * 4**step, 30e-6 + MIB * 4**step / 150e9) for step in range(6)]
IDEAL = "--system ideal-switch"
RING = f"{IDEAL} --algorithm ring"
HEADER = "series,system,flags,collective,size_bytes,time_us\n"
COLUMNS = """\
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)
"""
FOOTER = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1.0\n"

# As nccl-tests prints them: the operation, the root, whether the count is of one rank's piece, and the in-place check.
TESTS = {
    "all-reduce": ("sum", -1, False, "0"),
    "all-gather": ("none", -1, True, "0"),
    "reduce-scatter": ("sum", -1, True, "0"),
    "all-to-all": ("none", -1, True, "N/A"),
    "broadcast": ("none", 0, False, "0"),
    "send-recv": ("sum", -1, False, "N/A"),
    "reduce": ("sum", 0, False, "0"),
}


def log_rows(ranks=8, collective="all-reduce", points=POINTS):
    """In place is made twice as slow, so that reading the wrong column shows."""
    operation, root, pieces, check = TESTS[collective]
    factor = (2 if collective == "all-reduce" else 1) * (ranks - 1) / ranks
    factor = factor if pieces or collective == "all-reduce" else 1
    text = ""
    for size, time in points:
        text += f"{size:12} {size // 4 // (ranks if pieces else 1):13}     float {operation:>7} {root:7}"
        for seconds, wrong in ((time, "0"), (2 * time, check)):
            rate = size / seconds / 1e9
            text += f" {seconds * 1e6:8.2f} {rate:7.2f} {rate * factor:7.2f} {wrong:>6}"
        text += "\n"
    return text


def log(ranks=8, collective="all-reduce", points=POINTS, per_host=8):
    text = f"# nThread 1 nGpus 1 minBytes {points[0][0]} maxBytes {points[-1][0]} step: 4(factor) warmup iters: 5\n"
    for rank in range(ranks):
        text += f"#  Rank {rank:2} Group  0 Pid 7 on host{rank // per_host} device {rank % per_host} [0x10] GPU\n"
    return text + COLUMNS + log_rows(ranks, collective, points) + FOOTER


def save(text, name="test.log"):
    Path(name).write_bytes(text.encode())
    return name


def written(name="fitted.toml"):
    return dict(re.findall(r'(?m)^(\w+) = "?([^"#\n]*[^"#\s])', Path(name).read_text()))


def what_ran(rows):
    return list(dict.fromkeys((row["collective"], row["ranks"]) for row in rows))


def assert_points(rows, points=POINTS):
    assert [row["size_bytes"] for row in rows] == [size for size, _ in points]
    assert [row["measured_s"] for row in rows] == pytest.approx([time for _, time in points], rel=2e-4)


def test_a_row_compares_the_log_with_podsim_run(podsim):
    rows = podsim.rows(f"calibrate {save(log(16))} --system h100")
    assert_points(rows)
    for row in rows:
        (run,) = podsim.rows(f"run --system h100 --ranks 16 --size {row['size_bytes']}")
        assert (row["time_s"], row["algorithm"]) == (run["time_s"], run["algorithm"])
        assert row["error"] == pytest.approx(run["time_s"] / row["measured_s"] - 1)


MESSAGE = "host0:25:25 [0] NCCL INFO Connected all trees\n"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: re.sub(r"(?m)^ *", "[1,0]<stdout>:", text),
        lambda text: re.sub(r"(?m)^", " 0: ", text),
        lambda text: re.sub(r"(?m)^", "2025-01-31 12:00:00 ", text),
        lambda text: text.replace("\n", "\n" + MESSAGE),
        lambda text: text.replace(" -1 ", " -1" + MESSAGE),
        lambda text: re.sub(r"(?m)^#.*\n", "", text),
        lambda text: text.replace(" -1 ", " ").replace("root", "").replace("#wrong", "error"),
        lambda text: text.replace(FOOTER, ""),
    ],
    ids=["windows", "mpirun", "slurm", "stamps", "messages", "split rows", "no headers", "no root", "no footer"],
)
def test_a_log_reads_the_same_however_it_was_captured(podsim, change):
    rows = podsim.rows(f"calibrate {save(change(log(16)))} {IDEAL}")
    assert what_ran(rows) == [("all-reduce", 16)]
    assert_points(rows)


def test_very_old_logs_are_in_milliseconds(podsim):
    # 1e8 B in 2.5 ms is 40 GB/s, and 60 / 40 is 2(n-1)/n for 4 ranks.
    text = "#  bytes  N  type  op  time  algbw  busbw  res  time  algbw  busbw  res\n"
    text += "100000000  25000000  float  sum  2.500  40.00  60.00  0e+00  2.500  40.00  60.00  0e+00\n"
    rows = podsim.rows(f"calibrate {save(text)} {IDEAL}")
    assert what_ran(rows) == [("all-reduce", 4)]
    assert_points(rows, [(10**8, 2.5e-3)])


@pytest.mark.parametrize("ranks", [2, 8])
@pytest.mark.parametrize("collective", [name for name in TESTS if name != "reduce"])
def test_the_collective_is_inferred(podsim, collective, ranks):
    assert what_ran(podsim.rows(f"calibrate {save(log(ranks, collective))} {IDEAL}")) == [(collective, ranks)]


def test_flags_override_and_are_asked_for(podsim):
    name = save(log_rows(8, "all-to-all").replace("      0 ", "    N/A "))
    assert "give --collective all-gather or all-to-all" in podsim.refusal(f"calibrate {name} {IDEAL}")
    assert what_ran(podsim.rows(f"calibrate {name} {IDEAL} --collective alltoall")) == [("all-to-all", 8)]
    # 2(n-1)/n hardly differs between neighbours of 4,096.
    name = save(log_rows(4096))
    assert "give --ranks N" in podsim.refusal(f"calibrate {name} {IDEAL}")
    assert what_ran(podsim.rows(f"calibrate {name} {IDEAL} --ranks 4096")) == [("all-reduce", 4096)]
    assert "--system" in podsim.refusal(f"calibrate {name}")


@pytest.mark.parametrize(("system", "flags"), [("h100", "--ranks-per-domain 4"), ("gb200-nvl72", "")])
def test_half_filled_hosts_matter_only_where_a_host_is_the_domain(podsim, system, flags):
    last = podsim.rows(f"calibrate {save(log(8, per_host=4))} --system {system}")[-1]
    assert last["time_s"] == podsim.time(f"run --system {system} --ranks 8 {flags} --size {last['size_bytes']}")


def test_split_runs_become_groups(podsim):
    text = log(8).replace(log_rows(8), log_rows(4))
    text = re.sub(r"Rank  (\d) Group  0", lambda found: f"Rank {found[1]} Group {int(found[1]) % 2}", text)
    last = podsim.rows(f"calibrate {save(text)} {RING}")[-1]
    assert last["time_s"] == podsim.time(f"run {RING} --ranks 8 --group-size 4 --group-stride 2")


def test_runs_and_rows_that_cannot_be_simulated_are_skipped_aloud(podsim):
    name = save(log(4, points=[(0, 1e-6), *POINTS]) + log(4, "reduce") + log(8, "all-to-all"))
    rows = podsim.rows(f"calibrate {name} {IDEAL}")
    assert what_ran(rows) == [("all-reduce", 4), ("all-to-all", 8)]
    assert_points(rows, POINTS * 2)
    warnings = podsim.call(f"calibrate {name} {IDEAL}").stderr
    assert "size 0" in warnings
    assert "no collective 'reduce'" in warnings


def test_the_collective_flag_selects_among_named_runs(podsim):
    text = "# Collective test starting: all_reduce_perf\n" + log(4)
    text += "# Collective test starting: alltoall_perf\n" + log(8, "all-to-all")
    assert what_ran(podsim.rows(f"calibrate {save(text)} {IDEAL} --collective all-to-all")) == [("all-to-all", 8)]


@pytest.mark.parametrize("kept", [0, 8, 20, 33, 58, 75, 100])
def test_a_truncated_log_names_the_line(podsim, kept):
    # One line of options, 8 of ranks and 2 of columns come before the rows.
    lines = log().splitlines(keepends=True)
    message = podsim.refusal(f"calibrate {save(''.join(lines[:14]) + lines[14][:kept])} {IDEAL}")
    assert f"test.log:{15 if kept else 14}: " in message
    assert "truncated" in message


@pytest.mark.parametrize(
    ("text", "line"), [("", 1), (COLUMNS, 2), (COLUMNS + FOOTER + COLUMNS, 5), (HEADER, 1)], ids=range(4)
)
def test_no_data_rows_names_the_line(podsim, text, line):
    message = podsim.refusal(f"calibrate {save(text)} {IDEAL}")
    assert f"test.log:{line}: " in message
    assert "no data rows" in message


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a,ideal-switch,--ranks 4,all-reduce,1048576,1234.5\n",
        "\ufeffTitle\r\n\r\nCollective;Size Bytes;Time (us);System;Flags\r\n"
        'AllReduce;1.048.576;1.234,5;ideal-switch;"\'--ranks=4"',
        'system,ranks,collective,size_bytes,time_ms,\nideal-switch,4,all_reduce,"1,048,576",1.2345,\n,,,,,\n',
    ],
    ids=["plain", "european spreadsheet", "american spreadsheet"],
)
def test_a_table_reads_the_same_however_it_was_saved(podsim, text):
    rows = podsim.rows(f"calibrate {save(text, 'table.csv')}")
    assert what_ran(rows) == [("all-reduce", 4)]
    assert_points(rows, [(MIB, 1234.5e-6)])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a,h1000,,all-reduce,8,1", "did you mean 'h100'"),
        ("a,h100,--rank 4,all-reduce,8,1", "did you mean 'ranks'"),
        ('a,h100,"--ranks 4,8",all-reduce,8,1', "one value"),
        ("a,h100,,all-reduce,8,fast", "'fast'"),
        ("a,h100,,all-reduce,8,0", "time is 0"),
        ('a,h100,,all-reduce,8,"1,234"', "ambiguous"),
        ("a,h100,,all-reduce,8,1,5", "7 cells for 6 columns"),
        ("a,h100,,,8,1", "--collective"),
    ],
)
def test_a_bad_row_names_its_line(podsim, row, words):
    message = podsim.refusal(f"calibrate {save(HEADER + row, 'table.csv')}")
    assert "table.csv:2: " in message
    assert words in message


def table_with_errors(podsim):
    text = HEADER
    for series, system, size, error in [
        ("a", "ideal-switch", MIB - 8, 0.1),
        ("a", "ideal-switch", MIB, -0.2),
        ("a", "ideal-switch", 512 * MIB, 0.3),
        ("b", "ideal-switch", 512 * MIB, -0.5),
        ("c", "h100", 1024 * MIB, 0.05),
    ]:
        measured = podsim.time(f"run --system {system} --ranks 4 --size {size}") / (1 + error)
        text += f"{series},{system},--ranks 4,all-reduce,{size},{measured * 1e6!r}\n"
    return save(text, "table.csv")


def test_the_score_is_a_mean_over_points_then_series_then_systems(podsim):
    name = table_with_errors(podsim)
    rows = {row["system"]: row for row in podsim.rows(f"calibrate {name} --summary")}
    bands = ["error_below_1MiB", "error_1MiB_to_512MiB", "error_from_512MiB", "error_all"]
    assert [rows["ideal-switch"][band] for band in bands] == pytest.approx([0.1, 0.2, (0.3 + 0.5) / 2, (0.2 + 0.5) / 2])
    assert [rows["overall"][band] for band in bands] == pytest.approx([0.1, 0.2, (0.4 + 0.05) / 2, (0.35 + 0.05) / 2])
    assert rows["h100"]["error_below_1MiB"] is None
    assert (rows["overall"]["worst_series"], rows["overall"]["worst_error"]) == ("b", pytest.approx(0.5))
    assert re.search(r"overall +5 +10.0% +20.0% +22.5% +20.0% +b +50.0%", podsim.text(f"calibrate {name}"))


def test_a_system_selects_its_rows_of_a_table(podsim):
    name = table_with_errors(podsim)
    save('extends = "h100"', "base.toml")
    save('extends = "base.toml"', "mine.toml")
    assert [(row["series"], row["system"]) for row in podsim.rows(f"calibrate {name} --system mine.toml")] == [
        ("c", "mine")
    ]
    assert "only of h100 or ideal-switch" in podsim.refusal(f"calibrate {name} --system roce")
    assert "give --system ideal-switch or h100" in podsim.refusal(f"calibrate {name} -o fitted.toml")


KNOWN = "--set library.launch_latency=12us --set library.step_latency=2us --set scale_up.efficiency=0.7"


FIVE = ["all-reduce", "all-gather", "reduce-scatter", "all-to-all", "send-recv"]


# Counted in, and read off, each file: its rows above size 0, and the last one's out-of-place time.
@pytest.mark.parametrize(
    ("number", "ran", "count", "last_us"),
    [
        ("01", [("all-reduce", 8)], 32, 63896),
        ("02", [("all-to-all", 8)], 29, 33508),
        ("03", [("all-reduce", 128)], 30, 95238),
        ("04", [(collective, 8) for collective in FIVE], 50, 46779.2),
        ("05", [("all-reduce", 16)], 32, 66154),
        ("06", [("all-reduce", 16)], 32, 66132),
        ("07", [("all-reduce", 8)], 33, 70981),
    ],
)
def test_published_logs(podsim, published, number, ran, count, last_us):
    (path,) = published("samples/nccl-tests").glob(f"{number}_*")
    rows = podsim.rows(f"calibrate '{path}' --system h100")
    assert (what_ran(rows), len(rows)) == (ran, count)
    assert rows[-1]["measured_s"] == pytest.approx(last_us * 1e-6)


@pytest.mark.slow
def test_the_published_table_is_read_whole_and_scored(podsim, published):
    path = published("measurements/collectives.csv")
    rows = podsim.rows(f"calibrate '{path}'")
    lines = list(csv.DictReader(path.read_text().splitlines()))
    assert sorted((row["series"], row["size_bytes"]) for row in rows) == sorted(
        (row["series"], int(row["size_bytes"])) for row in lines
    )
    errors: dict[str, dict[str, list[float]]] = {}
    for row in rows:
        errors.setdefault(row["system"], {}).setdefault(row["series"], []).append(abs(row["error"]))
    score = mean(mean(mean(series) for series in system.values()) for system in errors.values())
    assert podsim.rows(f"calibrate '{path}' --summary")[-1]["error_all"] == pytest.approx(score)
