import os
import resource
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import podsim

TOO_SLOW = {"system": "ideal-switch", "set": {"scale_up.bandwidth": "1MB/s"}}  # 1 PiB takes over 100 days


def ring_seconds(ranks, size, rate=50e9):
    """On ideal-switch: 2 (n - 1) rounds, each of two 0.5 us links and 1/n of the buffer."""
    return 2 * (ranks - 1) * (1e-6 + size / ranks / rate)


@pytest.mark.parametrize("ranks", [[4, 8], (4, 8), range(4, 9, 4), np.array([4, 8]), "4..8"])
def test_any_kind_of_list_sweeps(ranks):
    rows = podsim.run(system="ideal-switch", ranks=ranks, size=8e6, algorithm="ring", seed=None)
    assert rows.time_s.tolist() == pytest.approx([ring_seconds(4, 8e6), ring_seconds(8, 8e6)])
    assert rows.scaling_efficiency.dtype == float


def test_a_dict_sets_keys_of_the_system():
    changes = {"scale_up.bandwidth": ["10GB/s", "20GB/s"], "scale_up.efficiency": 0.5}
    rows = podsim.run(system="ideal-switch", size="8MB", algorithm="ring", set=changes)
    assert rows.time_s.tolist() == pytest.approx([ring_seconds(8, 8e6, 5e9), ring_seconds(8, 8e6, 10e9)], rel=1e-3)


def test_booleans_override_a_study_file_whose_name_starts_with_a_dash():
    study = Path("-study.toml")
    study.write_text('system = "ideal-torus"\nshape = "4x4x8"\ntwist = true\n')
    assert podsim.run(study).twist.tolist() == [True]
    assert podsim.run(study, twist=False, no_fold=True)[["twist", "fold"]].values.tolist() == [[False, 1]]
    assert podsim.run(study, twist=np.array([False, True])).twist.tolist() == [False, True]


@pytest.mark.parametrize("name", ["--force", "$(touch x); 'a' \"b\" *", "<b>=1+1 µ"])
def test_text_stays_text(name):
    assert podsim.run(system="ideal-switch", set={"name": name}, output="-o.h5").system[0] == name
    assert os.listdir() == ["-o.h5"]


def test_other_commands():
    assert podsim.command("topology", system="ideal-full-mesh", ranks=8).links[0] == 8 * 7 / 2
    podsim.command("ocs plan", system="tpu-v4", slice={"a": "4x4x8", "b": "4x4x4"}, output="pod.json")
    plan = podsim.command("ocs plan", from_="pod.json", down=["cube:10", "cube:11"])
    assert plan.free_cubes[0] == 64 - 3 - 2
    with pytest.raises(podsim.Error, match="prints no rows"):
        podsim.command("run", help=True)


@pytest.mark.parametrize("keyword", ["fault", "faults"])
def test_each_fault_is_a_flag_of_its_own(stand_in, keyword):
    stand_in('print(json.dumps({"results": [{"word": word} for word in sys.argv[2:-1]]}))')
    assert podsim.run(**{keyword: ["a:down", "b:50%"]}).word.tolist() == ["--fault=a:down", "--fault=b:50%"]
    assert podsim.run(**{keyword: []}, trials=3).word.tolist() == ["--trials=3"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"system": "h10"}, "^--system: unknown system 'h10'"),
        ({"rank": 8}, "^unknown flag '--rank'; did you mean '--ranks'"),
        ({"ranks": -1}, "^--ranks: '-1'"),
        ({"ranks": []}, "^ranks: the list is empty"),
        ({"system": ""}, "^system: '' is empty"),
        ({"ranks": [[8]]}, r"^ranks: \[8\] is not text, a number"),
        ({"format": "csv"}, "^format: the rows come as a DataFrame"),
        ({"seed": range(500_000)}, "put them in a study file"),
    ],
)
def test_bad_input_raises(flags, message):
    with pytest.raises(podsim.Error, match=message):
        podsim.run(**{"system": "h100"} | flags)


def test_warnings_point_at_the_caller():
    with pytest.warns(podsim.PodsimWarning, match="^--detail has no effect") as caught:
        podsim.run(system="ideal-switch", detail=True)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_failed_row_keeps_its_place_and_warns():
    with pytest.warns(podsim.PodsimWarning, match="1 of 2 rows could not finish"):
        rows = podsim.run(**TOO_SLOW, size=["1PiB", "1KiB"])
    assert (rows.status == "ok").tolist() == rows.time_s.notna().tolist() == [False, True]


def test_a_warning_is_given_even_if_the_command_then_fails():
    with pytest.warns(podsim.PodsimWarning, match="has no effect"), pytest.raises(podsim.Error, match="max-events"):
        podsim.run(system="h100", ranks=8, engine="packet", max_events=5, set={"scale_out.oversubscription": 2})


def test_other_output_is_passed_on_and_is_no_failure(stand_in, capsys):
    stand_in(
        'failure = "1 of 2 rows could not finish; row 1: stalled\\n  a waits for b"\n'
        'print(json.dumps({"results": [{"status": "ok"}, {"status": "stalled"}], "failure": failure}))\n'
        'sys.exit("busiest links\\npodsim: " + failure)'
    )
    with pytest.warns(podsim.PodsimWarning, match="stalled\n  a waits for b$"):
        assert len(podsim.run()) == 2
    assert capsys.readouterr().err == "busiest links\n"


def test_no_finished_row_raises():
    with pytest.raises(podsim.Error, match="100 days"):
        podsim.run(**TOO_SLOW, size="1PiB")


def test_a_failed_write_raises_and_keeps_the_rows():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, limits[1]))
    try:
        with pytest.raises(podsim.Error, match="cannot write 'rows.h5'") as caught:
            podsim.run(system="ideal-switch", ranks=[2, 4], output="rows.h5")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.rows.ranks.tolist() == [2, 4]


def test_a_killed_or_missing_executable_raises(stand_in, monkeypatch):
    stand_in("os.kill(os.getpid(), 9)")
    with pytest.raises(podsim.Error, match="signal 9"):
        podsim.run()
    monkeypatch.setenv("PODSIM", "absent")
    with pytest.raises(podsim.Error, match="PODSIM is 'absent'"):
        podsim.run()


def test_ctrl_c_lets_podsim_clean_up():
    over = threading.Event()

    def interrupt_once_it_writes():
        while not over.wait(0.05):
            if os.listdir():
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                return

    # A background job inherits a SIGINT that is ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_it_writes).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            podsim.run(system="ideal-switch", ranks=64, size="8GiB", engine="packet", threads=1, output="long.h5")
    finally:
        over.set()
        signal.signal(signal.SIGINT, previous)
    assert not list(Path().glob("*.part"))
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
