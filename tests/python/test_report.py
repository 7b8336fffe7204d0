import csv
import gzip
import os
import resource
import signal
import subprocess
import sys
import warnings
from html.parser import HTMLParser
from pathlib import Path

import pytest

import podsim
from podsim import __main__ as entry
from podsim import _report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.figures, self.texts, self.links = [], [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        if tag == "figure":
            self.figures.append(dict(attributes)["aria-label"].split(":")[0])

    def handle_data(self, text):
        if text.strip():
            self.texts.append((self.lasttag, text))


@pytest.fixture
def report(monkeypatch, capsys):
    """Runs the command in this process, since importing matplotlib again would take a second each time."""

    def call(line):
        monkeypatch.setattr(sys, "argv", ["podsim-report", *line.split()])
        handler = signal.getsignal(signal.SIGTERM)
        try:
            with warnings.catch_warnings():
                status = _report.main()
        except SystemExit as end:
            status = end.code
        signal.signal(signal.SIGTERM, handler)
        return status, capsys.readouterr().err

    return call


@pytest.fixture
def save(executable):
    def call(path, *arguments):
        Path(path).write_bytes(subprocess.check_output([executable, *arguments, f"--format={Path(path).suffix[1:]}"]))

    return call


def test_one_page_holds_every_picture_and_needs_nothing_else(report, save, root):
    podsim.command("scale", system="ideal-switch", ranks=[4, 8], output="rows.h5", detail=True)
    podsim.command("ocs plan", system="tpu-v4", slice="a=4x4x4", output="pod.json")
    save("errors.json", "calibrate", root / "configs/measurements/made-up.csv")
    assert report("rows.h5 pod.json errors.json -o page.html") == (0, "")
    page = Page("page.html")
    assert page.figures == [
        "Scaling efficiency",
        "Time",
        "Bus bandwidth",
        *["Link utilisation"] * 2,
        *["Load by tier"] * 2,
        "Cubes and slices",
        "Measured against simulated",
    ]
    assert all(link.startswith(("#", "data:")) for link in page.links)


@pytest.mark.parametrize("name", ["<b>=1+1", "=1+1", r"_$5^$ \$ & $"])
def test_a_name_is_text_in_csv_and_in_the_report(report, save, named_system, name):
    save("rows.csv", "run", f"--system={named_system(name)},ideal-clos", "--ranks=8", "--size=1KiB,1MiB")
    with open("rows.csv", newline="") as file:
        assert next(csv.DictReader(file))["system"] == ("'=1+1" if name == "=1+1" else name)
    assert report("rows.csv -o page.html") == (0, "")
    assert {("text", name), ("td", name)} <= set(Page("page.html").texts)  # the legend and the table


def test_a_name_is_text_in_titles_too(report, named_system):
    podsim.run(system=named_system("<b>=1+1 $^$"), output="<i>.h5")
    assert report("<i>.h5 -o page.html --only links") == (0, "")
    texts = Page("page.html").texts
    assert {("h2", "<i>.h5"), ("b", "<b>=1+1 $^$")} <= set(texts)
    assert any(tag == "text" and text.startswith("Link utilisation: <b>=1+1 $^$, ") for tag, text in texts)


def test_picture_files(report):
    podsim.run(system="ideal-switch", ranks=[2, 4], output="rows.h5", detail=True)
    assert report("rows.h5 --rows 1 -o all.png") == report("rows.h5 --rows 1 --only links -o one.pdf") == (0, "")
    starts = {path.name: path.read_bytes()[:4] for path in Path().glob("*.p*")}
    assert starts == {f"all-{kind}.png": b"\x89PNG" for kind in ("bandwidth", "links", "fabric")} | {"one.pdf": b"%PDF"}


def test_failed_rows_are_noted(report):
    with pytest.warns(podsim.PodsimWarning):
        podsim.run(system="ideal-switch", set={"scale_up.bandwidth": "1MB/s"}, size="1PiB,1KiB", output="rows.h5")
    assert report("rows.h5 -o page.html")[0] == 0
    assert ("p", "Note: rows.h5: 1 of 2 rows could not finish, and are not drawn.") in Page("page.html").texts


def test_a_file_is_replaced_only_by_force_and_only_whole(report):
    podsim.run(system="ideal-switch", output="rows.h5", detail=False)
    Path("page.html").write_text("old")
    status, message = report("rows.h5 -o page.html")
    assert status == 2 and "'page.html' already exists" in message and "--force" in message

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        outcome = report("rows.h5 -o page.html --force")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome == (1, "podsim-report: cannot write 'page.html': File too large\n")
    assert (Path("page.html").read_text(), sorted(os.listdir())) == ("old", ["page.html", "rows.h5"])

    assert report("rows.h5 -o page.html --force") == (0, "")
    assert Page("page.html").figures == ["Bus bandwidth"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("absent.h5 -o a.html", "cannot read 'absent.h5': No such file"),
        ("notes.txt -o a.html", "'notes.txt' is not podsim's output"),
        ("cut.json -o a.html", "'cut.json' is not podsim's output (Expecting"),
        ("comma.csv -o a.html", "time_s is '0,5' in row 0, but must be a number"),
        ("rows.csv -o a.docx", "end it in .html, .png or .pdf"),
        ("rows.csv -o absent/a.html", "there is no folder 'absent'"),
        ("rows.csv -o a.png", "no picture applies"),
        ("rows.csv -o a.html --only pie", "unknown picture 'pie'; choose from"),
        ("rows.csv -o a.html --rows 0-1", "has no row 1; it has 1"),
        ("rows.csv -o a.html --rows 3-1", "'3-1' is not a row or a range"),
    ],
)
def test_bad_input_is_refused(report, line, message):
    inputs = {"notes.txt": "hello", "cut.json": '{"results": [', "rows.csv": "system,chips\nh100,8\n"}
    inputs["comma.csv"] = "system;time_s\nh100;0,5\n"
    for name, text in inputs.items():
        Path(name).write_text(text)
    status, printed = report(line)
    assert status == 2 and message in printed
    assert set(os.listdir()) == set(inputs)


