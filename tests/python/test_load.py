import shutil
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import podsim


def test_load_gives_what_run_gave():
    rows = podsim.run(system=["h100", "tpu-v4"], ranks=[8, 64], set={"scale_up.latency": "1us,2us"}, output="rows.h5")
    pd.testing.assert_frame_equal(podsim.load("rows.h5"), rows, check_exact=True, check_dtype=False)


def test_the_first_format_still_loads(root):
    """It holds a ring of 100 MB on 8 ranks, in which each link carries 14 eighths of that."""
    path = root / "tests/fixtures/results-v1.h5"
    assert podsim.load(path).time_s.tolist() == pytest.approx([14 * (1e-6 + 100e6 / 8 / 50e9)])
    links = podsim.detail(path)
    assert links.bytes.tolist() == pytest.approx([14 / 8 * 100e6] * 16)
    assert links[links.source == "chip3"].target.tolist() == ["switch0"]


def test_detail_is_by_row_and_table():
    rows = podsim.run(system="ideal-switch", ranks=[4, 8], output="rows.h5", detail=True)
    assert [len(podsim.detail("rows.h5", row)) for row in rows.index.to_numpy()] == [8, 16]
    assert podsim.detail("rows.h5", 1, "ranks").finish_s.max() == pytest.approx(rows.time_s[1])
    with pytest.raises(podsim.Error, match="no row 2; it has 2"):
        podsim.detail("rows.h5", 2)
    with pytest.raises(podsim.Error, match="no table 'link' for row 0; choose from links, ranks"):
        podsim.detail("rows.h5", table="link")
    podsim.run(system="ideal-switch", output="bare.h5", detail=False)
    with pytest.raises(podsim.Error, match="no detail for row 0"):
        podsim.detail("bare.h5")


def test_100000_rows_load_without_their_detail():
    """A real row is repeated, since simulating so many would take the suite's whole time."""
    podsim.run(system="h100", output="one.h5")
    with h5py.File("one.h5") as one, h5py.File("many.h5", "w") as many:
        many.attrs.update(one.attrs)
        for name, column in one["runs"].items():
            if name != "scenario":
                many.create_dataset(f"runs/{name}", data=np.repeat(column[:], 100_000), dtype=column.dtype)
        many["runs/seed"][:] = np.arange(100_000)
        many["detail"] = many["runs/scenario"] = h5py.SoftLink("/nowhere")  # reading either would fail
    start = time.process_time()
    rows = podsim.load("many.h5")
    assert time.process_time() - start < 5
    assert (len(rows), rows.seed.iloc[-1], rows.system.iloc[-1]) == (100_000, 99_999, "h100")


def test_other_files_are_refused(root):
    shutil.copyfile(root / "tests/fixtures/results-v1.h5", "newer.h5")
    Path("cut.h5").write_bytes(Path("newer.h5").read_bytes()[:3000])
    Path("text.h5").write_text("system,ranks\n")
    h5py.File("foreign.h5", "w").close()
    with h5py.File("newer.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(podsim.Error, match="'newer.h5' has format_version 99.*upgrade podsim"):
        podsim.load("newer.h5")
    with pytest.raises(podsim.Error, match="cannot read 'absent.h5': No such file"):
        podsim.load("absent.h5")
    for name in ("cut.h5", "text.h5", "foreign.h5"):
        with pytest.raises(podsim.Error, match=f"'{name}' is damaged, or not a results file"):
            podsim.load(name)
