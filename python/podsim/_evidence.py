"""What stands behind the rows of a picture, in words."""

import pandas as pd

MEASURED = "measured"
_NOT_RECORDED = "not recorded"
_MEANINGS = {
    MEASURED: "runs like it were compared with measurements",
    "extrapolated": "fitted to measurements, but no run like it was compared",
    "data-sheet": "not validated, and may be slower in practice",
    "textbook": "an idealised system",
    _NOT_RECORDED: "the file does not have the column",
}


def evidence_of(rows: pd.DataFrame) -> pd.Series:
    """Each row's. The files of podsim 0.1.0 have none."""
    stored = rows["evidence"] if "evidence" in rows else pd.Series("", index=rows.index)
    return stored.fillna("").astype(str).replace("", _NOT_RECORDED)


def kinds_of_evidence(rows: pd.DataFrame) -> list[str]:
    """From the strongest to the weakest."""
    present = list(evidence_of(rows).unique())
    return [kind for kind in _MEANINGS if kind in present] + [kind for kind in present if kind not in _MEANINGS]


def caveats(rows: pd.DataFrame) -> list[str]:
    """The sentences that must stay with these rows' numbers."""
    kinds = [f"{kind} ({_MEANINGS[kind]})" if kind in _MEANINGS else kind for kind in kinds_of_evidence(rows)]
    sentences = [f"Simulated by podsim. Evidence: {'; '.join(kinds)}."]
    if "approximate" not in rows:
        return sentences
    approximate = rows["approximate"].isin([True, "true"])
    skipped = approximate & ("skipped" in rows and pd.to_numeric(rows["skipped"], errors="coerce") > 0)
    for reason, count in (
        ("ECMP link loads were drawn at random", (approximate & ~skipped).sum()),
        ("The packet engine was fast-forwarded", skipped.sum()),
    ):
        if count:
            which = "" if count == len(rows) else f" for {count:,} of {len(rows):,} rows"
            sentences.append(f"{reason}{which}.")
    return sentences
