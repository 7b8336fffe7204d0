import json
from pathlib import Path

import pytest

BLOCKS = "--system ideal-direct-connect --ranks 448"
PAIRS = "--collective send-recv --group-size 2 --size 1.25GB --group-stride"
SMALL = (
    "--system ideal-direct-connect --ranks 12 --set scale_out.chips_per_block=4 --set scale_out.ports_per_block=4 "
    "--set scale_out.ocs_ports=6"
)


def designs(podsim, line):
    return {row["design"]: row for row in podsim.rows(f"ocs engineer {line}")}


def circuits(name):
    return {tuple(circuit) for circuit in json.loads(Path(name).read_text())["circuits"]}


def write_block_flows(chips, gigabytes):
    """Each chip of a block sends its peer in another block the GB that are given for that pair of blocks."""
    lines = (
        f"{source * chips + slot},{target * chips + slot},{size}GB\n"
        for (source, target), size in gigabytes.items()
        for slot in range(chips)
    )
    Path("flows.csv").write_text("src,dst,bytes\n" + "".join(lines))


def test_three_designs_stand_side_by_side_and_the_file_runs_again(podsim):
    # A NIC sends 1.25 GB in 25 ms. Even circuits with transit keep 8 / 14 of that rate, and send 3 / 4 in transit.
    rows = designs(podsim, f"{BLOCKS} {PAIRS} 56 -o pairs.json")
    assert list(rows) == ["clos", "even", "engineered"]
    assert [row["time_s"] for row in rows.values()] == pytest.approx([0.025, 0.04375, 0.025], rel=1e-3)
    assert [row["transit_share"] for row in rows.values()] == [None, pytest.approx(0.75), 0]
    # Each chip has two cables in the Clos, and its optical port saves the transceiver at a spine.
    assert [row["transceivers"] for row in rows.values()] == [4 * 448, 3 * 448, 3 * 448]
    ends = [end for circuit in circuits("pairs.json") for end in (circuit[1:3], circuit[3:5])]
    assert len(ends) == len(set(ends)) == 448
    assert podsim.time(f"run {BLOCKS} {PAIRS} 56 --set scale_out.circuits=pairs.json") == rows["engineered"]["time_s"]
    assert "--force" in podsim.refusal(f"ocs engineer {BLOCKS} {PAIRS} 56 -o pairs.json")


def test_a_wrong_forecast_and_the_circuits_that_mend_it(podsim):
    podsim.text(f"ocs engineer {BLOCKS} {PAIRS} 56 -o now.json")
    assert designs(podsim, f"{BLOCKS} {PAIRS} 56 --from now.json")["engineered"]["moved_circuits"] == 0
    stored = designs(podsim, f"{BLOCKS} {PAIRS} 224 --set scale_out.circuits=now.json")["stored"]
    assert stored["time_s"] is None
    assert "no circuit joins leaf0 and leaf4" in stored["status"]

    before = circuits("now.json")
    jobs = f"{BLOCKS} --collective all-to-all --algorithm direct --group-size 224 --size 1GB"
    row = designs(podsim, f"{jobs} --from now.json -o now.json")["engineered"]
    assert row["time_s"] <= 1.02 * designs(podsim, jobs)["engineered"]["time_s"]
    # A pair needs about a third of its 56 circuits in a job of four, so at least that third can stay.
    assert row["moved_circuits"] == len(circuits("now.json") - before) <= 224 - 4 * 18


def test_tables_and_training_steps_are_engineered_on_any_system(podsim):
    Path("flows.csv").write_text("src,dst,bytes\n" + "".join(f"{chip},{chip + 4},1GB\n" for chip in range(4)))
    # Block 0 sends 4 GB over its four ports at best.
    assert designs(podsim, f"flows.csv {SMALL}")["engineered"]["time_s"] == pytest.approx(0.02, rel=1e-3)
    step = "--model llama-3.1-8b --system h100 --ranks 64 --tp 8 --global-batch 16"
    blocks = "--set scale_out.chips_per_block=16 --set scale_out.ports_per_block=4"
    rows = designs(podsim, f"{step} {blocks}")
    (alone,) = podsim.rows(f"train {step} {blocks} --set scale_out.kind=direct-connect")
    assert rows["engineered"]["time_s"] <= rows["even"]["time_s"] == alone["step_s"]


