import csv
import json
import math
import random
import re
import subprocess
import sys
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


def noisy_logs(podsim, seed=0, spike=1):
    noise = random.Random(seed)
    names = []
    for ranks in (2, 4, 8, 32):
        rows = podsim.rows(f"run {RING} {KNOWN} --ranks {ranks} --size 1KiB..4GiB")
        points = [(row["size_bytes"], row["time_s"] * noise.gauss(1, 0.03)) for row in rows]
        points = [(size, time * (spike if index % 10 == 0 else 1)) for index, (size, time) in enumerate(points)]
        names.append(save(log(ranks, points=points), f"{ranks}.log"))
    return " ".join(names)


@pytest.mark.parametrize(("seed", "spike"), [(0, 1), (1, 1), (2, 1), (3, 2)])
def test_known_parameters_are_recovered_from_noisy_logs(podsim, seed, spike):
    scores = podsim.rows(f"calibrate {noisy_logs(podsim, seed, spike)} {RING} -o fitted.toml --summary")
    fitted = written()
    assert fitted["extends"] == "ideal-switch"
    assert float(fitted["launch_latency"].removesuffix(" us")) == pytest.approx(12, rel=0.05)
    assert float(fitted["step_latency"].removesuffix(" us")) == pytest.approx(2, rel=0.05)
    assert float(fitted["efficiency"]) == pytest.approx(0.7, rel=0.05)
    # What is left is the noise, whose mean magnitude is sigma x sqrt(2 / pi). No spike falls on a held-out point.
    held_out = {row["fit"]: row["error_all"] for row in scores if row["held_out"]}
    assert held_out["after"] == pytest.approx(0.03 * math.sqrt(2 / math.pi), rel=0.5)
    assert held_out["before"] > 0.3  # the efficiency alone is 30% off


def test_held_out_points_and_threads_do_not_move_the_fit(podsim):
    rows = podsim.rows(f"calibrate {save(log(4), 'a.log')} {save(log(8))} {RING} -o first.toml --threads 1")
    assert [row["held_out"] for row in rows] == [False, False, False, True, False, False] * 2
    changed = [(size, time * (10 if index == 3 else 1)) for index, (size, time) in enumerate(POINTS)]
    podsim.text(f"calibrate a.log {save(log(8, points=changed))} {RING} -o second.toml --threads 3")
    assert Path("first.toml").read_text() == Path("second.toml").read_text()


def test_the_fitted_file_gives_the_times_that_were_reported(podsim):
    Path("out").mkdir()
    save('extends = "h100"', "mine.toml")
    line = f"calibrate {save(log())} --system mine.toml --set scale_up.latency=0.3us --set scale_up.links=16"
    rows = podsim.rows(f"{line} -o out/fitted.toml")
    text = Path("out/fitted.toml").read_text()
    assert written("out/fitted.toml")["extends"] == "../mine.toml"
    assert re.search(r"^efficiency = 0\.\d{1,4}  # fitted$", text, re.MULTILINE)
    assert "scale_out" not in text  # 8 ranks never leave the server
    again = podsim.rows("calibrate test.log --system out/fitted.toml")
    assert [row["time_s"] for row in again] == [row["time_s"] for row in rows]
    assert [row["error"] for row in podsim.rows(line)] == [row["error_before"] for row in rows]
    assert "--force" in podsim.refusal(f"{line} -o out/fitted.toml")
    assert "another name" in podsim.refusal(f"{line} -o mine.toml --force")


def test_only_the_keys_asked_for_are_fitted_and_within_their_range(podsim):
    # The log is three times as fast as a 50 GB/s link, so the efficiency stops at its limit.
    line = f"calibrate {save(log())} {RING} --set scale_up.efficiency=0.5 -o fitted.toml"
    assert "not a time" in podsim.refusal(f"{line} --fit scale_up.links")
    podsim.text(f"{line} --fit scale_up.efficiency")
    fitted = written()
    assert fitted == {"format_version": "1", "extends": "ideal-switch", "basis": "fitted", "efficiency": "1"}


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


