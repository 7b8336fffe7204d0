import pytest

import podsim


def test_a_stored_history_is_read_and_drawn(root):
    # A job holds the whole pod for 12 h, and then one holds half of it for 1.5 h. Each switching takes 10 s.
    path = root / "tests/fixtures/operation-v1.h5"
    assert podsim.load(path).finished_ocs.tolist() == [2]
    assert podsim.detail(path, table="jobs").finish_ocs_s.tolist() == [43210, 48620]
    assert podsim.detail(path, table="history").utilization_static[[0, 361, 719]].tolist() == pytest.approx([1, 0.5, 0])
    figures = podsim.figures(path)
    assert list(figures) == ["operation"]
    use, queue = figures["operation"].axes
    assert [text.get_text() for text in use.get_legend().get_texts()] == ["OCS: 53.1%", "static wiring: 53.1%"]
    assert use.patches[1].get_data().values.mean() == pytest.approx((12 + 1.5 / 2) / 24)
    assert queue.patches[1].get_data().values.mean() == pytest.approx(11.5 / 24)


def test_each_row_of_a_full_queue_has_a_picture_without_the_queue():
    podsim.command("ocs operate", system="tpu-v4", ranks=[8, 256], host_mtbf="5000h", output="pod.h5")
    figures = podsim.figures("pod.h5")
    assert [len(figure.axes) for figure in figures.values()] == [1, 1]
    assert "jobs of 256 ranks, a host fails every 5000 h, repairs of 24 h" in figures["operation-2"].get_label()
