import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from stored import contents, rows_so_far, start, wait_for_rows, without_wall

SWEEP = "scale --system h100 --ranks 8,16 --size 64KiB..1MiB --engine flow,packet --detail --set scale_up.credits=64"
ENDLESS = "run --system ideal-switch --ranks 64 --engine packet --size 32GiB,1KiB,2KiB,16GiB -o out.h5"


@pytest.fixture
def mpirun(podsim, monkeypatch):
    if not shutil.which("mpirun") or not Path(podsim.path).with_name("podsim-mpi.so").exists():
        pytest.skip("MPI was not installed when podsim was built")
    settings = {"rmaps_base_oversubscribe": "1", "pml": "ob1", "btl": "self,vader", "oob_tcp_if_include": "lo"}
    for name, value in (settings | {"odls_base_sigkill_timeout": "0"}).items():
        monkeypatch.setenv(f"OMPI_MCA_{name}", value)
    monkeypatch.setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # MPI's own

    def call(line):
        command = ["mpirun", *shlex.split(line.replace("PODSIM", shlex.quote(podsim.path)))]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)

    return call


def messages(text):
    return [line for line in text.splitlines() if line.startswith("podsim: ")]


def test_three_processes_give_what_one_does(podsim, mpirun):
    line = f"{SWEEP} --fault link:chip0-switch0:50%@1s --explain --format json"
    local = podsim.call(f"{line} -o local.h5")
    shared = mpirun(f"-n 3 PODSIM {line} -o shared.h5")
    assert shared.returncode == 0, shared.stderr
    assert without_wall(json.loads(shared.stdout)["results"]) == without_wall(json.loads(local.stdout)["results"])
    assert len(messages(local.stderr)) == 1
    assert shared.stderr.endswith(local.stderr)
    assert shared.stderr.count("podsim: ") == shared.stderr.count("3 processes share the sweep") == 1
    assert contents("shared.h5") == contents("local.h5")
    assert sorted(os.listdir()) == ["local.h5", "shared.h5"]


def test_processes_resume_what_one_began(podsim, mpirun):
    podsim.text(f"{SWEEP} -o local.h5")
    subprocess.run(["sh", "-c", f'ulimit -f 200; exec "$0" {SWEEP} -o out.h5', podsim.path], capture_output=True)
    kept = rows_so_far(podsim)
    assert 0 < len(kept) < 10
    assert mpirun(f"-n 3 PODSIM {SWEEP} -o out.h5 --resume --threads 2").returncode == 0
    assert contents("out.h5") == contents("local.h5")
    assert {row["wall_s"] for row in kept} < {row["wall_s"] for row in podsim.rows("show out.h5")}


def test_bad_input_is_told_once(mpirun):
    done = mpirun("-n 3 PODSIM run --system h100 --size 1KiB,2KiB --group-size 3")
    (message,) = messages(done.stderr)
    assert (done.returncode, done.stdout, "must divide" in message) == (2, "", True)


def test_a_worker_that_reads_another_study_stops_the_sweep(mpirun):
    for folder, size in [("one", 1000), ("other", 2000)]:
        Path(folder).mkdir()
        Path(folder, "traffic.csv").write_text(f"src,dst,bytes\n0,1,{size}\n")
    line = "PODSIM replay traffic.csv --system ideal-switch --seed 1,2,3"
    done = mpirun(f"-n 1 -wdir {Path('one').resolve()} {line} : -n 1 -wdir {Path('other').resolve()} {line}")
    (message,) = messages(done.stderr)
    assert done.returncode == 2
    assert "process 1: it reads another study than process 0: traffic was" in message


def test_copies_with_different_commands_are_refused(mpirun):
    done = mpirun("-n 1 PODSIM run --system h100 --seed 1 : -n 1 PODSIM run --system h100 --seed 2")
    (message,) = messages(done.stderr)
    assert (done.returncode, "PODSIM_MPI=off" in message) == (2, True)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_worker_that_dies_ends_the_job_and_costs_no_finished_row(podsim, mpirun, number):
    noting_pid = ["sh", "-c", 'echo $$ > "pid${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"; exec "$0" "$@"']
    with start(podsim, ENDLESS, ["mpirun", "-n", "3", *noting_pid]) as process:
        try:
            wait_for_rows(podsim, process, 2)
            os.kill(int(Path("pid1").read_text()), number)
            told = process.communicate(timeout=120)[1]
        finally:
            process.terminate()
    assert process.returncode != 0
    assert number == signal.SIGKILL or (process.returncode, told.count("2 of 4 rows are kept")) == (130, 1)
    assert [row["size_bytes"] for row in rows_so_far(podsim)] == [1024, 2048]


@pytest.mark.parametrize(
    ("rank", "size"),
    [
        ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        ("PMI_RANK", "PMI_SIZE"),
        ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
    ],
)
def test_without_the_plugin_a_launch_is_refused_once(podsim, monkeypatch, rank, size):
    podsim.path = shutil.copy(podsim.path, Path.cwd())
    line = "run --system h100 --seed 1,2"
    monkeypatch.setenv(size, "3")
    monkeypatch.setenv(rank, "0")
    assert "no MPI support" in podsim.refusal(line)
    monkeypatch.setenv(rank, "1")
    assert podsim.text(line) == ""
    monkeypatch.setenv("PODSIM_MPI", "off")
    assert len(podsim.rows(line)) == 2


def test_a_plain_run_does_not_load_mpi(podsim, monkeypatch):
    for name, value in {"LD_DEBUG": "files", "SLURM_PROCID": "0", "SLURM_NTASKS": "4"}.items():  # as under sbatch
        monkeypatch.setenv(name, value)
    done = podsim.call("run --system h100")
    assert (done.returncode, "libc.so" in done.stderr, "podsim-mpi" in done.stderr) == (0, True, False)
