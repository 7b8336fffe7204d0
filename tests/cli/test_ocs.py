import json
import math
import os
from pathlib import Path

import pytest

ALL_TO_ALL = "--collective all-to-all --size 64MiB"


@pytest.fixture
def pod(podsim):
    podsim.text("ocs plan --system tpu-v4 --slice a=4x4x8 --slice b=8x8x8 -o pod.json")
    return json.loads(Path("pod.json").read_text())


def test_a_plan_writes_its_circuits_and_draws_the_pod(podsim, pod):
    assert (pod["system"], len(pod["circuits"]), pod["moved_circuits"], pod["reconfigure_s"]) == (
        "tpu-v4",
        480,
        480,
        10,
    )
    assert pod["slices"][0] == {"name": "a", "shape": "4x4x8", "twist": False, "cubes": [0, 1]}
    assert {"switch": 32, "from_cube": 0, "to_cube": 1} in pod["circuits"]
    screen = podsim.text("ocs plan --from pod.json --down cube:5")
    assert screen.splitlines()[1].split()[:13] == ["0", *"aabbb#bbbb", "b*", "."]
    assert "left cube 5; took cube 10" in screen


def test_a_slice_runs_as_its_shape_does_wherever_its_cubes_are(podsim, pod):
    (row,) = podsim.rows("ocs plan --from pod.json --slice a=4x4x8:twist --down cube:5 -o next.json")
    assert (row["circuits"], row["moved_circuits"], row["reconfigure_s"]) == (480, 64 + 96, 10)
    for name, shape in (("a", "4x4x8 --twist"), ("b", "8x8x8")):
        plain = podsim.time(f"run --system tpu-v4 --shape {shape} {ALL_TO_ALL}")
        assert podsim.time(f"run --pod next.json --slice {name} {ALL_TO_ALL}") == plain


@pytest.mark.parametrize("engine", ["flow", pytest.param("packet", marks=pytest.mark.slow)])
def test_a_dead_switch_slows_a_slice_until_it_is_repaired(podsim, pod, engine):
    run = f"run --pod pod.json --slice a --engine {engine} {ALL_TO_ALL}"
    healthy = podsim.time(run)
    podsim.text("ocs plan --from pod.json --down ocs:40 -o pod.json")
    damaged = podsim.time(f"{run} -o out.h5")
    assert damaged > healthy
    assert podsim.rows("ocs plan --from pod.json --up ocs:40 -o pod.json")[0]["moved_circuits"] == 10
    assert podsim.time(run) == healthy
    os.remove("pod.json")
    Path("again.toml").write_text(podsim.text("show out.h5 --scenario 0"))
    assert podsim.time("run again.toml") == damaged


def test_the_fabric_has_only_the_links_that_the_circuits_make(podsim, pod):
    pod["circuits"] = [one for one in pod["circuits"] if (one["switch"], one["from_cube"]) != (3, 2)]
    Path("pod.json").write_text(json.dumps(pod))
    assert podsim.rows("topology --pod pod.json --slice b")[0]["links"] == 3 * 512 - 1


def test_a_slice_cut_in_two_ends_with_status_1(podsim, pod):
    podsim.text("ocs plan --from pod.json -o pod.json --down " + ",".join(f"ocs:{n}" for n in range(32, 48)))
    done = podsim.call("run --pod pod.json --slice a")
    assert done.returncode == 1
    assert "and 60 more off from chip0 and 63 more" in done.stderr


def test_a_changed_system_travels_in_the_pod_file(podsim):
    podsim.text("ocs plan --system tpu-v5p --set scale_up.bandwidth=10GB/s --slice '<\"x\">=4x4x4' -o pod.json")
    (row,) = podsim.rows("run --pod pod.json")
    assert row["slice"] == '<"x">'
    assert row["time_s"] == podsim.time("run --system tpu-v5p --set scale_up.bandwidth=10GB/s --shape 4x4x4")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ocs plan --system tpu-v4 --slice a=16x16x16 --down cube:0", "needs 64, but 63"),
        ("ocs plan --from pod.json --slice c=16x16x16", "12x12x24 or smaller would fit"),
        ("ocs plan --from pod.json --slice c=4x4x6", "4x4x8 is"),
        ("ocs plan --from pod.json --slice b=8x8x8:twist", "cannot be twisted"),
        ("ocs plan --from pod.json --slice 4x4x4", "NAME=SHAPE"),
        ("ocs plan --from pod.json --release z", "a or b"),
        ("ocs plan --from pod.json --down ocs:48", "ocs:0 to ocs:47"),
        ("ocs plan --from pod.json --down host:1", "cube:N or ocs:N"),
        ("ocs plan --from pod.json --up cube:1", "not down"),
        ("ocs plan --from pod.json --system tpu-v7", "is a pod of tpu-v4"),
        ("ocs plan --from pod.json --slice c=16x16x16 -o pod.json", "too few healthy cubes"),
        ("ocs plan --system tpu-v4 -o pod.json", "--force"),
        ("ocs plan --system tpu-v7 --set scale_up.ocs_ports=136 --slice a=4x4x4", "fits 68 cubes"),
        ("ocs plan --system h100", "no optical circuit switches"),
        ("ocs search --system tpu-v4 --ranks 100", "try 64 or 128"),
        ("ocs goodput --system tpu-v4 --host-availability 99", "limit of 1"),
        ("run --pod pod.json", "--slice a or b"),
        ("run --pod pod.json --slice a --ranks 64", "already decides"),
        ("run --system tpu-v4 --slice a", "needs --pod"),
    ],
)
def test_an_impossible_request_says_why_and_leaves_the_pod_file(podsim, pod, line, words):
    assert words in podsim.refusal(line)
    assert os.listdir() == ["pod.json"]
    assert json.loads(Path("pod.json").read_text()) == pod


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda pod: pod["circuits"][0].update(to_cube=1), "circuits[1]: the port of cube 1's - face on switch 0"),
        (lambda pod: pod["circuits"][3].update(switch=48), "circuits[3]: there is no optical switch 48"),
        (lambda pod: pod["circuits"][3].update(switch=-1), "circuits[3].switch: '-1' is not a whole number"),
        (lambda pod: pod["slices"][0].update(twist=True), "does not make the 4x4x8:twist of slice 'a'"),
        (lambda pod: pod["slices"][0].update(cubes=[0, 2]), "cube 2 is already in slice 'a'"),
        (lambda pod: pod["slices"][0].update(cubes=[0]), "takes 2 cubes"),
        (lambda pod: pod.update(down_cubes=[1]), "moves it to a spare"),
        (lambda pod: pod.update(slises=[]), "did you mean 'slices'"),
        (lambda pod: pod.update(format_version=2), "upgrade"),
        (lambda pod: pod.pop("circuits"), "lacks the key 'circuits'"),
    ],
)
def test_a_badly_edited_pod_file_is_refused(podsim, pod, edit, words):
    edit(pod)
    Path("pod.json").write_text("\ufeff" + json.dumps(pod), encoding="utf-8")
    assert words in podsim.refusal("run --pod pod.json --slice a")


