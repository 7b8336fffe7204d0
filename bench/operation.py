"""A pod's jobs and failures over months."""

import random
from collections.abc import Iterator

from commands import Podsim
from peers import Peers
from report import Finding, at_most
from traffic import SEED

JOBS_A_MONTH = 1000
MONTH_S = 30 * 86_400
AIM_S = 10


def command(podsim: Podsim, months: int, mean_hours: float) -> list[str]:
    """Writes a log of jobs of 8 to 8,192 chips, and returns the command that replays it."""
    draw = random.Random(SEED)
    lines = ["submit_s,ranks,duration_s"]
    for job in range(JOBS_A_MONTH * months):
        submit_s = (job + draw.random()) * MONTH_S / JOBS_A_MONTH
        lines.append(f"{submit_s:.0f},{2 ** draw.randint(3, 13)},{3600 * draw.expovariate(1 / mean_hours):.0f}")
    log = podsim.scratch / f"jobs-{months}.csv"
    log.write_text("\n".join(lines) + "\n")
    return [*f"ocs operate --system tpu-v7 --host-mtbf 10000h --days {30 * months} --jobs".split(), str(log)]


def operate(podsim: Podsim, _: Peers) -> Iterator[Finding]:
    """1,000 jobs a month on 9,216 chips of `tpu-v7`, whose hosts fail every 10,000 h"""
    # The mean job has 1,489 chips, so these ask for two thirds of the pod, and for more than five times the pod.
    for queue, mean_hours in (("a short queue", 3), ("a growing queue", 24)):
        month, ten = podsim.in_turns(command(podsim, 1, mean_hours), command(podsim, 10, mean_hours))
        yield Finding(f"30 days, {queue}", str(month.time), f"under {AIM_S} s", month.time.median < AIM_S)
        yield at_most("time for ten times the days", ten.time.median / month.time.median, 12)