def test_a_lone_picture_of_the_first_release_keeps_the_plain_name(report):
    podsim.run(system="ideal-switch", size=[64, 128], output="rows.h5")
    assert report("rows.h5 -o one.pdf") == (0, "")
    assert sorted(path.name for path in Path().glob("*.pdf")) == ["one-time.pdf", "one.pdf"]


def test_a_picture_that_was_asked_for_and_does_not_apply_is_explained(report):
    podsim.run(system="ideal-switch", output="rows.h5")
    status, message = report("rows.h5 --only bandwidth,cost")
    assert status == 0 and "cost needs two or more rows of `podsim train --tokens`" in message
    assert Page("report.html").figures == ["Bus bandwidth"]


def test_the_table_has_the_units_of_the_command_line_and_each_rows_evidence(report, executable):
    flags = ["--system=h100,ideal-switch", "--ranks=8", "--size=1000,1536KiB,3GB", "-o", "rows.h5"]
    printed = subprocess.check_output([executable, "run", *flags], text=True).splitlines()
    assert report("rows.h5 --only time") == (0, "")
    cells = [text for tag, text in Page("report.html").texts if tag == "td"]
    lines = [line for line in printed if line.startswith(("h100", "ideal-switch"))]
    assert len(lines) == 6
    for number, line in enumerate(lines):
        row = cells[cells.index(str(number)) :]
        expected = [cell.strip() for cell in line.split("  ") if cell.strip() not in ("", "-")]
        assert set(expected) <= set(row[: row.index(str(number + 1))] if number < 5 else row)
        assert row[1] == expected[-1]  # the evidence leads


def test_the_files_of_the_first_release_give_a_report(report, root):
    for packed in (root / "tests/fixtures/release-0.1.0").glob("*.h5.gz"):
        Path(packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    assert report("slice.h5 training.h5 graph.h5 --rows 0") == (0, "")
    page = Page("report.html")
    assert {"Training step", "Bus bandwidth", "Load by tier"} <= set(page.figures)
    assert ("b", "not recorded") in page.texts


def test_python_m_podsim_works_from_the_top_of_a_checkout(root):
    podsim.run(system="ideal-switch", output="rows.h5", detail=False)
    plain = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PODSIM")}
    line = [sys.executable, "-B", "-m", "podsim", Path("rows.h5").resolve(), "-o", Path("page.html").resolve()]
    subprocess.run(line, cwd=root, env=plain, check=True)
    assert Page("page.html").figures == ["Bus bandwidth"]


def test_python_m_podsim_names_the_libraries_that_it_lacks(monkeypatch, capsys):
    monkeypatch.setattr(entry, "_LIBRARIES", ("json", "no_such_library"))
    assert entry.main() == 1
    assert "lacks no_such_library; install them" in capsys.readouterr().err


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: "Results\n\n" + text.replace(",", "\t").replace("system", " System", 1).replace("GBps", "GBPS"),
        lambda text: text.replace(",", ", ") + ",,,\n",
    ],
)
def test_rows_that_a_spreadsheet_saved_again_draw_the_same(save, resave):
    save("clean.csv", "run", "--system=ideal-switch", "--size=1KiB,1MiB")
    Path("again.csv").write_bytes(resave(Path("clean.csv").read_text()).encode())
    clean, again = (podsim.figures(name)["bandwidth"] for name in ("clean.csv", "again.csv"))
    assert again.get_label() == clean.get_label()
    assert again.axes[0].lines[0].get_xydata().tolist() == clean.axes[0].lines[0].get_xydata().tolist()
