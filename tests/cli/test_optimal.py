"""`--algorithm optimal` as a user meets it."""

import pytest

ADVICE = "--algorithm optimal"
RING = "run --system ideal-torus --shape 8 --size 1GB --collective all-gather"
DEAD_NIC = "run --system h100 --ranks 16 --collective all-gather --fault link:chip3-leaf3:down"


def test_the_table_suggests_it_only_where_faults_cost_much(podsim):
    slow = f"{RING} --fault link:chip0-chip1:25%"
    assert ADVICE in podsim.text(slow)
    assert ADVICE not in podsim.text(RING)
    assert ADVICE not in podsim.text(f"{RING} --fault link:chip0-chip1:down")  # a line is at its bound
    assert ADVICE not in podsim.text(f"{slow} --algorithm auto,optimal")
    assert ADVICE not in podsim.text(f"{slow} --format csv")


def test_other_chips_relay_for_a_dead_nic(podsim):
    failed = podsim.call(DEAD_NIC)
    assert failed.returncode == 1 and ADVICE in failed.stdout
    (row,) = podsim.rows(f"{DEAD_NIC} --algorithm optimal")
    # That chip gets 15/16 GiB over 450 GB/s of NVLink.
    assert row["bound_s"] == pytest.approx(15 / 16 * 2**30 / 450e9)
    assert row["bound_s"] < row["time_s"] < 1.3 * row["bound_s"]


def test_a_group_that_no_relay_can_join_fails_its_row(podsim):
    done = podsim.call(f"{RING} --algorithm optimal --fault link:chip0-chip1:down --fault link:chip1-chip2:down")
    assert done.returncode == 1 and "cut chip1 off" in done.stderr


def test_the_bound_of_a_broken_ring_is_its_middle_link(podsim):
    (row,) = podsim.rows(f"{RING.replace('all-gather', 'all-to-all')} --fault link:chip0-chip1:down")
    assert row["bound_s"] == pytest.approx(16 * 125e6 / 50e9)


def test_a_stored_row_runs_again_and_threads_change_nothing(podsim, tmp_path):
    line = "run --system h100 --ranks 16 --fault link:chip3-leaf3:25% --size 1KiB,1GiB --algorithm optimal"
    times = [row["time_s"] for row in podsim.rows(f"{line} --threads 2 -o out.h5")]
    assert times == [row["time_s"] for row in podsim.rows(f"{line} --threads 1")]
    for row, time_s in enumerate(times):
        (tmp_path / "again.toml").write_text(podsim.text(f"show out.h5 --scenario {row}"))
        assert podsim.time("run again.toml") == time_s


def test_a_training_step_wins_back_most_of_what_a_slow_nic_costs(podsim):
    line = "train --system h100 --ranks 16 --model llama-3.1-8b --zero 3"
    healthy = podsim.time(line)
    library, optimal = podsim.rows(f"{line} --fault link:chip3-leaf3:5% --algorithm auto,optimal")
    assert optimal["time_s"] - healthy < 0.25 * (library["time_s"] - healthy)
    assert library["time_s"] > 1.5 * healthy
    assert "auto or optimal" in podsim.refusal(f"{line} --algorithm ring")


def test_a_trace_runs_over_a_dead_nic(podsim):
    line = f"replay {podsim.root}/configs/import/step --system h100 --ranks 16 --fault link:chip3-leaf3:down"
    assert podsim.call(line).returncode == 1
    assert podsim.rows(f"{line} --algorithm optimal")[0]["algorithm"] == "optimal"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("run --system h100 --ranks 1032", "up to 1,024 ranks, not 1,032"),
        ("train --system h100 --ranks 2048 --model llama-3.1-8b", "up to 1,024 ranks"),
        ("run --system h100 --protocol ll", "choose simple or auto"),
        ("run --system h100 --collective send-recv", "not an algorithm for send-recv"),
        ("run --system h100 --collective all-to-all --skew 1", "only 'direct'"),
    ],
)
def test_what_it_cannot_do_is_refused(podsim, line, reason):
    assert reason in podsim.refusal(f"{line} --algorithm optimal")


def test_an_exported_schedule_replays_over_its_dead_nic(podsim):
    fabric = "--system h100 --ranks 4 --ranks-per-domain 2 --fault link:chip1-leaf1:down --size 1GB"
    time_s = podsim.time(f"run {fabric} --collective all-gather --algorithm optimal --export relay.xml")
    (row,) = podsim.rows(f"replay relay.xml {fabric}")
    assert row["time_s"] == pytest.approx(time_s, rel=0.05)
    assert row["builtin_s"] is None


def test_a_row_names_the_library_algorithm_that_stands_in(podsim):
    (row,) = podsim.rows("run --system h100 --algorithm optimal")
    assert (row["algorithm"], row["stand_in"]) == ("optimal", "in-switch")


def test_the_table_says_what_no_schedule_can_do(podsim):
    line = "run --system h100 --collective all-gather --algorithm optimal"
    assert "striped or sprayed" in podsim.text(f"{line} --fault link:chip0-switch0:25%")
    assert "scale_out.relay" in podsim.call(f"{DEAD_NIC} --algorithm optimal --group-size 2 --group-stride 8").stdout
    assert ADVICE not in podsim.text(f"{RING} --fault link:chip0-chip1:25%@1us")
