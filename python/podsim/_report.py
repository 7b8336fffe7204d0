"""The command that makes the report: `podsim-report`, or `python -m podsim`."""

import argparse
import dataclasses
import io
import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from ._comparison import Comparison
from ._errors import Error
from ._figures import by_name, draw
from ._output import WriteError, check_outputs, write_files
from ._page import format_page
from ._pictures import PICTURES
from ._sources import Source, read_sources

_EXAMPLES = """examples:
  %(prog)s results.h5
  %(prog)s h100.h5 tpu.h5 pod.json calibration.csv -o comparison.html
  %(prog)s results.h5 --only fabric --rows 3 -o fabric.png"""

# Scripts for podsim 0.1.0 expect NAME.png when just one picture is of these kinds, whatever else is drawn.
_KINDS_OF_FIRST_RELEASE = ("scaling", "step", "bandwidth", "links", "pod", "accuracy")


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


def _parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=program,
        description="Merges podsim's results into one comparison, as a self-contained page or as PNG or PDF files.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a results, pod or circuits file, or rows from --format json or csv")
    add(
        "-o",
        "--output",
        default="report.html",
        type=Path,
        help="NAME.html, NAME.png or NAME.pdf; several pictures become NAME-time.png and so on. Default: report.html",
    )
    add("--only", type=_kinds, metavar="KIND,KIND", help=f"draw only these of {', '.join(PICTURES)}")
    add("--rows", type=_row_ranges, metavar="0,4-7", help="use only these rows of each file")
    add("--force", action="store_true", help="replace output files that exist")
    return parser


def _pick_rows(source: Source, ranges: list[range] | None) -> Source:
    if ranges is None or source.pod is not None or source.circuits is not None:
        return source
    if (last := max(numbers[-1] for numbers in ranges)) >= len(source.rows):
        raise Error(f"--rows: {source.name!r} has no row {last}; it has {len(source.rows)}, numbered from 0")
    return dataclasses.replace(source, rows=source.rows.iloc[sorted(set().union(*ranges))])


def _needs(kinds: Iterable[str]) -> str:
    return "; ".join(f"{kind} needs {PICTURES[kind].NEEDS}" for kind in kinds)


def _failures(sources: list[Source]) -> list[str]:
    return [
        f"{source.name}: {failed:,} of {len(source.rows):,} rows could not finish, and are not drawn"
        for source in sources
        if "status" in source.rows and (failed := (source.rows["status"] != "ok").sum())
    ]


def _picture_files(output: Path, drawn: list[tuple[str, Figure]]) -> dict[Path, bytes]:
    leading = [figure for kind, figure in drawn if kind in _KINDS_OF_FIRST_RELEASE or len(drawn) == 1]
    contents = {}
    for name, figure in by_name(drawn).items():
        content = io.BytesIO()
        with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse matplotlib's usual Type 3 fonts
            figure.savefig(content, format=output.suffix[1:].lower(), dpi=200)
        contents[output if leading == [figure] else output.with_stem(f"{output.stem}-{name}")] = content.getvalue()
    return contents


def _report(options: argparse.Namespace, warn: Callable[[str], None]) -> None:
    output: Path = options.output
    is_page = output.suffix.lower() == ".html"
    if not is_page and output.suffix.lower() not in (".png", ".pdf"):
        raise Error(f"-o: cannot tell the format of {str(output)!r}; end it in .html, .png or .pdf")
    if is_page:
        check_outputs([output], options.force)

    sources = [_pick_rows(source, options.rows) for source in read_sources(list(dict.fromkeys(options.files)))]
    notes = _failures(sources)
    drawn = draw(Comparison(sources), options.only, notes.append)
    if not drawn:
        notes.append(f"no picture applies: {_needs(options.only or PICTURES)}")
    elif absent := [kind for kind in options.only or [] if kind not in dict(drawn)]:
        notes.append(f"not every picture applies: {_needs(absent)}")
    if not drawn and not is_page:
        raise Error("; ".join(notes))
    for note in notes:
        warn(note)

    if is_page:
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the browser's fonts serve
        contents = {output: format_page(sources, [figure for _, figure in drawn], notes).encode("utf-8", "replace")}
    else:
        contents = _picture_files(output, drawn)
    write_files(contents, options.force)
    print(*contents, sep="\n")


def main(program: str = "podsim-report") -> int:
    def warn(message: object, *_: object, **__: object) -> None:
        print(f"{program}: warning: {message}", file=sys.stderr)

    options = _parser(program).parse_intermixed_args()
    warnings.showwarning = warn
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a job manager's signal leaves no draft either
    try:
        _report(options, warn)
    except Error as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 1 if isinstance(error, WriteError) else 2
    except KeyboardInterrupt:
        print(f"{program}: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