@pytest.mark.parametrize(("text", "words"), [("", "not valid JSON"), ("[" * 1000, "64 levels"), ("[]", "an object")])
def test_what_is_no_pod_file_is_refused(podsim, text, words):
    Path("pod.json").write_text(text)
    assert words in podsim.refusal("ocs plan --from pod.json")


def test_a_version_1_pod_file_still_opens(podsim):
    fixture = podsim.root / "tests" / "fixtures" / "pod-v1.json"
    assert podsim.rows(f"topology --pod '{fixture}'")[0]["links"] == 3 * 128 - 2
    assert podsim.rows(f"ocs plan --from '{fixture}' --up ocs:7")[0]["moved_circuits"] == 2


def test_goodput_takes_lists(podsim):
    rows = podsim.rows("ocs goodput --system tpu-v4 --ranks 64,1024 --host-availability 99%,1")
    assert [row["goodput_static"] for row in rows] == pytest.approx([0.99**16, 1, 0.99**256, 1])
    assert rows[0]["goodput_ocs"] == pytest.approx(0.99**16)


def test_a_mix_is_the_weighted_sum_of_its_collectives(podsim):
    Path("mix.toml").write_text(
        'system = "tpu-v4"\nranks = 128\n'
        '[[mix]]\ngroup_size = 8\nweight = 2.5\n[[mix]]\ncollective = "all-to-all"\nsize = "64MiB"'
    )
    rows = podsim.rows("ocs search mix.toml")
    assert len(rows) == 6
    assert [row["time_s"] for row in rows] == sorted(row["time_s"] for row in rows)
    for row in rows:
        run = f"run --system tpu-v4 --shape {row['shape']} --twist={row['twist']}"
        parts = 2.5 * podsim.time(f"{run} --group-size 8") + podsim.time(f"{run} {ALL_TO_ALL}")
        assert row["time_s"] == pytest.approx(parts)
    assert "change it there" in podsim.refusal("ocs search mix.toml --size 1KiB")
    assert "ocs search" in podsim.refusal("run mix.toml")


def test_a_search_leaves_out_shapes_that_cannot_run_the_algorithm(podsim):
    # Twelve consecutive ranks are a box only where the first side is 12, or 4 x 3 of a second side of 12.
    rows = podsim.rows("ocs search --system tpu-v4 --ranks 192 --algorithm torus --group-size 12")
    assert sorted(row["shape"] for row in rows) == ["12x4x4", "4x12x4"]


def write_job(repeats, second_shape='shape = "4x4x16"'):
    Path("job.toml").write_text(
        'system = "tpu-v4"\n'
        f'[[phase]]\nshape = "4x8x8"\ntwist = true\nrepeats = {repeats}\ncollective = "all-to-all"\n'
        f"[[phase]]\n{second_shape}\nrepeats = {repeats}\ngroup_size = 16\n"
    )


def test_a_job_switches_with_profit_from_its_break_even_on(podsim):
    write_job(10)
    first, second, total = podsim.rows("ocs schedule job.toml")
    one = podsim.time("run --system tpu-v4 --shape 4x8x8 --twist --collective all-to-all")
    other = podsim.time("run --system tpu-v4 --shape 4x4x16 --group-size 16")
    assert total["time_s"] == pytest.approx(10 * (one + other) + 10)
    assert (first["reconfigure_s"], second["reconfigure_s"]) == (0, 10)
    gain_per_repeat = total["fixed_time_s"] / 10 - one - other
    break_even = first["break_even_repeats"]
    assert break_even == math.ceil(10 / gain_per_repeat)
    for repeats, pays in ((break_even - 1, False), (break_even, True)):
        write_job(repeats)
        total = podsim.rows("ocs schedule job.toml")[-1]
        assert (total["time_s"] < total["fixed_time_s"]) == pays


def test_a_phase_without_a_shape_gets_its_best(podsim):
    write_job(10, "")
    best = podsim.rows("ocs search --system tpu-v4 --ranks 256 --group-size 16")[0]["time_s"]
    second = podsim.rows("ocs schedule job.toml")[1]
    assert second["time_s"] - second["reconfigure_s"] == pytest.approx(10 * best)


def test_phases_need_the_same_chips(podsim):
    write_job(10, 'shape = "4x4x4"')
    assert "job.toml:7: 4x4x4 has 64 chips, but the job has 256" in podsim.refusal("ocs schedule job.toml")
