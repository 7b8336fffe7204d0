"""The presets against published measurements. docs/accuracy.md gives the errors that these tests bound."""

import csv
from collections import defaultdict
from statistics import mean

import pytest

SMOL = "Hugging Face's Smol Training Playbook"
ALPS = "boeschf/nccl-benchmark-on-alps-2025"
ORACLE = "oracle-quickstart/oci-gpu-quickstarts"
XXRJUN = "xxrjun/nccl-tests-cluster"

# The run, its measured time in microseconds, and the source.
CITED = [
    ("h100 --network efa --ranks 128 --size 1KiB", 235, SMOL),
    ("h100 --network efa --ranks 128 --size 4GiB", 27_200, SMOL),
    ("h100 --network efa --ranks 128 --collective all-to-all --size 4KiB", 745, SMOL),
    ("h100 --network efa --ranks 128 --collective send-recv --size 4GiB", 201_000, SMOL),
    ("gh200 --ranks 128 --size 4GiB", 92_000, ALPS),
    ("gh200 --ranks 2048 --size 1KiB", 175, ALPS),
    ("gh200 --ranks 2048 --size 4GiB", 121_000, ALPS),
    ("h100 --ranks 80 --collective all-to-all --size 32MiB", 970, XXRJUN),
    ("h100 --ranks 80 --collective send-recv --size 32MiB", 2270, XXRJUN),
    ("gb200-nvl72 --ranks 64 --size 8GiB", 19_000, ORACLE),
    ("gb200-nvl72 --ranks 192 --ranks-per-domain 64 --size 8GiB", 22_800, ORACLE),
    ("gb200-nvl72 --ranks 32 --collective all-gather --size 1KiB", 56.7, "Google Cloud's NCCL test of A4X"),
]


def test_a_dozen_cited_figures_are_met_as_closely_as_two_like_clusters_agree(podsim):
    errors = {run: abs(podsim.time(f"run --system {run}") * 1e6 / measured - 1) for run, measured, _ in CITED}
    assert mean(errors.values()) <= 0.16, errors
    assert max(errors.values()) <= 0.4, errors


def errors_by_series(podsim, table):
    series = defaultdict(list)
    with table.open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            series[row["series"]].append(row)
    for points in series.values():
        sizes = ",".join(point["size_bytes"] for point in points)
        rows = podsim.rows(
            "run --system {system} {flags} --collective {collective}".format(**points[0]) + f" --size {sizes}"
        )
        ratios = (row["time_s"] * 1e6 / float(point["time_us"]) for row, point in zip(rows, points, strict=True))
        yield rows[0]["ranks"], mean(abs(ratio - 1) for ratio in ratios)


@pytest.mark.slow
def test_the_error_on_small_clusters(podsim, published):
    assert mean(error for _, error in errors_by_series(podsim, published("measurements/collectives.csv"))) <= 0.07


@pytest.mark.slow
def test_the_error_at_scale(podsim, published):
    errors = list(errors_by_series(podsim, published("measurements/collectives-at-scale.csv")))
    assert mean(error for _, error in errors) <= 0.15
    assert mean(error for ranks, error in errors if ranks >= 128) <= 0.18


def test_a_small_all_reduce_on_a_whole_nvl72_takes_about_what_nccl_expects(podsim):
    # NCCL 2.30's tuning.cc expects 25 us.
    assert 25e-6 <= podsim.time("run --system gb200-nvl72 --ranks 72 --size 1KiB") < 50e-6


def test_an_all_gather_is_no_faster_on_two_racks_than_on_one(podsim):
    one, two = (
        podsim.rows(f"run --system gb200-nvl72 --ranks {ranks} --collective all-gather --size 1KiB..16GiB")
        for ranks in (72, 144)
    )
    assert [row["size_bytes"] for row, other in zip(two, one, strict=True) if row["time_s"] < other["time_s"]] == []
