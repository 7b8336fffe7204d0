import os
import signal
import subprocess
from pathlib import Path

import h5py
import pytest

OPERATE = "ocs operate --system tpu-v4"
LOG = "submit_s,ranks,duration_s\n0,4096,43200\n1800,2048,5400\n"


def replay(podsim, text, flags="--days 1"):
    Path("jobs.csv").write_bytes(text.encode())
    return podsim.rows(f"{OPERATE} --jobs jobs.csv {flags}")


def test_a_log_is_replayed_on_both_wirings(podsim):
    # The second job waits for the first, which with OCS starts after 10 s of switching.
    (row,) = replay(podsim, LOG)
    assert row["utilization_ocs"] == pytest.approx((43200 + 5400 / 2) / 86400)
    assert row["utilization_static"] == pytest.approx(row["utilization_ocs"])
    assert (row["max_wait_ocs_s"], row["max_wait_static_s"], row["mean_wait_static_s"]) == (41410, 41400, 20700)
    assert (row["submitted"], row["finished_ocs"], row["host_failures"]) == (2, 2, 0)
    assert row["moved_circuits"] == 48 * (64 + 32)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy jobs\r\n\r\nSubmit (min);Chips;Duration (h);User\r\n0;4096;12;a\r\n;;;\r\n30;2048;1,5;b\r\n",
        "duration,shape,submit\n90 min,8x16x16:twist,0.5h\n0.5d,16x16x16,0\n",
        "submit_s,ranks,shape,duration_s\n1700000000,4096,,43200\n1700001800,2048,8x16x16,5400\n",
    ],
)
def test_other_spellings_of_a_log_read_alike(podsim, text):
    assert replay(podsim, text) == replay(podsim, LOG)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LOG + "0,8192,1", "jobs.csv:4: a job of 8192 chips is larger than the pod; at most 4096 chips, as 16x16x16,"),
        (LOG + "0,0,1", "jobs.csv:4: ranks: '0' is not from 1"),
        (LOG + "0,64,", "jobs.csv:4: duration is empty"),
        (LOG + "0,64,-1", "jobs.csv:4: duration: '-1' is negative; write a time of 0 or more"),
        (LOG + "0,64,01:30:00", "jobs.csv:4: duration: '01:30:00' is a date or a clock time"),
        ("submit_s,shape,duration_s\n0,4x4x6,1", "jobs.csv:2: 4x4x6 is not made of whole 4x4x4 cubes; 4x4x8 is"),
        ("submit_s,shape,duration_s\n0,3x3x3,1", "jobs.csv:2: this system cannot form 3x3x3"),
        ("submit_s,ranks,shape,duration_s\n0,64,4x4x8,1", "ranks is 64, but the shape '4x4x8' has 128 chips"),
        ("submit_s,shape,twist,duration_s\n0,4x4x8,true,1", "jobs.csv:1: the column 'twist' is not read"),
        ("submit_s,ranks\n0,64", "jobs.csv:1: the column duration_s is missing"),
    ],
)
def test_a_bad_log_is_refused_with_its_line(podsim, text, message):
    Path("jobs.csv").write_text(text)
    assert message in podsim.refusal(f"{OPERATE} --jobs jobs.csv")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give --jobs FILE.csv"),
        ("--ranks 64 --jobs jobs.csv", "already says what runs"),
        ("--ranks 64,8192", "--ranks: a job of 8192 chips is larger than the pod"),
        ("--ranks 64 --repair-time 1h", "--repair-time: needs --host-mtbf"),
        ("--ranks 64 --days 40000", "past the limit of 36500"),
        ("--ranks 64 --days 1,3650 --host-mtbf 1h --repair-time 0", "past the limit of 10,000,000; give --days under"),
        ("--ranks 64 -o jobs.csv --force", "the output is HDF5"),
    ],
)
def test_bad_flags_are_refused(podsim, flags, message):
    assert message in podsim.refusal(f"{OPERATE} {flags}")


def test_keys_stay_with_their_own_command(podsim):
    Path("study.toml").write_text('system = "tpu-v4"\nranks = 64\ndays = 3\nsize = "1 GiB"\n')
    assert "study.toml:4: size: does not apply" in podsim.refusal("ocs operate study.toml")
    assert "study.toml:3: days: " in podsim.refusal("run study.toml")


def test_what_is_rounded_or_left_out_gets_a_warning(podsim):
    Path("jobs.csv").write_text("submit_s,ranks,duration_s\n0,100,86400\n200000,64,1\n")
    line = f"{OPERATE} --jobs jobs.csv --days 1 --set scale_up.latency=1us"
    warnings = podsim.call(line).stderr
    assert "jobs.csv:2: no slice has 100 chips; such a job takes the next larger one, here 128" in warnings
    assert "1 of 2 jobs arrive after --days 1, and are left out; the last needs 3" in warnings
    assert "scale_up.latency has no effect" in warnings
    assert podsim.rows(line)[0]["utilization_static"] == pytest.approx(100 / 4096)


