"""Dispatch and combine. docs/experts.md gives the errors that the last two tests bound."""

import csv
from math import comb
from pathlib import Path
from statistics import mean

import pytest

SERVERS = """
basis = "textbook"

[scale_up]
kind = "switched"
chips = 8
bandwidth = "450 GB/s"
latency = "0 us"

[scale_out]
kind = "clos"
ports = 0
bandwidth = "50 GB/s"
latency = "0 us"
balancing = "spray"
"""
TOKENS = "--hidden 7168 --experts 256 --top-k 8"
RANK_BYTES = 4096 * 7168 * 2
DISPATCH = f"run --system h100 --collective dispatch {TOKENS}"


def chance(experts, among=256):
    return 1 - comb(among - experts, 8) / comb(among, 8)


@pytest.fixture
def servers(podsim):
    Path("servers.toml").write_text(SERVERS)
    return lambda flags: podsim.rows(f"run --system servers.toml {TOKENS} {flags}")


@pytest.mark.parametrize("collective", ["dispatch", "combine"])
@pytest.mark.parametrize(
    ("flags", "seconds"),
    [
        ("--ranks 8 --algorithm direct", 7 * RANK_BYTES / 450e9),
        ("--ranks 8 --algorithm per-rank", 7 * chance(32) * RANK_BYTES / 450e9),
        ("--ranks 8 --algorithm per-domain", 7 * chance(32) * RANK_BYTES / 450e9),
        ("--ranks 8 --algorithm direct --precision fp8", 7 * 4096 * 7392 / 450e9),
        ("--ranks 32 --algorithm direct", 6 * RANK_BYTES / 50e9),
        ("--ranks 32 --algorithm per-rank", 24 * chance(8) * RANK_BYTES / 50e9),
        ("--ranks 32", 3 * chance(64) * RANK_BYTES / 50e9),
        ("--ranks 64 --top-domains 4", 7 * 4 / 8 * chance(32, among=128) * RANK_BYTES / 50e9),
        ("--ranks 64 --group-size 8 --group-stride 8", 7 * chance(32) * RANK_BYTES / 50e9),
        ("--ranks 32 --fault link:chip0-leaf0:50%", 3 * chance(64) * RANK_BYTES / 25e9),
    ],
)
def test_a_textbook_system_takes_the_time_of_its_busiest_link(servers, collective, flags, seconds):
    (row,) = servers(f"--collective {collective} {flags}")
    assert row["time_s"] == pytest.approx(seconds, rel=0.002)
    assert row["bound_s"] <= row["time_s"]


def test_the_best_algorithm_meets_the_bound(servers):
    for row in servers("--collective dispatch --ranks 8,32"):
        assert row["time_s"] == pytest.approx(row["bound_s"], rel=0.002)


def test_with_few_tokens_the_hops_follow_each_other(servers):
    (row,) = servers("--collective dispatch --ranks 32 --algorithm per-domain --rank-tokens 32")
    assert row["time_s"] == pytest.approx(32 * 14336 * 3 * (chance(64) / 50e9 + 7 * chance(8) / 450e9), rel=1e-4)


def test_direct_is_an_all_to_all_of_every_copy_with_the_same_skew(podsim, servers):
    (row,) = servers("--collective dispatch --ranks 16 --algorithm direct --skew 0.7")
    assert row["size_bytes"] == 8 * RANK_BYTES
    line = f"run --system servers.toml --ranks 16 --collective all-to-all --size {row['size_bytes']} --skew 0.7"
    assert row["time_s"] == pytest.approx(podsim.time(line))


@pytest.mark.parametrize("system", ["h100 --ranks 32", "h100 --ranks 20", "mi300x --ranks 16", "tpu-v4 --ranks 64"])
def test_the_engines_agree(podsim, system):
    line = f"run --system {system} {TOKENS} --rank-tokens 128 --collective dispatch,combine --algorithm all"
    flow, packet = (podsim.rows(f"{line} --engine {engine}") for engine in ("flow", "packet"))
    assert [row["algorithm"] for row in flow] == ["direct", "per-rank", "per-domain"] * 2
    assert [row["time_s"] for row in packet] == pytest.approx([row["time_s"] for row in flow], rel=0.1)


def test_a_torus_folds_to_the_same_time(podsim):
    line = f"run --system tpu-v4 --ranks 64 --collective dispatch {TOKENS} --rank-tokens 64 --engine flow,packet"
    folded, whole = podsim.rows(line), podsim.rows(f"{line} --no-fold")
    assert [(row["fold"], row["time_s"]) for row in folded] == [(64, row["time_s"]) for row in whole]


