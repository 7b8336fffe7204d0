"""The report as one HTML page that needs no other file, no script and no network."""

import io
from collections.abc import Sequence
from html import escape

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from ._evidence import caveats, evidence_of
from ._sources import Source
from ._units import format_heading, format_value

_MOST_ROWS = 200
_SIMULATOR_COSTS = ["events", "packet_hops", "wall_s", "fold", "skipped"]
_LEADING_RESULTS = ["step_s", "tokens_per_second", "mfu", "scaling_efficiency", "fits", "days", "cost_usd"]
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 76rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem }
h2 { font-size: 1.15rem; margin-top: 2.5rem; border-bottom: 1px solid #ccc }
figure { margin: 2.5rem 0; break-inside: avoid }
svg { width: 100%; max-width: 66rem; height: auto }
.note { background: #fff4d6; padding: .4rem .7rem }
.caveats { color: #555 }
.shared, .rows, .caveats { font-size: 13px }
.shared span { display: inline-block; margin-right: 1.2rem }
.rows { overflow: auto; max-height: 26rem }
@media print { .rows { max-height: none } }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .55rem; text-align: left; white-space: nowrap; border-bottom: 1px solid #e6e6e6 }
th { position: sticky; top: 0; background: #f2f2f2 }
.number { text-align: right }
"""


def _figure(figure: Figure) -> str:
    svg = io.StringIO()
    # Text stays text, to be searched and copied. With a fixed salt and no date, the same rows give the same page.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "podsim"}):
        figure.savefig(svg, format="svg", dpi=150, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    text = svg.getvalue()
    return f'<figure aria-label="{escape(figure.get_label())}">{text[text.index("<svg") :]}</figure>'


def _table(rows: pd.DataFrame) -> str:
    """What all rows share goes above the table, which then has room for the rest."""
    rows = rows.drop(columns=_SIMULATOR_COSTS, errors="ignore")
    if "step_s" in rows and "status" in rows:  # a training row is wider than the page, so its main results come first
        leading = [
            *rows.columns[: rows.columns.get_loc("status") + 1],
            *(name for name in _LEADING_RESULTS if name in rows),
        ]
        rows = rows[list(dict.fromkeys([*leading, *rows]))].drop(columns="time_s", errors="ignore")
    shown = rows.head(_MOST_ROWS)
    cells = {name: [escape(format_value(name, value)) for value in shown[name]] for name in rows}
    varying = [name for name in rows if rows[name].nunique(dropna=False) > 1]
    if varying and "evidence" in rows:  # it leads each row, where no scrolling hides it
        varying = list(dict.fromkeys(["evidence", *varying]))
    shared = [
        f"<span>{escape(format_heading(name))} <b>{texts[0]}</b></span>"
        for name, texts in cells.items()
        if name not in varying and any(texts)
    ]
    lines = [f'<p class="shared">{" ".join(shared)}</p>']
    if not varying:
        return lines[0]

    def line(tag: str, first: str, texts: list[str]) -> str:
        kinds = ["number" if rows[name].dtype.kind in "iuf" else "text" for name in varying]
        rest = "".join(f'<{tag} class="{kind}">{text}</{tag}>' for kind, text in zip(kinds, texts, strict=True))
        return f'<tr><{tag} class="number">{first}</{tag}>{rest}</tr>'

    lines += ['<div class="rows"><table>', line("th", "row", [escape(format_heading(name)) for name in varying])]
    lines += [line("td", str(row), [cells[name][at] for name in varying]) for at, row in enumerate(shown.index)]
    lines.append("</table></div>")
    if len(rows) > len(shown):
        lines.append(f'<p class="note">These are the first {len(shown)} of {len(rows):,} rows.</p>')
    return "\n".join(lines)


def _section(source: Source) -> list[str]:
    heading = f"<h2>{escape(source.name)}</h2>"
    if "status" not in source.rows or "time_s" not in source.rows:
        return [heading, _table(source.rows)]
    rows = source.rows.assign(evidence=evidence_of(source.rows))
    return [heading, _table(rows), f'<p class="caveats">{escape(" ".join(caveats(rows)))}</p>']


def format_page(sources: Sequence[Source], figures: Sequence[Figure], notes: Sequence[str]) -> str:
    """The pictures of all the files together, and then each file's rows."""
    names = escape(", ".join(source.name for source in sources))
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>podsim: {names}</title>",
        f"<style>{_STYLE}</style>\n</head>\n<body>\n<h1>podsim report</h1>\n<p>From {names}.</p>",
        *(f'<p class="note">Note: {escape(note)}.</p>' for note in notes),
        *map(_figure, figures),
        *(line for source in sources for line in _section(source)),
    ]
    return "\n".join([*lines, "</body>\n</html>\n"])
