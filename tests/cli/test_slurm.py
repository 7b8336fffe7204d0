import random
from pathlib import Path

import h5py
import pytest

SERVERS = """
[scale_up]
kind = "switched"
chips = 4
bandwidth = "400 GB/s"
latency = "0 us"
[scale_out]
kind = "clos"
bandwidth = "50 GB/s"
latency = "0 us"
balancing = "spray"
oversubscription = 4
"""
TREE = "SwitchName=big Nodes=n[01-04]\nSwitchName=small Nodes=n[05-06]\nSwitchName=top Switches=big,small\n"
SITE = "--system servers.toml --slurm-topology topology.conf"


@pytest.fixture(autouse=True)
def site(podsim):
    Path("servers.toml").write_text(SERVERS)
    Path("topology.conf").write_text(TREE)


def chips(podsim, line):
    podsim.text(f"run {line} --size 1KiB -o out.h5 --force")
    with h5py.File("out.h5") as file:
        return file["detail/0/ranks/chip"][:].tolist()


@pytest.mark.parametrize("engine", ["flow", "packet"])
def test_each_leaf_has_the_uplinks_of_its_own_size(podsim, engine):
    # Four chips send 10 MB each to the next node. Within a leaf they have 4 NICs; the small leaf has 8 / 4 uplinks.
    Path("shift.csv").write_text("src,dst,bytes\n" + "".join(f"{chip},{chip + 4},10MB\n" for chip in range(4)))
    for nodes, links in (("n01,n04", 4), ("n[05-06]", 4), ("n04,n05", 2), ("n06,n01", 2)):
        time = podsim.time(f"replay shift.csv {SITE} --nodes {nodes} --engine {engine}")
        assert time == pytest.approx(40e6 / (links * 50e9), rel=0.02)


def test_uplinks_keep_the_ratio_exact_over_several_parents_and_levels(podsim):
    Path("topology.conf").write_text(
        "SwitchName=top Switches=s[1-4]\nSwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\n"
        + "".join(f"SwitchName=s{spine} Switches={leaf}\n" for spine, leaf in enumerate("aaab", 1))
    )
    # 8 chips send 1 GB each over 8 / 4 / 2 links' worth of the core.
    line = f"run {SITE} --collective send-recv --group-size 2 --group-stride 8 --size 1GB"
    assert podsim.time(f"{line} --set scale_out.core_oversubscription=2") == pytest.approx(8 / 50)


@pytest.mark.parametrize(
    "work",
    [
        "run --size 64KiB,1GiB --collective all-reduce,all-to-all,all-gather",
        "run --size 1MiB --algorithm in-switch --engine packet",
        "run --collective dispatch --model deepseek-v3",
        "train --model llama-3.1-8b --tp 4 --pp 2 --zero 1",
        "train --model llama-3.1-8b --global-batch 16 --layout best",
    ],
)
def test_a_job_within_a_leaf_runs_as_on_a_fabric_of_its_own(podsim, work):
    line = f"{work} --system h100 --set scale_out.wiring=top-of-rack"
    alone = podsim.rows(f"{line} --ranks 16")
    for part in ("--slurm-topology topology.conf --nodes n[03-04]", "--fabric-chips 96 --ranks 16"):
        rows = podsim.rows(f"{line} {part}")
        assert [(row["ranks"], row.get("algorithm")) for row in rows] == [(16, row.get("algorithm")) for row in alone]
        assert [row["time_s"] for row in rows] == pytest.approx([row["time_s"] for row in alone], rel=0.01)


def test_ranks_follow_the_host_list(podsim):
    assert chips(podsim, f"{SITE} --nodes n06,n[01-02]") == [20, 21, 22, 23, *range(8)]
    assert chips(podsim, f"{SITE} --nodes n06,n[01-02] --ranks-per-domain 2 --ranks 5") == [20, 21, 0, 1, 4]


def test_host_lists_expand_as_slurm_does(podsim):
    generator = random.Random(16)
    for _ in range(5):
        width, first = generator.randint(1, 3), generator.randint(0, 9)
        names = [f"r{rack}n{node:0{width}}-ib" for rack in (1, 3) for node in range(first, first + 3)]
        Path("topology.conf").write_text(f"SwitchName=s Nodes=r[1,3]n[{first:0{width}}-{first + 2}]-ib\n")
        order = generator.sample(range(6), 6)
        assert chips(podsim, f"{SITE} --nodes {','.join(names[node] for node in order)}")[::4] == [4 * n for n in order]


