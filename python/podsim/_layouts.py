"""Reduces a search of training layouts to its winners, for the pictures against ranks."""

import pandas as pd

from ._comparison import inputs

# The inputs that a search may choose, and the ones that follow from them.
_SEARCHED = (
    "tp cp pp ep zero sequence_parallel recompute keep expert_overlap virtual_stages expert_tp shard_size micro_batch "
    "accumulation compute_s shape twist axis_order ranks_per_domain algorithm protocol"
)


def fastest_layouts(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Keeps the fastest row of `--layout auto` at each of several rank counts, with a footnote that says so."""
    if "layout" not in rows or "step_s" not in rows or rows["ranks"].nunique() < 2:
        return rows, []
    searched = rows[rows["layout"] == "auto"].sort_values("step_s", kind="stable")
    slower = searched.index[searched.duplicated([name for name in inputs(rows) if name not in _SEARCHED.split()])]
    if slower.empty:
        return rows, []
    return rows.drop(slower), ["Of the layouts that were searched, each point is the fastest."]
