import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import pytest
from stored import contents, record_ends, rows_so_far, start, wait_for_rows, without_wall

SWEEP = "scale --system h100 --ranks 8,16 --size 64KiB,1MiB --engine flow,packet --detail"
# The last row would take many minutes, so the sweep is certain to be running when the others have finished.
ENDLESS = "run --system ideal-switch --ranks 64 --engine packet --size 1KiB,2KiB,32GiB --threads 1 -o out.h5"


def with_room(podsim, line, limit):
    assert limit >= 1024  # or clang's OpenMP leaves an empty file that crashes a later process with the same id
    return podsim.call(line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))


def leave_unfinished(podsim, line):
    """Without detail a results file is larger than this, and a short sweep's journal is not."""
    assert with_room(podsim, f"{line} --no-detail -o out.h5", 20_000).returncode == 1
    return Path("out.h5.journal").read_bytes()


def test_a_sweep_that_is_killed_again_and_again_resumes_to_the_same_file(podsim):
    line = "run --system ideal-switch --ranks 8 --engine packet --size 16MiB --seed 1,2,3,4,5,6,7,8,9,10,11,12 --detail"
    podsim.text(f"{line} -o whole.h5")
    kept = []
    for number in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        # It runs only in short bursts, so that it does not finish while this test reads its rows.
        with start(podsim, f"{line} -o out.h5 --resume --threads 1") as process:
            while True:
                process.send_signal(signal.SIGSTOP)
                if len(rows := rows_so_far(podsim)) > len(kept) or process.poll() is not None:
                    break
                process.send_signal(signal.SIGCONT)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.005)
            process.send_signal(number)
            process.send_signal(signal.SIGCONT)
        assert rows[: len(kept)] == kept
        kept = rows
    assert podsim.rows(f"{line} -o out.h5 --resume")[: len(kept)] == kept  # with wall_s, so they did not run again
    assert contents("out.h5") == contents("whole.h5")
    assert sorted(os.listdir()) == ["out.h5", "whole.h5"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_finished_rows_outlive_a_signal(podsim, number):
    with start(podsim, ENDLESS) as process:
        try:
            wait_for_rows(podsim, process, 2)
            for more in ("", "--resume", "--force"):
                assert "another podsim is writing 'out.h5'" in podsim.refusal(f"{ENDLESS} {more}")
            process.send_signal(number)
            messages = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert "2 of 3 rows are kept in 'out.h5.journal'; to go on, run the same command with --resume" in messages
    assert os.listdir() == ["out.h5.journal"]
    assert [row["size_bytes"] for row in rows_so_far(podsim)] == [1024, 2048]
    assert "unfinished, with 2 of 3 rows" in podsim.call("show out.h5").stderr
    assert "--resume" in podsim.refusal("show out.h5 --scenario 0")
    assert "2 of 3 rows of this study; add --resume" in podsim.refusal(ENDLESS)


def test_a_finished_row_does_not_wait_for_a_slow_one_before_it(podsim):
    Path("slow.toml").write_text(
        'system = "ideal-torus"\nshape = "8x8x8"\ncollective = "all-to-all"\nalgorithm = ["optimal", "direct"]\n'
        'faults = "link:chip0-chip1:25%"\n'
    )
    with start(podsim, "run slow.toml --threads 2 -o out.h5") as process:
        try:
            wait_for_rows(podsim, process, 1)
        finally:
            process.kill()
    assert [row["algorithm"] for row in rows_so_far(podsim)] == ["direct"]


def test_a_full_disk_costs_no_row_that_was_stored(podsim):
    podsim.text(f"{SWEEP} -o whole.h5")
    counts = []
    for limit in (1024, 20_000, 45_000):
        full = with_room(podsim, f"{SWEEP} -o out.h5 --resume --format json", limit)
        assert full.returncode == 1
        assert "cannot write 'out.h5': File too large" in full.stderr
        assert json.loads(full.stdout)["results"]
        counts.append(len(rows_so_far(podsim)))
        assert ("with --resume" in full.stderr) == (counts[-1] > 0)
    assert 0 == counts[0] < counts[1] < counts[2] < 8
    podsim.text(f"{SWEEP} -o out.h5 --resume")
    assert contents("out.h5") == contents("whole.h5")
    assert sorted(os.listdir()) == ["out.h5", "whole.h5"]


def test_a_journal_that_ends_anywhere_or_is_damaged_resumes_to_the_same_file(podsim):
    line = f"run '{podsim.root}/configs/studies/neighbours.toml' --size 1MiB,2MiB,4MiB --threads 1"
    podsim.text(f"{line} -o whole.h5")
    whole = leave_unfinished(podsim, line)
    heading, first, second, third = record_ends("out.h5.journal")
    flipped = whole[: second - 20] + bytes([whole[second - 20] ^ 1]) + whole[second - 19 :]
    cuts = {0: 0, 7: 0, heading - 1: 0, heading: 0, first: 3, first + 5: 3, third - 1: 6, third: 9}
    for data, rows in [*((whole[:cut], rows) for cut, rows in cuts.items()), (flipped, 6), (whole + bytes(99), 9)]:
        Path("out.h5.journal").write_bytes(data)
        assert len(rows_so_far(podsim)) == rows
        podsim.text(f"{line} -o out.h5 --resume")
        assert contents("out.h5") == contents("whole.h5")
        Path("out.h5").unlink()


@pytest.mark.parametrize("finished", [False, True])
def test_another_study_is_refused_with_what_differs(podsim, finished):
    line = "replay traffic.csv --system mine.toml --seed 1,2"
    files = {
        "mine.toml": 'extends = "ideal-switch"\n[scale_up]\nlatency = "3 us"\n',
        "traffic.csv": "src,dst,bytes\n" + "0,1,1000\n" * 3,
    }
    for name, text in files.items():
        Path(name).write_text(text)
    leave_unfinished(podsim, line)
    if finished:
        podsim.text(f"{line} -o out.h5 --resume")
    (stored,) = Path().glob("out.h5*")
    before = stored.read_bytes()

    assert "seed was 1,2 and is now 1,3" in podsim.refusal(f"{line[:-1]}3 -o out.h5 --resume")
    assert "detail was false and is now true" in podsim.refusal(f"{line} --detail -o out.h5 --resume")
    for name, says in [("mine.toml", "latency was 3 us and is now 2 us"), ("traffic.csv", "traffic was a table of 3")]:
        Path(name).write_text(files[name].replace("3 us", "2 us").replace("1000", "1001"))
        assert says in podsim.refusal(f"{line} -o out.h5 --resume")
        Path(name).write_text(files[name])
    assert stored.read_bytes() == before
    podsim.text(f"{line} --engine flow --threads 2 --format csv -o out.h5 --resume")


def test_pinning_a_layout_to_its_default_makes_another_study(podsim):
    line = "train --model llama-3.1-8b --system h100 --ranks 8 --global-batch 8 --layout best -o step.h5 --resume"
    podsim.text(line)
    assert "tp" in podsim.refusal(f"{line} --tp 1")


def test_a_complete_file_is_left_as_it_is(podsim):
    rows = podsim.rows(f"{SWEEP} -o out.h5 --resume")
    before = os.stat("out.h5")
    for more in ("", "--force"):
        assert podsim.rows(f"{SWEEP} -o out.h5 --resume {more}") == rows
    assert (os.stat("out.h5").st_ino, os.stat("out.h5").st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert os.listdir() == ["out.h5"]


def test_a_kill_between_writing_the_file_and_removing_the_journal_is_harmless(podsim):
    line = "run --system h100 --size 1KiB,2KiB"
    journal = leave_unfinished(podsim, line)
    rows = podsim.rows(f"{line} -o out.h5 --resume")
    Path("out.h5.journal").write_bytes(journal)
    assert podsim.rows(f"{line} -o out.h5 --resume") == rows
    assert os.listdir() == ["out.h5"]


def test_only_a_force_that_is_meant_for_them_discards_rows(podsim):
    line = "run --system h100 --size 1KiB,2KiB"
    Path("out.h5").write_text("precious")
    assert "--force" in podsim.refusal(f"{line} -o out.h5 --resume")
    journal = leave_unfinished(podsim, f"{line} --force")
    assert "add --resume" in podsim.refusal(f"{line} --force -o out.h5")
    assert "different study" in podsim.refusal(f"{line},4KiB -o out.h5")
    assert "different study" in podsim.refusal(f"{line},4KiB -o out.h5 --resume --force")
    assert "must divide" in podsim.refusal(f"{line} --group-size 3 --force -o out.h5")
    assert (Path("out.h5").read_text(), Path("out.h5.journal").read_bytes()) == ("precious", journal)

    assert "--force discards the 2 of 2 rows" in podsim.call(f"{line},4KiB --force -o out.h5").stderr
    assert without_wall(podsim.rows("show out.h5")) == without_wall(podsim.rows(f"{line},4KiB"))


def test_a_file_that_is_no_journal_of_this_release_is_left_alone(podsim):
    line = "run --system h100 -o out.h5 --force"
    for data, says in [(b"my diary", "not a journal"), (b"podsim journal\n\x02" + bytes(7), "upgrade podsim")]:
        Path("out.h5.journal").write_bytes(data)
        assert says in podsim.refusal(line)
        assert Path("out.h5.journal").read_bytes() == data
    assert "needs -o" in podsim.refusal("run --system h100 --resume")


def test_a_version_1_journal_still_opens(podsim):
    (row,) = podsim.rows(f"show '{podsim.root}/tests/fixtures/results-v1.journal'")
    # 14 rounds of 12.5 MB at 50 GB/s, each with two links' latency.
    assert (row["system"], row["time_s"]) == ("ideal-switch", pytest.approx(14 * 251e-6))


def test_memory_does_not_grow_with_detail(podsim):
    def peak_bytes(rows):
        seeds = ",".join(map(str, range(rows)))
        line = f"run --system ideal-full-mesh --ranks 200 --algorithm ring --seed {seeds} --detail --threads 1"
        # A child's peak starts at its parent's size, so the parent must be small.
        script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
        command = [sys.executable, "-S", "-c", script, podsim.path, *line.split(), "-o", f"{rows}.h5"]
        environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        return 1024 * int(subprocess.check_output(command, env=environment).split()[-1])

    # Two numbers for each of 39,800 links in 30 more rows would be 19 MB.
    assert peak_bytes(34) - peak_bytes(4) < 9e6
    with h5py.File("34.h5") as file:
        assert len(file["detail/33/links/bytes"]) == 200 * 199