def test_blocks_are_racks_of_trays(podsim):
    Path("topology.conf").write_text("BlockName=a Nodes=t[01-17]\nBlockName=b Nodes=t[18-35]\nBlockSizes=18\n")
    line = "--system gb200-nvl72 --slurm-topology topology.conf"
    assert chips(podsim, f"{line} --nodes t[17-18]") == [*range(64, 68), *range(72, 76)]
    assert podsim.rows(f"run {line} --collective all-to-all")[0]["ranks"] == 35 * 4
    assert "topology.conf:1: the block 'a' has 17 nodes of 8" in podsim.refusal(
        "run --system h100 --slurm-topology topology.conf"
    )


def test_a_rack_is_not_taken_for_one_node_in_silence(podsim):
    line = f"run {SITE} --set scale_up.chips=32 --size 1KiB"
    assert "taken to have 32 chips" in podsim.call(line).stderr
    assert [row["ranks"] for row in podsim.rows(f"{line} --chips-per-node 4,8")] == [24, 48]


def test_a_node_under_several_leaves_has_rails(podsim):
    Path("topology.conf").write_text(
        "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[1-2]\nSwitchName=s Switches=a,b\n"
    )
    # Two chips of one rail send 1 GB each along it, or through its leaf's 4 / 4 uplinks to the other rail.
    for shift, seconds in ((4, 1 / 50), (5, 2 / 50)):
        Path("pairs.csv").write_text(f"src,dst,bytes\n0,{shift},1GB\n2,{2 + shift},1GB\n")
        assert podsim.time(f"replay pairs.csv {SITE}") == pytest.approx(seconds)


def test_separate_trees_warn_and_fail_only_a_job_that_spans_them(podsim):
    Path("topology.conf").write_text("SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n3\n")
    within = podsim.call(f"run {SITE} --nodes n[1-2]")
    assert (within.returncode, podsim.call(f"run {SITE} --nodes n[2-3]").returncode) == (0, 1)
    assert "no switch joins 'a' and 'b'" in within.stderr


def test_a_scenario_runs_again_without_the_file(podsim):
    Path("study.toml").write_text(
        'system = "h100"\nslurm_topology = "topology.conf"\nnodes = ["n01,n02", "n[03-05]"]\n'
    )
    rows = podsim.rows("run study.toml --collective all-to-all --set scale_out.oversubscription=8 -o out.h5")
    assert [(row["nodes"], row["ranks"]) for row in rows] == [("n01,n02", 16), ("n[03-05]", 24)]
    Path("topology.conf").write_text(TREE.replace("01-04", "01-03").replace("05-06", "04-06"))
    line = "run study.toml --collective all-to-all --set scale_out.oversubscription=8 -o out.h5 --resume"
    assert "slurm_topology was" in podsim.refusal(line)
    Path("topology.conf").unlink()
    Path("again.toml").write_text(podsim.text("show out.h5 --scenario 1"))
    (again,) = podsim.rows("run again.toml")
    assert all(again[name] == rows[1][name] for name in ("time_s", "network_usd", "slurm_topology"))


