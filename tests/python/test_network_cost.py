from pictures import footnote, legend

import podsim


def test_the_picture_names_the_designs_that_none_beats():
    # At 1.25:1 the uplinks still keep up with an all-to-all, so 1:1 is dearer and no faster.
    ratios = {"scale_out.oversubscription": [1, 1.25, 4]}
    rows = podsim.run(system="ideal-clos", ranks=128, collective="all-to-all", size=["1MiB", "1GiB"], set=ratios)
    figure = podsim.figures(rows)["network-cost"]
    assert legend(figure) == ["oversubscription 4", "oversubscription 1.25", "other designs"]
    assert "largest size" in footnote(figure)
    best = rows[rows.size_bytes == 2**30].iloc[[2, 1]]
    assert figure.axes[0].lines[0].get_xydata().tolist() == best[["network_usd", "time_s"]].to_numpy().tolist()


def test_other_work_is_not_compared_by_cost():
    assert "network-cost" not in podsim.figures(podsim.run(system="ideal-clos", ranks=[64, 128]))