def test_allowing_transit_never_loses_on_engineered_circuits(podsim):
    # Block 1 receives 8, 16 and 16 GB, for which its 8 ports are best split 2, 3 and 3.
    write_block_flows(8, {(0, 1): 1, (2, 1): 2, (3, 1): 2, (0, 3): 3})
    direct, transit = podsim.rows(
        "replay flows.csv --system ideal-direct-connect --ranks 40 --set scale_out.chips_per_block=8 "
        "--set scale_out.ports_per_block=8 --set scale_out.circuits=engineered --set scale_out.routing=direct,transit"
    )
    assert direct["time_s"] == pytest.approx(16 / 150, rel=1e-3)
    assert transit["time_s"] <= direct["time_s"]


def test_circuits_are_engineered_without_knowing_the_faults(podsim):
    # Healthy, each pair gets all 56 ports, so it has no other path. Even circuits, which have 8, would fare better.
    line = f"run {BLOCKS} {PAIRS} 56 --set scale_out.circuits=engineered --fault link:leaf0-leaf1"
    assert podsim.time(f"{line}:25%") == pytest.approx(0.025 * 4, rel=1e-3)
    assert "covers all the links" in podsim.call(f"{line}:25%").stderr
    assert podsim.time(f"{line}.55:down") == pytest.approx(0.025 * 56 / 55, rel=1e-3)
    missing = podsim.call(f"{line}.56:down")
    assert missing.returncode == 1
    assert "on the circuits engineered for this row, leaf0 and leaf1 have 56 links" in missing.stderr
    assert "have 8 links" in podsim.refusal(f"{line.replace('engineered', 'even')}.8:down")


def test_a_note_says_when_blocks_are_priced_as_two_tiers(podsim):
    # A block has 4 chips and 4 optical ports.
    line = f"ocs engineer {SMALL} --set scale_out.ports="
    assert "two tiers" not in podsim.text(f"{line}8")
    note = "two tiers of switches, since its 4 chips and 4 optical ports do not fit one of 6 ports"
    assert note in podsim.text(f"{line}6")
    assert note in podsim.call(f"{line}6 --format csv").stderr


def test_jobs_are_timed_by_the_longest(podsim):
    study = f"'{podsim.root}/configs/studies/neighbours.toml' --set scale_out.chips_per_block=32"
    jobs = podsim.rows(f"run {study} --set scale_out.kind=direct-connect")
    assert designs(podsim, study)["even"]["time_s"] == max(job["time_s"] for job in jobs)


@pytest.mark.slow
def test_the_example_study_trains_on_8192_gpus(podsim):
    (row,) = podsim.rows(f"train '{podsim.root}/configs/ocs/moe-blocks.toml' --set scale_out.routing=direct")
    assert (row["ranks"], row["status"]) == (8192, "ok")


def test_version_1_of_the_file_opens(podsim):
    # Blocks 0 and 1 exchange 4 GB over three circuits, and one more through block 2.
    Path("flows.csv").write_text("src,dst,bytes\n" + "".join(f"{chip},{chip + 4},1GB\n" for chip in range(4)))
    line = f"replay flows.csv {SMALL} --set 'scale_out.circuits={podsim.root}/tests/fixtures/circuits-v1.json'"
    assert podsim.time(line) == pytest.approx(4 / 200, rel=1e-3)
    assert podsim.time(f"{line} --set scale_out.routing=direct") == pytest.approx(4 / 150, rel=1e-3)


def test_run_takes_a_file_of_circuits_and_stores_it(podsim):
    # Each block sends 4 GB to the next. Block 2 has one circuit to each other block, and transit can use both.
    Path("wiring.json").write_text((podsim.root / "tests/fixtures/circuits-v1.json").read_text())
    line = f"run {SMALL} --collective send-recv --group-size 3 --group-stride 4 --size 1GB"
    rows = podsim.rows(f"{line} --set scale_out.circuits=wiring.json --set scale_out.routing=direct,transit -o ring.h5")
    assert [row["time_s"] for row in rows] == pytest.approx([4 / 50, 4 / 100], rel=1e-3)
    Path("wiring.json").unlink()
    Path("again.toml").write_text(podsim.text("show ring.h5 --scenario 0"))
    assert podsim.time("run again.toml") == rows[0]["time_s"]
    assert "there is no file 'wiring.json'" in podsim.refusal(f"{line} --set scale_out.circuits=wiring.json")


