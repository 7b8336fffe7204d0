"""The report as one HTML page that needs no other file, no script and no network."""

import io
from dataclasses import dataclass
from html import escape

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from ._labels import format_value

_MOST_ROWS = 200
_SIMULATOR_COSTS = ["events", "packet_hops", "wall_s", "fold"]
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; max-width: 76rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem }
h2 { font-size: 1.15rem; margin-top: 2.5rem; border-bottom: 1px solid #ccc }
figure { margin: 1.5rem 0; break-inside: avoid }
svg { max-width: 100%; height: auto }
.note { background: #fff4d6; padding: .4rem .7rem }
.shared, .rows { font-size: 13px }
.shared span { display: inline-block; margin-right: 1.2rem }
.rows { overflow: auto; max-height: 26rem }
@media print { .rows { max-height: none } }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .55rem; text-align: left; white-space: nowrap; border-bottom: 1px solid #e6e6e6 }
th { position: sticky; top: 0; background: #f2f2f2 }
.number { text-align: right }
"""


@dataclass(frozen=True)
class Section:
    name: str
    rows: pd.DataFrame
    figures: list[Figure]
    notes: list[str]


def _figure(figure: Figure) -> str:
    svg = io.StringIO()
    # Text stays text, to be searched and copied. With a fixed salt and no date, the same rows give the same page.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "podsim"}):
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    text = svg.getvalue()
    return f'<figure aria-label="{escape(figure.get_label())}">{text[text.index("<svg") :]}</figure>'


def _table(rows: pd.DataFrame) -> str:
    """What all rows share goes above the table, which then has room for the rest."""
    rows = rows.drop(columns=_SIMULATOR_COSTS, errors="ignore")
    shown = rows.head(_MOST_ROWS)
    cells = {name: [escape(format_value(name, value)) for value in shown[name]] for name in rows}
    varying = [name for name in rows if rows[name].nunique(dropna=False) > 1]
    shared = [
        f"<span>{escape(name)} <b>{texts[0]}</b></span>"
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

    lines += ['<div class="rows"><table>', line("th", "row", [escape(name) for name in varying])]
    lines += [line("td", str(row), [cells[name][at] for name in varying]) for at, row in enumerate(shown.index)]
    lines.append("</table></div>")
    if len(rows) > len(shown):
        lines.append(f'<p class="note">These are the first {len(shown)} of {len(rows):,} rows.</p>')
    return "\n".join(lines)


def format_page(sections: list[Section]) -> str:
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>podsim: {escape(', '.join(section.name for section in sections))}</title>",
        f"<style>{_STYLE}</style>\n</head>\n<body>\n<h1>podsim report</h1>",
    ]
    for section in sections:
        lines.append(f"<h2>{escape(section.name)}</h2>")
        lines += [f'<p class="note">{escape(note[0].upper() + note[1:])}.</p>' for note in section.notes]
        lines += map(_figure, section.figures)
        lines.append(_table(section.rows))
    return "\n".join([*lines, "</body>\n</html>\n"])
