"""The podsim-report command."""

import argparse
import dataclasses
import io
import re
import signal
import sys
import warnings
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from ._errors import Error
from ._figures import by_name, draw
from ._output import WriteError, check_outputs, write_files
from ._page import Section, format_page
from ._pictures import PICTURES
from ._sources import Source, read_source

_EXAMPLES = """examples:
  podsim-report results.h5 -o report.html
  podsim-report results.h5 pod.json calibration.csv -o report.html
  podsim-report results.h5 --only links --rows 3 -o links.pdf"""

_NOTHING_APPLIES = (
    "no picture applies: bandwidth needs finished rows of a collective, scaling those of `podsim scale`, step "
    "those of `podsim train`, links a results file with detail, pod a pod file, and accuracy the rows of `podsim "
    "calibrate` without --summary"
)


def _kinds(text: str) -> list[str]:
    kinds = list(dict.fromkeys(text.lower().split(",")))
    if unknown := [kind for kind in kinds if kind not in PICTURES]:
        raise argparse.ArgumentTypeError(f"unknown picture {unknown[0]!r}; choose from {', '.join(PICTURES)}")
    return kinds


def _row_ranges(text: str) -> list[range]:
    ranges = []
    for item in text.split(","):
        ends = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", item)
        if not ends or not (numbers := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
            raise argparse.ArgumentTypeError(f"{item!r} is not a row or a range; write rows from 0, as in 0,4-7")
        ranges.append(numbers)
    return ranges


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="podsim-report",
        description="Draws podsim's results as one self-contained page, or as PNG or PDF files.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a results file, a pod file, or rows saved from --format json or csv")
    add(
        "-o",
        "--output",
        required=True,
        type=Path,
        help="NAME.html, NAME.png or NAME.pdf; several pictures become NAME-bandwidth.png and so on",
    )
    add("--only", type=_kinds, metavar="KIND,KIND", help=f"draw only these of {', '.join(PICTURES)}")
    add("--rows", type=_row_ranges, metavar="0,4-7", help="use only these rows of each file")
    add("--force", action="store_true", help="replace output files that exist")
    return parser


def _warn(message: object, *_: object, **__: object) -> None:
    print(f"podsim-report: warning: {message}", file=sys.stderr)


def _pick_rows(source: Source, name: str, ranges: list[range] | None) -> Source:
    if ranges is None or source.pod is not None:
        return source
    if (last := max(numbers[-1] for numbers in ranges)) >= len(source.rows):
        raise Error(f"--rows: {name!r} has no row {last}; it has {len(source.rows)}, numbered from 0")
    return dataclasses.replace(source, rows=source.rows.iloc[sorted(set().union(*ranges))])


def _picture_files(output: Path, drawn: list[tuple[str, Figure]]) -> dict[Path, bytes]:
    if not drawn:
        raise Error(_NOTHING_APPLIES)
    contents = {}
    for name, figure in by_name(drawn).items():
        content = io.BytesIO()
        with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse matplotlib's usual Type 3 fonts
            figure.savefig(content, format=output.suffix[1:].lower(), dpi=150)
        contents[output if len(drawn) == 1 else output.with_stem(f"{output.stem}-{name}")] = content.getvalue()
    return contents


def _report(options: argparse.Namespace) -> None:
    output: Path = options.output
    is_page = output.suffix.lower() == ".html"
    if not is_page and output.suffix.lower() not in (".png", ".pdf"):
        raise Error(f"-o: cannot tell the format of {str(output)!r}; end it in .html, .png or .pdf")
    if is_page:
        check_outputs([output], options.force)

    sections, all_drawn = [], []
    for name in options.files:
        source = _pick_rows(read_source(name), name, options.rows)
        notes: list[str] = []
        if "status" in source.rows and (failed := (source.rows["status"] != "ok").sum()):
            notes.append(f"{failed:,} of {len(source.rows):,} rows could not finish, and are not drawn")
        drawn = draw(source, options.only, notes.append)
        if is_page and not drawn:
            notes.append(_NOTHING_APPLIES)
        for note in notes:
            _warn(f"{name}: {note}")
        sections.append(Section(Path(name).name, source.rows, [figure for _, figure in drawn], notes))
        all_drawn += drawn

    if is_page:
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the browser's fonts serve
        contents = {output: format_page(sections).encode("utf-8", "replace")}
    else:
        contents = _picture_files(output, all_drawn)
    write_files(contents, options.force)
    print(*contents, sep="\n")


def main() -> int:
    options = _parser().parse_intermixed_args()
    warnings.showwarning = _warn
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a job manager's signal leaves no draft either
    try:
        _report(options)
    except Error as error:
        print(f"podsim-report: {error}", file=sys.stderr)
        return 1 if isinstance(error, WriteError) else 2
    except KeyboardInterrupt:
        print("podsim-report: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
