import json
from collections import Counter
from pathlib import Path

import pytest

BILL = ("scale_out_switches", "transceivers", "network_usd", "network_watts")
SWEEP = "run --system ideal-clos --ranks 128 --collective all-to-all"


def bill(row):
    return tuple(row[name] for name in BILL)


def test_a_clos_pays_for_every_port_and_two_transceivers_a_link(podsim):
    # 160 chips take 5 leaves of 32 uplinks, and 4 spines with 40 of their 64 ports in use.
    line = "--system roce --ranks 160"
    ports, transceivers = 9 * 64, 2 * (160 + 5 * 32)
    expected = (9, transceivers, 700 * ports + 200 * transceivers, 18 * ports + 9 * transceivers)
    for command in ("topology", "run", "train --model llama-3.1-8b --zero 3"):
        assert bill(podsim.rows(f"{command} {line}")[0]) == expected
    assert bill(podsim.rows(f"topology {line} --fault switch:spine0:down")[0]) == expected
    assert bill(podsim.rows(f"topology {line} --set scale_out.planes=4")[0]) == tuple(4 * each for each in expected)

    faster = f"topology {line} --set scale_out.bandwidth=800Gb/s"
    assert bill(podsim.rows(faster)[0])[2:] == (2 * expected[2], 2 * expected[3])
    (row,) = podsim.rows(f"{faster} --set scale_out.switch_port_usd=1 --set scale_out.transceiver_watts=0")
    assert bill(row)[2:] == (ports + 400 * transceivers, 36 * ports)


def test_a_slowed_uplink_costs_a_whole_one(podsim):
    # 3:1 gives each of 2 leaves 11 uplinks, to one spine.
    (row,) = podsim.rows(
        "topology --system roce --ranks 64 --set scale_out.chips_per_leaf=32 --set scale_out.oversubscription=3"
    )
    assert row["network_usd"] == 700 * 3 * 64 + 200 * 2 * (64 + 22)


@pytest.mark.parametrize(
    "fabric",
    [
        "h100 --ranks 72",
        "gb200-nvl72 --ranks 150 --set scale_out.oversubscription=3",
        "roce --ranks 50 --set scale_out.ports=8",
        "mi300x --ranks 24",
        "h100 --ranks 72 --set scale_out.planes=2",
        "h100 --ranks 320 --set scale_out.wiring=rail-only --set scale_out.ports=32 --set scale_out.planes=2",
        "h100 --slurm-topology {root}/configs/slurm/topology.conf --set scale_out.oversubscription=3",
    ],
)
def test_an_export_has_the_switches_and_cables_of_the_bill(podsim, fabric):
    (row,) = podsim.rows(f"topology --system {fabric.format(root=podsim.root)} --export graph.json")
    links = json.loads(Path("graph.json").read_text())["links"]
    cables = [link for link in links if link["network"] == "scale_out"]
    ports = Counter(link[end] for link in cables for end in ("source", "target") if not link[end].startswith("chip"))
    assert (row["scale_out_switches"], row["transceivers"]) == (len(ports), 2 * len(cables))

    # A graph's switches have only the ports in use.
    (imported,) = podsim.rows(
        "topology --system graph.json --set scale_out.switch_port_usd=1 --set scale_out.transceiver_usd=0"
    )
    assert bill(imported)[:3] == (len(ports), 2 * len(cables), sum(ports.values()))


def test_the_table_by_tier_keeps_the_scale_up_network_apart(podsim):
    lines = [line.split() for line in podsim.text("topology --system h100 --ranks 512").split("\n\n")[1].splitlines()]
    assert [line[:4] for line in lines[1:]] == [
        ["leaf", "16", "1024", "512"],
        ["spine", "8", "512", "512"],
        ["scale-out", "24", "1536", "1024"],
        ["scale-up", str(64 * 4), "-", str(512 * 18)],
    ]
    assert "usd" not in podsim.text("topology --system h100")


def test_a_price_keeps_the_evidence_and_warns_only_without_a_network(podsim):
    Path("mine.toml").write_text('extends = "h100"\ncompared = ["all-reduce ranks=8..16 size=1GiB"]\n')
    line = "run --system mine.toml --set scale_out.transceiver_usd=1"
    done = podsim.call(f"{line} --ranks 16 --format json")
    assert (json.loads(done.stdout)["results"][0]["evidence"], done.stderr) == ("measured", "")
    assert "network_usd" in podsim.text(f"{line} --ranks 16")
    assert "has no effect, since the ranks fit one domain" in podsim.call(line).stderr


def test_the_cheapest_are_picked_for_each_size(podsim):
    # Three quarters of a large all-to-all leave a leaf, so only 1:1 and 1.25:1 keep up. A tiny one is all latency.
    line = f"{SWEEP} --size 1GiB,128 --algorithm direct --set scale_out.oversubscription=1,1.25,4"
    rows = podsim.rows(f"{line} --cheapest-within 3%")
    picked = [(row["size_bytes"], row["scale_out.oversubscription"]) for row in rows]
    assert picked == [(2**30, 1.25), (2**30, 1), (128, 4), (128, 1.25), (128, 1)]
    text = podsim.text(f"{line} --cheapest-within 3%")
    assert "network_usd" in text
    assert "such as 3%" in podsim.refusal(f"{line} --cheapest-within 3")
    assert "for each of 2 workloads, cheapest first: 5 of 6 rows" in text


def test_a_results_file_keeps_every_row_for_another_margin(podsim):
    line = f"{SWEEP} --set scale_out.oversubscription=1,2,4 -o out.h5"
    assert len(podsim.rows(f"{line} --cheapest-within 0")) == 1
    assert len(podsim.rows("show out.h5")) == 3
    # 2:1 takes 1.5 times as long as 1:1, and 4:1 three times.
    for again in (f"{line} --resume", "show out.h5"):
        assert [row["scale_out.oversubscription"] for row in podsim.rows(f"{again} --cheapest-within 60%")] == [2, 1]


def test_a_failed_row_is_not_picked_but_is_reported(podsim):
    # At 32:1 the one spine is the dead one.
    line = f"{SWEEP} --fault switch:spine0:down --cheapest-within 100% --format json --set scale_out.oversubscription="
    for ratios, statuses in (("1,32", [True]), ("32", [False])):
        done = podsim.call(line + ratios)
        assert done.returncode == 1
        assert "could not finish" in json.loads(done.stdout)["failure"]
        assert [row["status"] == "ok" for row in json.loads(done.stdout)["results"]] == statuses


def test_a_layout_that_does_not_fit_sets_no_pace(podsim):
    line = "train --model llama-3.1-8b --system h100 --ranks 16 --global-batch 16 --sequence 2048 --zero 0,3"
    assert [row["fits"] for row in podsim.rows(line)] == [False, True]
    assert [row["zero"] for row in podsim.rows(f"{line} --cheapest-within 100%")] == [3]
