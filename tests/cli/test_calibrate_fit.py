"""Fitting a system to measurements, and what the fit says of larger jobs."""

import json
import math
import random
import re
import subprocess
import sys
from pathlib import Path
from statistics import mean

import pytest
from test_calibrate import HEADER, KNOWN, POINTS, RING, log, save, written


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