def test_a_file_as_people_write_it_reads_like_a_clean_one(podsim):
    line = f"run {SITE} --collective all-to-all"
    clean = podsim.time(line)
    text = '\ufeff# ours\n\nswitchname = big\tNODES="n[01-02],n03,n04" # x\n'
    text += "Nodes=n05, n06\xa0SwitchName=small\nSwitchName=top \\\n Switches=big,small"
    Path("topology.conf").write_bytes(text.replace("\n", "\r\n").encode())
    assert podsim.time(line) == clean


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("SwitchName=x n[7-8]", "is not KEY=VALUE"),
        ("SwitchName=x Node=n7", "unknown key 'Node'"),
        ("SwitchName=x", "either Nodes or Switches"),
        ("BlockName= Nodes=n7", "give each key one value"),
        ("SwitchName=x Nodes=", "Nodes has no value"),
        ("SwitchName=big Nodes=n7", "already on line 1"),
        ("SwitchName=x Nodes=n[7-8", "without its ]"),
        ("SwitchName=x Nodes=n[8-7]", "runs backwards"),
        ("SwitchName=x Nodes=n[a-b]", "not a number or a range"),
        ("SwitchName=x Nodes=n7,n7", "listed twice"),
        ("SwitchName=x Nodes=n[0-2097152]", "limit of 2,097,152 names"),
        ("SwitchName=x Nodes=" + "n[1-999999999999]" * 4, "limit of 2,097,152 names"),
        ("SwitchName=x Switches=y", "no line has SwitchName='y'"),
        ("SwitchName=x Switches=top,x", "form a loop"),
        ("BlockName=x Nodes=n[01-07]", "'n07' is under no switch"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(podsim, line, message):
    Path("topology.conf").write_text(f"{TREE}{line}\n")
    refusal = podsim.refusal(f"run {SITE}")
    assert "topology.conf:4: " in refusal
    assert message in refusal


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"{SITE} --nodes n1", "--nodes: the node 'n1' is not in topology.conf"),
        (f"{SITE} --nodes n01,n01", "listed twice"),
        (f"{SITE} --nodes n[0-2097152]", "limit of 2,097,152 names"),
        (f"{SITE} --nodes n01 --ranks 5", "--nodes gives only 4 chips"),
        (f"{SITE} --chips-per-node 3", "do not divide"),
        (f"{SITE} --fabric-chips 8", "keep one"),
        ("--system h100 --nodes n01", "needs --slurm-topology"),
        ("--system ideal-switch --slurm-topology topology.conf", "needs a system with a scale-out network"),
        ("--system h100 --fabric-chips 8 --ranks 9", "--fabric-chips gives only 8 chips"),
    ],
)
def test_a_job_that_does_not_fit_its_cluster_is_refused(podsim, flags, message):
    assert message in podsim.refusal(f"run {flags}")


def test_keys_that_the_file_replaces_get_a_warning(podsim):
    assert "the Slurm topology gives the wiring" in podsim.call(f"run {SITE} --set scale_out.chips_per_leaf=2").stderr
    assert podsim.call(f"run {SITE} --set scale_out.oversubscription=2 --set scale_out.ports=32").stderr == ""


@pytest.mark.parametrize("engine", ["flow", "packet"])
def test_a_fault_says_which_switch_of_the_file_it_hits(podsim, engine):
    # Four chips send 10 MB each over the one of the small leaf's two uplinks that is left.
    line = f"run {SITE} --nodes n[04-05] --collective send-recv --group-size 2 --group-stride 4 --size 10MB"
    line += f" --fault link:leaf1-spine0.0:down --engine {engine}"
    assert podsim.time(line) == pytest.approx(40e6 / 50e9, rel=0.02)
    assert "a fault's leaf1 is 'small' in topology.conf" in podsim.call(line).stderr


def test_random_domains_keeps_servers_whole(podsim):
    line = "--system servers.toml --placement random-domains"
    orders = [chips(podsim, f"{line} --ranks 34 --seed {seed}") for seed in range(3)]
    assert len(set(map(tuple, orders))) == 3
    for order in orders:
        assert sorted(order) == list(range(34))
        assert all(chip == order[rank - rank % 4] + rank % 4 for rank, chip in enumerate(order))
    spread = chips(podsim, f"{line} --ranks 8 --fabric-chips 4000")
    assert [chip % 4 for chip in spread] == [0, 1, 2, 3] * 2
    assert max(spread) > 8


def test_a_placement_file_names_chips_of_a_larger_fabric(podsim):
    Path("chips.txt").write_text("".join(f"{chip}\n" for chip in [*range(16), *range(96, 112)]))
    # 16 chips of one leaf send 1 GB each over its 32 / 4 uplinks.
    line = "run --system servers.toml --placement chips.txt --collective send-recv --size 1GB"
    line += " --group-size 2 --group-stride 16"
    assert podsim.time(f"{line} --fabric-chips 128") == pytest.approx(16 / 8 / 50)
    assert "or give --fabric-chips" in podsim.refusal(f"{line} --ranks 32")