def test_runs_across_servers_alone_leave_the_links_inside_one_alone(podsim):
    Path("slow.csv").write_text("size_bytes,time_ms\n1073741824,40\n2147483648,80\n4294967296,160\n")
    podsim.text("calibrate slow.csv --system a100 --ranks 64 --collective all-reduce -o fitted.toml")
    assert podsim.time("run --system fitted.toml") == podsim.time("run --system a100")
    assert podsim.time("run --system fitted.toml --ranks 64") == pytest.approx(0.04, rel=0.05)


def test_a_key_that_the_data_cannot_separate_keeps_its_value_and_is_named(podsim):
    # A ring of 4 takes launch + 6 steps at every size, so one job determines only their sum.
    rows = podsim.rows(f"run {RING} {KNOWN} --ranks 4 --size 1KiB..4GiB")
    name = save(log(4, points=[(row["size_bytes"], row["time_s"]) for row in rows]))
    line = f"calibrate {name} {RING} --set library.launch_latency=6us --set library.step_latency=2us -o fitted.toml"
    assert re.search(r"do not determine them:\n#   library: launch_latency\n", podsim.text(line))
    assert 'launch_latency = "6us"\n' in Path("fitted.toml").read_text()
    assert float(written()["step_latency"].removesuffix(" us")) == pytest.approx(2 + (12 - 6) / 6, rel=0.02)
    assert "library: launch_latency" in podsim.call(f"{line} --force --format json").stderr


def servers_table(podsim, jobs, truth="", name="table.csv", collective="all-reduce"):
    """Times of the H100 preset with the flags `truth`, for each job's flags."""
    text = HEADER
    for flags in jobs:
        line = f"run --system h100 {flags} {truth} --collective {collective}"
        for row in podsim.rows(f"{line} --size 1KiB,32KiB,1MiB,8MiB,64MiB,1GiB"):
            text += f"{flags},h100,{flags},{collective},{row['size_bytes']},{row['time_s'] * 1e6!r}\n"
    return save(text, name)


SLOW = "--set library.network_latency=30us --set scale_out.efficiency=0.6"


def test_a_fitted_file_marks_only_the_runs_that_were_measured(podsim):
    name = servers_table(podsim, ["--ranks 8", "--ranks 16 --network efa"], SLOW)
    podsim.text(f"calibrate {name} -o fitted.toml")
    rows = podsim.rows("run --system fitted.toml --ranks 8,16,512 --size 1MiB,4GiB")
    assert [row["evidence"] for row in rows] == ["measured", "extrapolated"] * 2 + ["extrapolated"] * 2


def test_small_jobs_predict_a_large_one(podsim):
    name = servers_table(podsim, ["--ranks 16 --network efa", "--ranks 32 --network efa"], SLOW)
    podsim.text(f"calibrate {name} -o fitted.toml")
    for size in ("1KiB", "16MiB", "4GiB"):
        job = f"--ranks 512 --size {size}"
        truth = podsim.time(f"run --system h100 --network efa {SLOW} {job}")
        assert podsim.time(f"run --system fitted.toml {job}") == pytest.approx(truth, rel=0.05)


def test_a_latency_that_starts_hidden_behind_another_is_found(podsim):
    # Each of 32 ranks has 24 peers in other servers. They take 5 us each, but start at 1 us, which a 30 us step hides.
    truth = "--set library.network_latency=30us --set library.peer_latency=5us"
    name = servers_table(podsim, ["--ranks 16", "--ranks 32"], truth, collective="all-to-all")
    podsim.text(f"calibrate {name} --set library.network_latency=30us --set library.peer_latency=1us -o fitted.toml")
    job = "--ranks 256 --collective all-to-all --size 64KiB"
    expected = podsim.time(f"run --system h100 {truth} {job}")
    assert podsim.time(f"run --system fitted.toml {job}") == pytest.approx(expected, rel=0.05)


def test_the_library_s_estimates_are_not_fitted(podsim):
    output = podsim.text(f"calibrate {servers_table(podsim, ['--ranks 8', '--ranks 16'], SLOW)} -o fitted.toml")
    assert "library.network_latency" in output
    assert "estimates" not in output + Path("fitted.toml").read_text()