def test_a_model_supplies_what_the_flags_leave_out(podsim):
    def described(flags):
        (row,) = podsim.rows(f"run --system h100 --collective combine {flags}")
        return [row[column] for column in ("hidden", "experts", "top_k", "top_domains")]

    assert described("--model deepseek-v3 --ranks 64") == [7168, 256, 8, 4]
    assert described("--model deepseek-v3 --ranks 128") == [7168, 256, 8, 8]  # a group of experts spans two servers
    assert described("--model deepseek-v3 --ranks 64 --top-k 6 --top-domains 0") == [7168, 256, 6, 0]
    assert described("--model mixtral-8x7b") == [4096, 8, 2, 0]
    assert described("--model llama-3.1-8b --experts 16 --top-k 1") == [4096, 16, 1, 0]


def test_the_costs_are_the_kernels_own(podsim):
    line = f"{DISPATCH} --ranks 32 --rank-tokens 1 --algorithm direct"
    one, two = podsim.rows(f"{line} --set library.experts.peer_latency=1us,2us")
    assert two["time_s"] - one["time_s"] == pytest.approx(24e-6)
    assert podsim.time(f"{line} --set library.peer_latency=1ms") == podsim.time(line)
    assert "has no effect on dispatch" in podsim.call(f"{line} --set library.peer_latency=1ms").stderr
    assert podsim.time(f"{line} --network efa") > 2 * podsim.time(line)
    assert podsim.rows(f"{DISPATCH} --ranks 32")[0]["bottleneck"] == "nic"


def test_a_library_may_offer_only_some_algorithms(podsim):
    (row,) = podsim.rows(f"{DISPATCH} --ranks 32 --set library.algorithms=ring,dispatch:direct")
    assert row["algorithm"] == "direct"


def test_only_runs_like_the_benchmarks_are_measured(podsim):
    def evidence(flags):
        return podsim.rows(f"{DISPATCH} --ranks 32 --rank-tokens 8192 {flags}")[0]["evidence"]

    assert evidence("--algorithm per-domain") == evidence("--model deepseek-v3") == "measured"
    for flags in ("--algorithm direct", "--top-domains 2", "--skew 1", "--network efa", "--placement random"):
        assert evidence(flags) == "extrapolated", flags


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (f"{DISPATCH} --size 1MiB", "--size: does not apply to dispatch"),
        (f"{DISPATCH} --protocol ll", "--protocol: does not apply to dispatch"),
        (f"{DISPATCH} --algorithm ring", "choose direct, per-rank, per-domain or auto"),
        (f"{DISPATCH} --ranks 512", "--experts: 256 experts leave some of a group's 512 ranks without one"),
        (f"{DISPATCH} --ranks 128 --ranks-per-domain 1 --top-domains 3", "set --top-domains to 4 or more"),
        ("run --system h100 --collective dispatch --model deepseek-v3 --top-k 257", "cannot visit 257 of 256"),
        ("run --system h100 --collective combine --hidden 64 --experts 8", "combine needs --top-k"),
        ("run --system h100 --collective combine --model llama-3.1-8b", "llama-3.1-8b has no experts"),
        ("run --system h100 --top-k 8", "--top-k: is only for --collective dispatch or combine"),
        ("run --system h100 --precision fp8", "--precision: does not apply"),
        ("run --system h100 --model deepseek-v3", "use `podsim train`"),
        ("run jobs.toml", "dispatch runs only by itself"),
    ],
)
def test_bad_input_is_refused(podsim, line, complaint):
    Path("jobs.toml").write_text('system = "h100"\n[[job]]\nranks = 8\ncollective = "dispatch"\n')
    assert complaint in podsim.refusal(line)


H800 = "h100 --set scale_up.links=8"

# The run, and its measured time in microseconds. The H800's are from docs/legacy.md of deepseek-ai/DeepEP, and the
# GB200's are TensorRT-LLM's, from ai-dynamo/aiconfigurator.
CITED = [
    (f"{H800} --ranks 8 --collective dispatch --algorithm per-rank --precision fp8", 1049),
    (f"{H800} --ranks 32 --collective combine --algorithm per-domain", 3745),
    (f"{H800} --ranks 16 --collective dispatch --algorithm direct --rank-tokens 128 --precision fp8", 118),
    (f"{H800} --ranks 256 --collective combine --algorithm direct --rank-tokens 128", 360),
    ("gb200-nvl72 --ranks 32 --collective dispatch --algorithm direct --rank-tokens 1 --precision fp8", 12.4),
    ("gb200-nvl72 --ranks 32 --collective combine --algorithm direct", 923.7),
]


@pytest.mark.parametrize(("run", "measured"), CITED)
def test_a_cited_figure_is_met(podsim, run, measured):
    assert podsim.time(f"run --system {run} {TOKENS}") * 1e6 == pytest.approx(measured, rel=0.1)


def test_the_error_on_published_measurements(podsim, published):
    with published("measurements/expert-exchange.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    ratios = (podsim.time("run --system {system} {flags}".format(**row)) * 1e6 / float(row["time_us"]) for row in rows)
    assert mean(abs(ratio - 1) for ratio in ratios) <= 0.08