def test_unread_columns_an_idle_seed_and_all_rounded_jobs_are_reported(podsim):
    Path("jobs.csv").write_text("submit_s,Count,ranks,duration_s,priority\n0,2,100,1d,1\n0,2,64,1d,1\n0,2,200,1d,1\n")
    line = f"{OPERATE} --jobs jobs.csv --days 1 --seed 3"
    warnings = podsim.call(line).stderr
    assert "jobs.csv:1: the columns 'count', 'priority' have no effect" in warnings
    assert "2 of 3 jobs are rounded up" in warnings
    assert "--seed has no effect, since no host fails without --host-mtbf" in warnings
    assert "--seed" not in podsim.call(f"{line} --host-mtbf 1000h").stderr


def test_a_log_far_shorter_than_the_run_gets_a_hint(podsim):
    # The second job ends after 43200 + 5400 s and two switchings of 10 s, which is 13.5 h or 0.563 days.
    Path("jobs.csv").write_text(LOG)
    hint = podsim.call(f"{OPERATE} --jobs jobs.csv").stderr
    assert "the last job ends after 13.5 h, so the pod is idle for most of --days 30" in hint
    assert "--days 0.57 covers the log" in hint
    assert podsim.call(f"{OPERATE} --jobs jobs.csv --days 0.1,0.57,1").stderr == ""


def test_stored_rows_are_shown_and_run_again_without_the_log(podsim):
    Path("studies").mkdir()
    Path("studies/jobs.csv").write_text(LOG)
    Path("studies/day.toml").write_text(
        'system = "tpu-v4"\njobs = "jobs.csv"\ndays = 1\nhost_mtbf = "2000 h"\nrepair_time = "10 min"\nseed = [1, 2]\n'
    )
    rows = podsim.rows("ocs operate studies/day.toml -o day.h5")
    assert rows[0]["utilization_ocs"] != rows[1]["utilization_ocs"]
    assert podsim.rows("show day.h5") == rows
    assert "--force" in podsim.refusal("ocs operate studies/day.toml -o day.h5")
    with h5py.File("day.h5") as file:
        assert file["detail/1/history/utilization_ocs"][:].mean() == pytest.approx(rows[1]["utilization_ocs"])
        assert file["detail/1/jobs/interruptions_static"][:].sum() == rows[1]["interruptions_static"] > 0
    Path("studies/jobs.csv").unlink()
    Path("again.toml").write_text(podsim.text("show day.h5 --scenario 1"))
    assert podsim.rows("ocs operate again.toml") == [{**rows[1], "jobs": "inline table"}]


def test_a_history_of_version_1_opens(podsim):
    # The fixture is LOG's day, whose figures the first test derives.
    (row,) = podsim.rows(f"show {podsim.root}/tests/fixtures/operation-v1.h5")
    assert (row["max_wait_ocs_s"], row["moved_circuits"]) == (41410, 4608)


def test_an_interrupt_leaves_the_old_file(podsim):
    Path("old.h5").write_text("old")
    line = f"{OPERATE} --ranks 100 --days 36500 --host-mtbf 100h --repair-time 1h -o old.h5 --force"
    with subprocess.Popen([podsim.path, *line.split()], stderr=subprocess.PIPE, text=True) as process:
        assert "no slice has 100 chips" in process.stderr.readline()  # the work has begun
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("podsim: interrupted\n", 130)
    assert (os.listdir(), Path("old.h5").read_text()) == (["old.h5"], "old")


@pytest.mark.parametrize(("flags", "shapes"), [("--tp 8 --zero 3", 6), ("--tp 8 --pp 1 --cp 1 --layout best", 2)])
def test_a_search_ranks_shapes_by_the_training_step(podsim, flags, shapes):
    # Two cubes make 4x4x8, in three orders, with or without a twist.
    step = f"--system tpu-v5p --model llama-3.1-8b {flags}"
    rows = podsim.rows(f"ocs search {step} --ranks 128")
    times = [row["step_s"] for row in rows]
    assert len({(row["shape"], row["twist"]) for row in rows}) == len(rows) == shapes
    assert times == sorted(times)
    assert [row["slowdown"] for row in rows] == pytest.approx([time / times[0] for time in times])
    (alone,) = podsim.rows(f"train {step} --shape {rows[-1]['shape']} --twist={str(rows[-1]['twist']).lower()}")
    assert alone["step_s"] == times[-1] > times[0]


def test_a_search_has_each_column_once(podsim):
    columns = podsim.text("ocs search --system tpu-v4 --ranks 128 --format csv").splitlines()[0].split(",")
    assert len(columns) == len(set(columns))
    assert "slowdown" in columns
