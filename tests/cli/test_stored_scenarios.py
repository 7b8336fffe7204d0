from pathlib import Path

import h5py
import pytest

ROCE = "run --system roce --ranks 64 --collective all-to-all --size 1MiB"


@pytest.mark.parametrize(
    "line",
    [
        "run --system h100 --ranks 16 --size 8MiB,64MiB --fault link:chip0-leaf0:50%@20us --fault rank:3:late=10us",
        "run --system tpu-v4 --ranks 64 --fault link:chip0-chip1:down",
        f"{ROCE} --trials 5 --seed 3,4 --placement random",
        f"{ROCE} --skew 0,1.25 --group-size 16",
        f"{ROCE} --engine packet --set scale_out.congestion_control=none,dcqcn",
        "run --system ideal-switch --ranks 3 --collective all-to-all --matrix matrix.csv",
        "run --system ideal-switch --ranks 3 --collective all-to-all --matrix matrix.csv --size 1GiB",
        "replay traffic.csv --system roce --engine flow,packet",
        "run jobs.toml --size 1MiB,2MiB --trials 3",
        "run --pod pod.json --slice a,b --collective all-to-all --size 1MiB",
        "scale --system tpu-v4 --shape 4x4x8 --twist=false,true --size 1MiB --engine packet --compute 1ms",
        "run --system h100 --ranks 16 --size 1MiB --algorithm all",
        "run --system h100 --ranks 64 --collective dispatch,combine --model deepseek-v3 --precision fp8 --network efa",
        "run --system roce --ranks 12 --collective dispatch --experts 30 --top-k 2,4 --hidden 512 --skew 0.5",
        "run --system h100,gh200 --ranks 16 --size 1MiB --network efa,roce --set scale_out.header_size=500",
    ],
)
def test_a_stored_scenario_needs_no_other_file_and_gives_the_stored_time(podsim, line):
    Path("matrix.csv").write_text("0,1000.5,70\n3,0,99999\n5000,1,0\n")
    Path("traffic.csv").write_text("src,dst,bytes,start_s\n0,40,1000001,0\n1,40,300000,0.0000012345\n")
    Path("jobs.toml").write_text((podsim.root / "configs/studies/neighbours.toml").read_text())
    if "--pod" in line:
        podsim.text("ocs plan --system tpu-v4 --slice a=4x4x8:twist --slice b=4x4x4 -o pod.json")
        podsim.text("ocs plan --from pod.json --down ocs:3 -o pod.json")
    rows = podsim.rows(f"{line} -o out.h5")
    with h5py.File("out.h5") as file:
        scenarios = list(file["runs/scenario"].asstr())
    for path in list(Path().iterdir()):
        path.unlink()
    for scenario, row in zip(scenarios, rows, strict=True):
        Path("again.toml").write_text(scenario)
        again = {other["job"]: other["time_s"] for other in podsim.rows("run again.toml")}
        assert again[row["job"]] == row["time_s"] > 0
