"""The benchmark's table of results, with each target and whether it was met."""

import operator
from statistics import median
from typing import NamedTuple

FLOOR = " × floor"
_COMPARE = {"≤": operator.le, "≥": operator.ge}


class Row(NamedTuple):
    work: str
    measured: str = ""
    value: float | None = None
    """In seconds if the unit is `FLOOR`: the best floor is known only when the run ends."""
    unit: str = ""
    bound: str = ""
    """What the value must reach, as in "≤ 4"."""
    aim: str = ""


def floor_row(work, rounds, bound="", aim=""):
    """Return a row for the median of these seconds, as a multiple of the floor."""
    measured = f"{median(rounds):.3g} s"
    if len(rounds) > 1:
        measured += f"; rounds {min(rounds):.3g} to {max(rounds):.3g}"
    return Row(work, measured, median(rounds), FLOOR, bound, aim)


def ratio_row(work, large, small, bound=""):
    """Return a row for how many times longer the larger case took."""
    return Row(work, f"{large:.3g} s; {small:.3g} s", large / small, " ×", bound)


def table(rows, floors):
    lines = ["| Work | Measured | Result | Must reach | Aim |", "| --- " * 5 + "|"]
    if floors:
        lines.append(f"| Floor | best of {len(floors)} | {min(floors):.2f} s | | |")
    for work, measured, figure, unit, *targets in rows:
        value = figure / min(floors) if unit == FLOOR else figure
        shown = "" if value is None else f"{value:.3g}{unit}"
        cells = (work, measured, shown, *(_verdict(value, target) for target in targets))
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _verdict(value, target):
    if not target:
        return ""
    sign, limit = target.split()
    return f"{target}: {'met' if _COMPARE[sign](value, float(limit)) else 'MISSED'}"
