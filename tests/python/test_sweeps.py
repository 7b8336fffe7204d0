import shutil

import pytest

import podsim


def test_load_gives_the_rows_so_far_and_detail_says_how_to_get_the_rest(root):
    shutil.copy(root / "tests/fixtures/results-v1.journal", "out.h5.journal")
    with pytest.warns(podsim.PodsimWarning, match="unfinished, with 1 of 2 rows.*--resume"):
        assert podsim.load("out.h5").size_bytes.tolist() == [100_000_000]
    with pytest.raises(podsim.Error, match="--resume"):
        podsim.detail("out.h5")


def test_load_tells_an_old_file_from_the_sweep_that_is_to_replace_it(root):
    podsim.run(system="h100", output="out.h5", resume=True)
    shutil.copy(root / "tests/fixtures/results-v1.journal", "out.h5.journal")
    with pytest.warns(podsim.PodsimWarning, match="later sweep"):
        assert podsim.load("out.h5").system.tolist() == ["h100"]
    with pytest.warns(podsim.PodsimWarning, match="unfinished"):
        assert podsim.load("out.h5.journal").system.tolist() == ["ideal-switch"]


def test_each_copy_of_a_launched_script_gets_its_own_rows(monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    monkeypatch.setenv("SLURM_PROCID", "1")
    assert len(podsim.run(system="h100", seed=[1, 2])) == 2
