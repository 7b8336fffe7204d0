"""System and study files."""

from pathlib import Path

import pytest

OWN_SYSTEM = """
[scale_up]
kind = "switched"
bandwidth = "25 GB/s"
latency = "1 µs"
"""
RING = "--ranks 4 --algorithm ring --size 100MB"
RING_TIME = pytest.approx(6 * (2e-6 + 1e-3))


def test_a_printed_preset_is_the_same_system(podsim):
    for row in podsim.rows("systems"):
        Path("copy.toml").write_text(podsim.text(f"systems {row['system']}"))
        assert podsim.time("run --system copy.toml") == podsim.time(f"run --system {row['system']}")


@pytest.mark.parametrize("text", [OWN_SYSTEM, "\ufeff" + OWN_SYSTEM, OWN_SYSTEM.replace("\n", "\r\n")])
def test_a_system_of_ones_own_runs_however_it_was_saved(podsim, text):
    Path("a,b.toml").write_bytes(text.encode())
    (row,) = podsim.rows(f"run --system a,b.toml {RING}")
    assert (row["system"], row["time_s"]) == ("a,b", RING_TIME)


def test_utf_16_reads_like_utf_8(podsim):
    Path("mine.toml").write_bytes(OWN_SYSTEM.encode("utf-16"))
    assert podsim.time(f"run --system mine.toml {RING}") == RING_TIME


@pytest.mark.parametrize("encoding", ["utf-16-le", "latin-1"])
def test_another_encoding_is_named(podsim, encoding):
    Path("mine.toml").write_bytes(OWN_SYSTEM.encode(encoding))
    assert "UTF-8" in podsim.refusal("run --system mine.toml")


def test_a_study_finds_its_files_beside_itself_and_flags_override_it(podsim):
    Path("sub").mkdir()
    Path("sub/base.toml").write_text('extends = "ideal-switch"\nscale_up.latency = "1us"')
    Path("sub/mine.toml").write_text('extends = "base.toml"\nscale_up.bandwidth = "25GB/s"')
    Path("sub/study.toml").write_text('system = "mine.toml"\nranks = [2, 3]\nsize = "1KiB..2KiB"\noutput = "out.h5"')
    assert [row["ranks"] for row in podsim.rows("run sub/study.toml")] == [2, 2, 3, 3]
    assert Path("sub/out.h5").exists()
    assert podsim.time(f"run sub/study.toml {RING} --force") == RING_TIME


def test_the_system_flag_replaces_a_studys_own_system(podsim):
    Path("study.toml").write_text("ranks = 8\n" + OWN_SYSTEM)
    assert podsim.time("run study.toml --system h100") == podsim.time("run --system h100")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('extends = "mine.toml"', "circle"),
        ('extends = "h10"', "mine.toml:1: extends: unknown system 'h10'; did you mean 'h100'"),
        ('extends = "h100"\nranks = 8', "mine.toml:2: ranks: belongs in a study file"),
        ('[scale_up]\nbandwidth = "1GB/s"', "needs kind"),
        ("", "the file is empty"),
        ("# soon", "no network"),
        pytest.param("#" * (16 * 2**20 + 1), "16 MiB", id="huge"),
    ],
)
def test_a_bad_system_file_is_refused(podsim, text, words):
    Path("mine.toml").write_text(text, encoding="utf-8")
    assert words in podsim.refusal("run --system mine.toml")


@pytest.mark.slow
def test_the_example_studies_run(podsim):
    studies = sorted((podsim.root / "configs" / "studies").glob("*.toml"))
    assert studies
    for study in studies:
        assert all(row["time_s"] >= row["bound_s"] > 0 for row in podsim.rows(f"run '{study}'"))


def test_version_1_system_and_study_files_still_run(podsim):
    # Each chip sends 1 MB to 12 chips of other domains, through a NIC of 200 or 100 Gb/s and two links of 2 us.
    rows = podsim.rows(f"run '{podsim.root}/tests/fixtures/study-v1.toml'")
    assert [row["time_s"] for row in rows] == pytest.approx([3e-6 + 4e-6 + 480e-6, 3e-6 + 4e-6 + 960e-6])


PLACED = "run --system ideal-torus --shape 5 --collective send-recv --size 1MB --placement"


@pytest.mark.parametrize(
    "text",
    ["0\n2\n4\n1\n3\n", "\ufeffMy job\r\nGPU;Rank\r\n2;1\r\n0;0\r\n\r\nchip4;2\r\n1;3\r\n3;4  # last\r\n"],
)
def test_a_placement_file_moves_the_ranks_and_is_stored_with_the_row(podsim, text):
    # Each rank's next is two hops on, so every link carries two messages.
    Path("place.csv").write_bytes(text.encode())
    assert podsim.time(f"{PLACED} place.csv -o out.h5") == pytest.approx(41e-6)
    Path("place.csv").unlink()
    Path("again.toml").write_text(podsim.text("show out.h5 --scenario 0"))
    assert podsim.time("run again.toml") == pytest.approx(41e-6)


@pytest.mark.parametrize(
    ("text", "words"),
    [("0\n1\n", "2 chips for 5 ranks"), ("0\n1\n1\n2\n3", "rank 2 is put on chip 1"), ("0\n-1", "place.csv:2")],
)
def test_a_bad_placement_file_is_refused(podsim, text, words):
    Path("place.csv").write_text(text)
    assert words in podsim.refusal(f"{PLACED} place.csv")
