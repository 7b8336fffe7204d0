"""Network profiles, and the presets that extend others."""

import re
from pathlib import Path

import pytest

NETWORKS = ["infiniband", "roce", "ultra-ethernet", "efa", "slingshot", "tcpx"]
RUN = "--ranks 64 --size 1MiB --algorithm ring"
ONE_MICROSECOND = '--set scale_out.latency="1 us"'


def profile_as_flags(podsim, name):
    table, flags = "", []
    for line in (podsim.root / "configs" / "networks" / f"{name}.toml").read_text().splitlines():
        if heading := re.match(r"\[([\w.]+)\]", line):
            table = heading[1]
        elif table and (setting := re.match(r'(\w+) = ("[^"]*"|\S+)', line)):
            flags.append(f"--set {table}.{setting[1]}={setting[2]}")
    return " ".join(flags)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_profile_does_what_its_keys_do_and_keeps_the_rate_and_wiring(podsim, name):
    line = f"run --system ideal-clos {RUN}"
    done = podsim.call(f"{line} --network {name}")
    assert (done.returncode, done.stderr) == (0, "")
    assert podsim.time(f"{line} --network {name}") == podsim.time(f"{line} {profile_as_flags(podsim, name)}")
    assert podsim.time(f"{line} --network {name}") > podsim.time(line)
    survey = "topology --system h100 --ranks 512"
    assert podsim.rows(f"{survey} --network {name}") == podsim.rows(survey)


def test_a_list_of_networks_sweeps_inside_each_system(podsim):
    line = f"run --system ideal-clos,roce {RUN} --network efa,roce"
    rows = podsim.rows(line)
    pairs = [(system, network) for system in ("ideal-clos", "roce") for network in ("efa", "roce")]
    assert [(row["system"], row["network"]) for row in rows] == pairs
    assert [row["time_s"] for row in rows] == [podsim.time(f"run --system {s} {RUN} --network {n}") for s, n in pairs]
    assert podsim.text(line).splitlines()[1].split()[:2] == ["system", "network"]
    assert "on efa" in podsim.text(f"run --system roce {RUN} --network efa").splitlines()[0]
    for other in ("topology --system h100 --ranks 16", "train --model llama-3.1-8b --system h100 --ranks 16 --tp 8"):
        assert [row["network"] for row in podsim.rows(f"{other} --network efa,tcpx")] == ["efa", "tcpx"]
        assert "tcpx" in podsim.text(f"{other} --network efa,tcpx")


def test_set_and_a_files_own_keys_override_the_profile(podsim):
    overridden = podsim.time(f"run --system ideal-clos {RUN} --network efa {ONE_MICROSECOND}")
    assert overridden < podsim.time(f"run --system ideal-clos {RUN} --network efa")
    keys = '[scale_out]\nlatency = "1 us"\n'
    Path("plain.toml").write_text(f'extends = "ideal-clos"\n{keys}')
    Path("efa.toml").write_text(f'extends = "ideal-clos"\nnetwork = "efa"\n{keys}')
    for line in ("plain.toml --network efa", "efa.toml", "--system efa.toml", "--system efa.toml --network efa"):
        assert podsim.time(f"run {line} {RUN}") == overridden, line
    # As a system rather than a study, the same file lies under the profile.
    assert podsim.time(f"run --system plain.toml --network efa {RUN}") > overridden


def test_the_flag_goes_over_a_stored_scenario(podsim):
    time = podsim.time(f"run --system ideal-clos {RUN} --network efa {ONE_MICROSECOND} -o out.h5")
    Path("again.toml").write_text(podsim.text("show out.h5 --scenario 0"))
    assert podsim.time("run again.toml --network efa") == time
    assert podsim.time("run again.toml --network tcpx") == podsim.time(f"run --system ideal-clos {RUN} --network tcpx")


def test_a_pod_file_keeps_its_network(podsim):
    podsim.text("ocs plan --system tpu-v4 --slice a=4x4x4 --network efa -o pod.json")
    (row,) = podsim.rows("run --pod pod.json")
    assert (row["network"], row["time_s"]) == ("efa", podsim.time("run --system tpu-v4 --shape 4x4x4"))
    assert [row["network"] for row in podsim.rows("run --pod pod.json --network roce,tcpx")] == ["roce", "tcpx"]
    assert "one network" in podsim.refusal("ocs plan --system tpu-v4 --network efa,roce")


@pytest.mark.parametrize(
    ("system", "reason"),
    [("ideal-switch", 'scale_out.kind is "none"'), ("h100", "the ranks fit one domain")],
)
def test_a_network_that_is_not_used_gets_one_warning(podsim, system, reason):
    done = podsim.call(f"run --system {system} --network efa")
    assert (done.returncode, done.stderr.count("\n")) == (0, 1)
    assert "--network has no effect" in done.stderr and reason in done.stderr
    assert podsim.time(f"run --system {system} --network efa") == podsim.time(f"run --system {system}")


def test_a_graph_keeps_its_latencies(podsim):
    podsim.text("topology --system ideal-clos --ranks 64 --export clos.json")
    line = f"run --system clos.json {RUN} --network efa"
    assert "link latency has no effect" in podsim.call(line).stderr
    assert podsim.time(line) == pytest.approx(
        podsim.time(f'run --system ideal-clos {RUN} --network efa --set scale_out.latency="0.5 us"')
    )


def test_bad_networks_are_refused(podsim):
    assert "infiniband" in podsim.refusal("run --system h100 --network infinibnd")
    Path("two.toml").write_text('extends = "h100"\nnetwork = ["efa", "roce"]\n')
    assert "two.toml:2: network: takes one value" in podsim.refusal("run --system two.toml")


@pytest.mark.parametrize(
    ("system", "ranks", "links", "bisection"),
    [
        ("gh200", 4, 6 * 6, 4 * 150),
        ("b300", 8, 8 * 18, 4 * 900),
        ("gb300-nvl72", 72, 72 * 18, 36 * 900),
        ("vera-rubin-nvl72", 72, 72 * 36, 36 * 1800),
        ("tpu-8t", 64, 64 * 3, 2 * 16 * 200),
    ],
)
def test_a_preset_that_extends_another_has_its_own_links(podsim, system, ranks, links, bisection):
    (row,) = podsim.rows(f"topology --system {system} --ranks {ranks}")
    assert (row["links"], row["bisection_GBps"]) == (links, pytest.approx(bisection))


@pytest.mark.parametrize("system", ["vera-rubin-nvl72", "tpu-8t"])
def test_train_asks_for_a_rate_that_is_not_known(podsim, system):
    Path("copy.toml").write_text(podsim.text(f"systems {system}"))
    line = "train --model llama-3.1-8b --ranks 64 --zero 3"
    for name in (system, "copy.toml"):
        assert "--set chip.tflops=" in podsim.refusal(f"{line} --system {name}")
    chip = "--set chip.tflops=4000 --set chip.memory=288GB --set chip.memory_bandwidth=10TB/s"
    (row,) = podsim.rows(f"{line} --system {system} {chip} --tokens 1e12")
    assert (row["status"], row["cost_usd"]) == ("ok", None)


def test_rccl_takes_one_step_for_small_calls_in_a_server_and_estimates_the_rest(podsim):
    def chosen(flags):
        return [row["algorithm"] for row in podsim.rows(f"run --system mi300x {flags}")]

    assert chosen("--ranks 8 --size 256KiB,1GiB") == ["direct", "ring"]
    # A ring of 512 has 1,022 steps, and a tree has 2 (7 + 6).
    assert chosen("--ranks 512 --size 1KiB") == ["tree"]
