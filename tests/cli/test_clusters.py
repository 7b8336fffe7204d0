"""What podsim meets on a cluster: file systems without locks, Slurm's steps, signals and limits on memory."""

import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from stored import start

SWEEP = "run --system ideal-switch --size 1KiB,2KiB"
IS_SANITIZED = b"__asan_init" in Path(os.environ.get("PODSIM", Path(__file__).parents[2] / "build/podsim")).read_bytes()


@pytest.fixture
def mocked(podsim):
    """The environment in which podsim sees the file system of file_system_mock.cpp."""
    mock = Path(podsim.path).parent / "tests" / "file_system_mock.so"
    assert mock.exists()
    return os.environ | {"LD_PRELOAD": str(mock), "ASAN_OPTIONS": "verify_asan_link_order=0"}


@pytest.mark.parametrize("number", [37, 524])  # NFS without locks, and Cray's DVS
def test_a_file_system_without_locks_is_written_and_read(podsim, mocked, number):
    env = mocked | {"MOCK_FLOCK_ERRNO": str(number)}
    written = podsim.call(f"{SWEEP} -o out.h5", env=env)
    assert (written.returncode, "cannot be locked here" in written.stderr) == (0, True)
    for line in ("show out.h5", f"{SWEEP} -o out.h5 --resume"):
        done = podsim.call(line, env=env)
        assert (done.returncode, done.stdout) == (0, written.stdout)


def test_the_journal_is_removed_only_once_the_folder_is_synced(podsim, mocked):
    log = podsim.call(f"{SWEEP} -o out.h5", env=mocked).stderr.splitlines()
    assert log[-3:] == ["mock: sync file", "mock: sync folder", "mock: remove out.h5.journal"]
    failed = podsim.call(f"{SWEEP} -o other.h5", env=mocked | {"MOCK_FOLDER_FAILS": "1"})
    assert (failed.returncode, Path("other.h5.journal").exists()) == (1, True)


@pytest.mark.parametrize("task", ["0", "3"])
def test_in_a_slurm_step_only_a_sweep_needs_mpi(podsim, monkeypatch, task):
    podsim.path = shutil.copy(podsim.path, Path.cwd())  # away from the plugin
    lines = ["--version", "run --help", "systems", "topology --system h100", "run --system h100"]
    alone = [podsim.text(line) for line in lines]
    monkeypatch.setenv("SLURM_PROCID", task)
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    assert [podsim.text(line) for line in lines] == alone
    assert "h1000" in podsim.refusal("run --system h1000")


def test_under_mpirun_other_commands_run_once_without_mpi(podsim, monkeypatch):
    podsim.path = shutil.copy(podsim.path, Path.cwd())
    alone = podsim.text("systems")
    monkeypatch.setenv("PMI_SIZE", "2")
    for rank, printed in [("0", alone), ("1", "")]:
        monkeypatch.setenv("PMI_RANK", rank)
        assert podsim.text("systems") == printed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_work_that_reports_no_progress(podsim, number):
    # Nobody reads the output, which is more than a pipe holds, so the command would never end by itself.
    with start(podsim, "run --system ideal-switch --size 1..1GiB --seed 1..65536 --format json") as process:
        try:
            assert process.stdout.read(1) == "{"
            process.send_signal(number)
            assert process.wait(timeout=60) == 130
            assert process.stderr.read() == "podsim: interrupted\n"
        finally:
            process.kill()


def test_a_packet_run_past_the_limit_on_queue_pairs_is_refused_before_any_row(podsim):
    line = "run --system roce --collective all-to-all --engine packet --size 1MiB --set scale_out.balancing=spray"
    assert f"{8200 * 8199:,} queue pairs" in podsim.refusal(f"{line} --ranks 8,8200")


@pytest.mark.skipif(IS_SANITIZED, reason="AddressSanitizer cannot start under a limit on address space")
def test_a_packet_run_that_memory_cannot_hold_is_refused_with_both_figures(podsim):
    done = podsim.call(
        "run --system roce --collective all-to-all --engine packet --size 1MiB --ranks 4096 --threads 1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
    )
    assert done.returncode == 2
    assert "GB of memory, but this process may use 1 GB" in done.stderr
