"""Numbers with their units, as the command line's tables print them."""

import math
from typing import Any

import pandas as pd

_BINARY = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]
_DECIMAL = ["B", "kB", "MB", "GB", "TB", "PB"]
_TIMES = ["s", "ms", "us", "ns", "ps"]
_PREFIXES = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")]
_SHARES = ("scaling_efficiency", "mfu", "speed_factor", "skipped")


def format_size(size: float) -> str:
    """Exact, in the binary or decimal unit that gives the smaller number."""

    def divided_out(base: int, units: list[str]) -> tuple[int, str]:
        count, power = round(size), 0
        while count and count % base == 0 and power + 1 < len(units):
            count, power = count // base, power + 1
        return count, units[power]

    count, unit = min(divided_out(1024, _BINARY), divided_out(1000, _DECIMAL), key=lambda choice: choice[0])
    return f"{count} {unit}"


def format_time(seconds: float) -> str:
    """With four digits, as in "4.400 ms"."""
    if seconds == 0:
        return "0 s"
    unit = 0
    while abs(seconds) < 0.99995 and unit + 1 < len(_TIMES):
        seconds, unit = seconds * 1000, unit + 1
    decimals = 3 - sum(abs(seconds) >= threshold for threshold in (9.9995, 99.995, 999.95))
    return f"{seconds:.{decimals}f} {_TIMES[unit]}"


def format_round_time(seconds: float) -> str:
    """Without trailing zeros, as in "4.4 ms", for an axis."""
    number, unit = format_time(seconds).split()
    return f"{float(number):g} {unit}"


def format_long_time(seconds: float) -> str:
    """In hours or minutes where those suit, as in "1.5 h"."""
    if seconds >= 360_000:
        return f"{seconds / 3600:.0f} h"
    if seconds >= 3600:
        return f"{seconds / 3600:.3g} h"
    return f"{seconds / 60:.3g} min" if seconds >= 60 else f"{seconds:.3g} s"


def format_count(count: float) -> str:
    """As the sizes of models are written, such as "70.6B"."""
    scale, prefix = next((step for step in _PREFIXES if count >= 0.9995 * step[0]), (1, ""))
    return f"{float(f'{count / scale:.3g}'):g}{prefix}"


def format_rate(gigabytes_per_second: float) -> str:
    return f"{gigabytes_per_second:.2g}" if gigabytes_per_second < 0.1 else f"{gigabytes_per_second:.2f}"


def _format_number(column: str, number: float) -> str:
    if column.endswith("memory_bytes"):
        return f"{number / 1e9:.1f} GB"
    if column == "max_queue_bytes" and number >= 1000:
        return f"{number / 1e3:.3g} kB" if number < 999_500 else f"{number / 1e6:.3g} MB"
    if column.endswith("_bytes"):
        return format_size(number)
    if column.startswith(("mean_wait_", "max_wait_")) or column in ("host_mtbf_s", "repair_time_s"):
        return format_long_time(number)
    if column.endswith("_s"):
        return format_time(number)
    if column.endswith("_GBps"):
        return format_rate(number)
    if "." not in column and column.endswith(("_usd", "_watts", "_per_second")):
        return f"{number:,.0f}"
    if column in ("days", "energy_MWh"):
        return f"{number:.2g}" if number < 1 else f"{number:.1f}"
    if column == "tokens" or column.endswith("parameters"):
        return format_count(number)
    if column == "slowdown":
        return f"{number:.2f}x"
    if column in _SHARES or column.startswith(("goodput", "utilization")) or "error" in column:
        return f"{number:.1%}"
    return f"{number:.0f}" if number == round(number) or abs(number) >= 1000 else f"{number:.4g}"


def format_value(column: str, value: Any) -> str:
    """Empty where it is undefined."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    return _format_number(column, value) if pd.api.types.is_number(value) and math.isfinite(value) else str(value)


def format_heading(column: str) -> str:
    """A column's name, without a unit that its cells carry."""
    for suffix, unit in (("_GBps", " (GB/s)"), ("_usd", " (USD)"), ("_MWh", " (MWh)"), ("_bytes", ""), ("_s", "")):
        if column.endswith(suffix):
            return column.removesuffix(suffix) + unit
    return column