@pytest.mark.parametrize("command", ["run", "ocs engineer"])
def test_what_does_not_suit_the_network_gets_a_warning(podsim, command):
    line = f"{command} {SMALL} --set 'scale_out.circuits={podsim.root}/tests/fixtures/circuits-v1.json'"
    assert podsim.call(line).stderr == ""
    made_for = "made for scale_out.ports_per_block = 4 and scale_out.ocs_ports = 6, but this network has"
    assert f"{made_for} 6 and 6;" in podsim.call(line.replace("ports_per_block=4", "ports_per_block=6")).stderr
    assert f"{made_for} 4 and 12;" in podsim.call(line.replace("ocs_ports=6", "ocs_ports=12")).stderr
    unread = "scale_out.reconfigure_time has no effect, since only `podsim ocs schedule` reads it"
    assert unread in podsim.call(f"{line} --set scale_out.reconfigure_time=1s").stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"circuits": [[0, 0, 0, 1, 0], [0, 0, 0, 2, 0]]}, "first by circuits[0]; on switch 0 it could use port 1"),
        ({"circuits": [[0, 0, 2, 1, 0]]}, "circuits[0]: port 2 of block 0 is on switch 1"),
        ({"circuits": [[0, 0, 9, 1, 0]]}, "does not exist"),
        ({"circuits": [[2, 0, 0, 1, 0]]}, "the switches are 0 to 1"),
        ({"circuits": [[0, 0, 0, 3, 0]]}, "the blocks are 0 to 2"),
        ({"circuits": [[0, 1, 0, 1, 1]]}, "to itself"),
        ({"circuits": [[0, 1]]}, "[switch, block, port, block, port]"),
        ({"format_version": 2}, "upgrade podsim"),
        ({"blocks": 2000}, "from 2 to 128 blocks"),
        ({"ocs_ports": 2}, "a port for each of the 3 blocks"),
        ({"demand_bytes": [[0]]}, "one for each of 3 blocks"),
        ({"ocs_ports": 7}, "give the same ranks"),
    ],
)
def test_bad_files_are_refused_with_what_would_fit(podsim, change, message):
    good = json.loads((podsim.root / "tests/fixtures/circuits-v1.json").read_text())
    Path("bad.json").write_text(json.dumps(good | change))
    assert message in podsim.refusal(f"ocs engineer {SMALL} --from bad.json -o out.json")
    assert sorted(path.name for path in Path().iterdir()) == ["bad.json"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--system ideal-direct-connect --ranks 56", "fit one block"),
        ("--system ideal-direct-connect --ranks 11200", "limit of 128"),
        (f"{BLOCKS} --size 1MB,2MB", "not a list"),
        (f"{BLOCKS} -o w.h5", "-o: cannot write 'w.h5': the circuits are JSON, so name it FILE.json"),
        ("--system ideal-torus --shape 4x4", "scale-out network"),
    ],
)
def test_what_cannot_be_engineered_is_refused(podsim, line, message):
    assert message in podsim.refusal(f"ocs engineer {line}")


def test_rewiring_pays_if_it_is_quicker_than_the_root_of_the_phases_times(podsim):
    # Phases of a = 90 s and b = 10 s on different circuits. The best fixed split of the ports is 3 to 1, and takes
    # (sqrt(a) + sqrt(b))^2 = 160 s.
    job = (podsim.root / "configs/ocs/rewire.toml").read_text()
    Path("job.toml").write_text(job.replace("2000", "3600", 1).replace("2000", "400"))
    line = "ocs schedule job.toml --set scale_out.routing=direct --set scale_out.reconfigure_time="
    near, far, total = podsim.rows(line + "30s")
    assert (near["moved_circuits"], far["moved_circuits"], far["circuits"]) == (0, 224, "for far")
    assert (total["time_s"], total["fixed_time_s"]) == pytest.approx((130, 160), rel=1e-3)
    assert total["break_even_repeats"] == pytest.approx(2000, abs=3)
    assert "loses" in podsim.text(line + "70s")
    assert podsim.call(line + "30s").stderr == ""
    other = podsim.call(line + "30s --set scale_up.reconfigure_time=1s").stderr
    assert "since blocks are rewired in scale_out.reconfigure_time" in other


def test_fixed_circuits_may_be_meshes_among_the_blocks_that_exchange_data(podsim):
    # The phases join blocks 0, 1, 4 and 5, and the other four. A mesh of four has 18 circuits a pair, and transit
    # doubles that, so a block's 70 GB cross 36 circuits. Even circuits would give it 54 * 8 / 14, or under 31.
    line = f"ocs schedule '{podsim.root}/configs/ocs/rewire.toml' --set scale_out.ports_per_block=54"
    total = podsim.rows(line)[-1]
    assert total["fixed_circuits"] == "meshes"
    assert total["fixed_time_s"] == pytest.approx(4000 * 70 / (36 * 50), rel=1e-3)
    assert "of those tried" in podsim.text(line)