def test_the_largest_job_is_predicted_by_a_fit_that_did_not_see_it(podsim):
    small = servers_table(podsim, ["--ranks 8", "--ranks 16"], SLOW, "small.csv")
    large = servers_table(podsim, ["--ranks 32"], "--set scale_out.efficiency=0.3", "large.csv")
    assert "say nothing of larger jobs" in podsim.text(f"calibrate {small} -o small.toml")
    assert {row["error_extrapolated"] for row in podsim.rows(f"calibrate {small} -o small.toml --force")} == {None}
    unseen = [row["error"] for row in podsim.rows(f"calibrate {large} --system small.toml")]
    before = [row["error"] for row in podsim.rows(f"calibrate {large}")]

    line = f"calibrate {small} {large} -o all.toml --force"
    assert [row["error_extrapolated"] for row in podsim.rows(line)] == [None] * 12 + unseen
    assert written("all.toml") != written("small.toml")
    scores = [mean(map(abs, errors)) for errors in (before, unseen)]
    summary = [row["error_extrapolated"] for row in podsim.rows(f"{line} --summary")]
    assert summary == [None, None, *map(pytest.approx, scores)]
    last_table = podsim.text(line).split("32 ranks, predicted by a fit to the jobs of up to 16\n")[1]
    assert re.search(rf"before .* {scores[0]:.1%} .*\n.* after .* {scores[1]:.1%} ", last_table)


def test_a_network_lies_under_the_overrides_in_a_flag_or_a_cell(podsim):
    row = "a,h100,--ranks 16 {},all-reduce,1024,100\n"
    for cell, flags in [
        ("--network efa", ""),
        ("", "--network efa"),
        ("--network tcpx", "--network efa"),
        ("--network efa", "--set scale_out.latency=9us"),
        ("--set scale_out.latency=9us", "--network efa"),
    ]:
        override = "--set scale_out.latency=9us" if "--set" in cell + flags else ""
        expected = podsim.time(f"run --system h100 --ranks 16 --size 1024 --network efa {override}")
        assert podsim.time(f"calibrate {save(HEADER + row.format(cell), 'table.csv')} {flags}") == expected


@pytest.mark.parametrize(("cell", "flag"), [("--network efa", ""), ("", "--network efa")])
def test_the_fitted_file_holds_the_network(podsim, cell, flag):
    name = servers_table(podsim, ["--ranks 8", f"--ranks 16 {cell}"], f"{flag} {SLOW}")
    rows = podsim.rows(f"calibrate {name} {flag} -o fitted.toml")
    assert (written()["network"], written()["balancing"]) == ("efa", "spray")
    for again in ("", "--network efa"):
        done = podsim.call(f"run --system fitted.toml --ranks 16 --size 1GiB {again} --format json")
        assert (json.loads(done.stdout)["results"][0]["time_s"], done.stderr) == (rows[-1]["time_s"], "")
    # A second fit, of another key, must not bring back the profile's values.
    podsim.text(f"calibrate {name} {flag} --system fitted.toml --fit library.ll.launch_latency -o second.toml")
    assert written("second.toml")["network_latency"] == written()["network_latency"]


@pytest.mark.parametrize(("other", "words"), [("--network tcpx", "tcpx"), ("", "the system's own network")])
def test_one_fit_takes_one_network_unless_no_profile_sets_its_keys(podsim, other, words):
    known = "--set library.launch_latency=50us"
    name = servers_table(podsim, ["--ranks 16 --network efa", f"--ranks 16 {other}"], known)
    line = f"calibrate {name} -o fitted.toml"
    assert f"table.csv:2 ran on efa, but table.csv:8 ran on {words}" in podsim.refusal(line)
    assert "scale_out.latency is set by the profile efa" in podsim.refusal(f"{line} --fit scale_out.latency")
    podsim.text(f"{line} --fit library.launch_latency --set library.launch_latency=30us")
    assert set(written()) == {"format_version", "extends", "basis", "compared", "launch_latency"}
    assert float(written()["launch_latency"].removesuffix(" us")) == pytest.approx(50, rel=0.02)


@pytest.mark.slow
def test_published_small_jobs_predict_the_large_ones(podsim, published):
    command = [sys.executable, published("measurements/score"), "extrapolation", "--podsim", podsim.path]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert json.loads(output.splitlines()[-1])["mean"] <= 0.15
