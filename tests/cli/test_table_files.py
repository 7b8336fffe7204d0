"""Matrices, placements and traffic tables as other programs save them, and files of formats that podsim lacks."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

MATRIX = "run --collective all-to-all --matrix m.csv --system"
PLACED = "run --system ideal-torus --shape 5 --collective send-recv --size 1MB --placement place.csv"
CHIPS = [0, 2, 4, 1, 3]


def stored(podsim, line, key):
    """Returns what the scenario holds for a file, which is its plainest form."""
    Path("out.h5").unlink(missing_ok=True)
    podsim.text(f"{line} -o out.h5")
    text = podsim.text("show out.h5 --scenario 0")
    return text[text.index(f"{key} = ") :].split(" = ")[1]


@pytest.mark.parametrize("label", ["{}", "gpu{}", "Rank {}", "node{1}-gpu{2}"])
@pytest.mark.parametrize("corner", [None, "src"])
def test_labels_give_the_ranks_in_any_order(podsim, label, corner):
    chance = random.Random(label)
    values = np.random.default_rng(1).integers(1, 10**6, (12, 12))
    np.savetxt("m.csv", values, "%d", ",")
    plain = stored(podsim, f"{MATRIX} ideal-switch", "matrix")
    names = [label.format(rank, *divmod(rank, 4)) for rank in range(12)]
    frame = pd.DataFrame(values, names, names)
    frame.loc[chance.sample(names, 12), sorted(names)].to_csv("m.csv", index_label=corner)
    assert stored(podsim, f"{MATRIX} ideal-switch", "matrix") == plain


@pytest.mark.parametrize(
    "text",
    [
        "MB,a,b,c\na,0,1,2\nb,3,0,4\nc,5,6,0\n",
        "src \\ dst (MB),0,1,2\n0,0,1,2\n1,3,0,4\n2,5,6,0\n",
        "Traffic in kilobytes\n0,1000,2000\n3000,0,4000\n5000,6000,0\n",
        "MBytes,a,b,c\na,0,1,2\nb,3,0,4\nc,5,6,0\n",
        "Mbit,a,b,c\na,0,8,16\nb,24,0,32\nc,40,48,0\n",
        "# traffic in MB\n0 1 2\n3 0 4\n5 6 0\n",
        "GB,a,b,c\na,0,1 MB,2 MB\nb,0.003,0,0.004\nc,0.005,0.006,0\n",
        "H100 80 GB\n,c,a,b\na,2e6,0,1e6\nb,4e6,3e6,0\nc,0,5e6,6e6\n",
        "MB,0.0,1.0,2.0\n0.0,,1,2\n1.0,3,,4\n2.0,5,6,\n",
        "src,0,1\n1,3e6,\n2,5e6,6e6\n",
        "gpu2,0,5e6,6e6\ngpu0,2e6,0,1e6\ngpu1,4e6,3e6,0\n",
    ],
)
def test_a_matrix_s_unit_and_labels_are_read(podsim, text):
    # The third rank sends 11 MB, which is more than any rank sends or receives otherwise.
    Path("m.csv").write_text(text)
    assert podsim.time(f"{MATRIX} ideal-switch") == pytest.approx(11e6 / 50e9 + 1e-6)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (",0,8\n0,0,5\n8,5,0\n", "the labels skip from 0 to 8"),
        ("NaN,1500,2250\n3,0,4\n5,6,0\n", "'NaN' is not a size"),
        (",a,a\na,0,5\nb,5,0\n", "'a' is used twice"),
        (",a,c\na,0,5\nb,5,0\n", "'c' is not on the other axis"),
        ("dst,0,1\n0,0,5\n1,7,0\n", "each row is a receiver"),
        (",src0,src1\ndst0,0,5\ndst1,7,0\n", "makes each row a receiver"),
        ("src,0,1,All\n0,0,5,5\n1,5,0,5\nAll,5,5,10\n", "leave out the totals"),
    ],
)
def test_labels_that_could_be_misread_are_refused(podsim, text, complaint):
    Path("m.csv").write_text(text)
    assert complaint in podsim.refusal(f"{MATRIX} ideal-switch")


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv("place.csv"),
        lambda frame: frame.iloc[::-1, ::-1].to_csv("place.csv", sep=";", index=False),
        lambda frame: frame.to_csv("place.csv", sep=" ", index=False, header=False),
        lambda frame: frame[["chip", "host"]].to_csv("place.csv", index=False),
        lambda frame: frame[["chip"]].iloc[::-1].to_csv("place.csv"),
        lambda frame: Path("place.csv").write_text(frame[["rank", "chip"]].to_string()),
        lambda frame: frame.rename(columns={"rank": "task"}).sort_values("chip").to_csv("place.csv", index=False),
        lambda frame: np.savetxt("place.csv", frame[["chip", "rank"]], "%d", header="chip rank"),
        lambda frame: pd.Series(CHIPS).to_csv("place.csv"),
        lambda frame: frame.to_csv("place.csv", sep="\t", encoding="utf-16"),
    ],
)
def test_a_placement_s_other_columns_are_ignored(podsim, save):
    # Each rank's next is two hops on, so every link carries two messages.
    save(pd.DataFrame({"rank": range(5), "host": [f"node{chip}" for chip in CHIPS], "chip": CHIPS}))
    assert podsim.time(PLACED) == pytest.approx(41e-6)


@pytest.mark.parametrize(
    "text",
    [
        "rank,chip\n0,\n1,\n2,\n3,\n4,\n",
        "rank chip\n0\n1\n2\n3\n4\n",
        "0,\n1,\n2,\n3,\n4,\n",
        "0,0\n1,1\n2,\n3,3\n4,4\n",
    ],
)
def test_an_empty_chip_is_refused(podsim, text):
    Path("place.csv").write_text(text)
    assert "the chip is empty" in podsim.refusal(PLACED)


@pytest.mark.parametrize("text", ["0,gpu2\n1,gpu0\n2,gpu1\n", "0,NaN\n1,NaN\n", "job,host,gpu\n1,a,0\n0,a,1\n"])
def test_a_placement_that_only_seems_packed_is_refused(podsim, text):
    Path("place.csv").write_text(text)
    assert "name the columns rank and chip" in podsim.refusal(PLACED)


@pytest.mark.parametrize("text", [",2,3\n0,1e6,2e6\n1,3e6,4e6\n", "src,2,3\n0,1e6,2e6\n1,3e6,4e6\n"])
def test_a_matrix_s_senders_need_not_be_its_receivers(podsim, text):
    Path("m.csv").write_text("0,0,1e6,2e6\n0,0,3e6,4e6\n0,0,0,0\n0,0,0,0\n")
    plain = stored(podsim, f"{MATRIX} ideal-switch", "matrix")
    Path("m.csv").write_text(text)
    assert stored(podsim, f"{MATRIX} ideal-switch", "matrix") == plain


def test_a_table_s_title_gives_the_unit_of_its_sizes(podsim):
    Path("t.csv").write_text("Sizes in MB\nsrc,dst,size\n0,1,100\n")
    line = "replay t.csv --system ideal-switch"
    assert podsim.time(line) == pytest.approx(100e6 / 50e9 + 1e-6)
    assert podsim.call("replay t.csv --system h100").stderr == ""
    assert "do not go through the library" in podsim.call(f"{line} --set library.launch_latency=1ms").stderr


def test_a_placement_s_missing_rank_is_named(podsim):
    Path("place.csv").write_text("rank,chip\n0,0\n2,2\n")
    assert "lacks rank 1" in podsim.refusal(PLACED)


def test_a_placement_of_ranks_alone_is_refused(podsim):
    Path("place.csv").write_text("rank\n0\n1\n2\n3\n4\n")
    assert "no column chip" in podsim.refusal(PLACED)


def test_a_measurement_with_an_empty_rank_count_gets_a_warning(podsim):
    Path("t.csv").write_text("ranks,collective,size_bytes,time_us\n,all-reduce,1024,20\n")
    assert "gives no rank count" in podsim.call("calibrate t.csv --system h100").stderr
    assert podsim.call("calibrate t.csv --system h100 --ranks 4").stderr == ""


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
@pytest.mark.parametrize("table", ["start_s\n0,1,0,5 \u03bcs", "start (\u03bcs)\n0,1,0,5", "start (\u00b5s)\n0,1,0,5"])
def test_a_micro_sign_survives_the_encoding(podsim, encoding, table):
    Path("t.csv").write_text(f"\ufeffsrc,dst,bytes,{table}".replace("0,1,0", "0,1,50000"), encoding)
    assert podsim.time("replay t.csv --system ideal-switch") == pytest.approx(5e-6 + 1e-6 + 50000 / 50e9)


FOREIGN = {
    "Chakra's converter": '{"schemaVersion": 1, "traceEvents": [{"ph": "X", "ts": 1}]}',
    "ASTRA-sim network file in YAML": "topology: [ Ring ]\nnpus_count: [ 4 ]\nbandwidth: [ 50.0 ]\n",
    "htsim connection matrix": "Nodes 4\nConnections 1\n0->1 start 0 size 1000\n",
    "HPCC flow file": "2\n0 1 3 100 2000 2.0\n1 0 3 100 2000 2.0\n",
    "JSON output of nccl-tests": '{"nccl_version": 22705, "results": []}',
}


@pytest.mark.parametrize("format_name", FOREIGN)
@pytest.mark.parametrize(
    ("line", "reads"),
    [
        ("replay other.txt --system h100", "reads Chakra traces, MSCCL's XML, and traffic tables"),
        ("run --system other.txt", "a system is a TOML file, an ns-3 link list"),
        ("run other.txt", "a study file is TOML"),
        ("calibrate other.txt --system h100", "reads the text that nccl-tests"),
        ("run --system h100 --collective all-to-all --matrix other.txt", "a matrix is a square table"),
    ],
)
def test_a_format_that_podsim_lacks_is_named(podsim, format_name, line, reads):
    Path("other.txt").write_text(FOREIGN[format_name])
    message = podsim.refusal(line)
    assert format_name in message
    assert reads in message
