"""What --fast-forward shows, warns of and refuses. tests/engine/fast_forward_test.cpp checks its times."""

import h5py

RUN = "run --system roce --ranks 4 --collective all-to-all --size 1GiB"
FAST = f"{RUN} --engine packet --fast-forward"


def test_a_row_that_skipped_is_approximate_and_the_table_says_why(podsim):
    (row,) = podsim.rows(FAST)
    assert row["approximate"]
    assert 0.9 < row["skipped"] < 1
    table = podsim.text(FAST)
    assert "# ~ --fast-forward skipped" in table
    assert "ECMP" not in table


def test_without_the_flag_nothing_is_skipped(podsim):
    rows = podsim.rows("run --system roce --ranks 4 --size 16MiB --engine flow,packet")
    assert [(row["approximate"], row["skipped"]) for row in rows] == [(False, None), (False, 0)]
    assert "skipped" not in podsim.text("run --system roce --ranks 4 --size 16MiB --engine flow,packet")


def test_the_flag_warns_unless_some_row_runs_packets(podsim):
    assert "--fast-forward has no effect" in podsim.call(f"{RUN} --fast-forward").stderr
    assert "no effect" not in podsim.call(f"{RUN} --fast-forward --engine flow,packet").stderr


def test_the_limit_on_events_counts_only_what_is_simulated(podsim):
    assert "--max-events" in podsim.refusal(f"{RUN} --engine packet --max-events 1e6")
    assert podsim.rows(f"{FAST} --max-events 1e6")[0]["status"] == "ok"
    assert "--max-events" in podsim.refusal(f"{FAST} --max-events 1e6 --set scale_out.loss_rate=1e-4")
    stopped = podsim.call(f"{FAST} --max-events 100")
    assert stopped.returncode != 0
    assert "--fast-forward could skip only" in stopped.stdout + stopped.stderr


def test_skipped_pauses_count_for_the_row_and_its_links_alike(podsim):
    with open("incast.csv", "w") as file:
        file.write("src,dst,bytes\n1,0,500MB\n2,0,500MB\n")
    line = "replay incast.csv --system roce --ranks 4 --engine packet --set scale_out.pause_at=200kB"
    (exact,), (fast,) = podsim.rows(line), podsim.rows(f"{line} --fast-forward -o out.h5")
    assert fast["skipped"] > 0.5
    assert abs(fast["pauses"] / exact["pauses"] - 1) < 0.2
    with h5py.File("out.h5") as file:
        assert file["detail/0/links/pauses"][:].sum() == fast["pauses"]
