"""Where the page draws a pack's trend lines, and its chart of how often each driver is said against its effect."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoal.report.highlights import HEIGHT, WIDTH

LEFT, RIGHT, TOP, BOTTOM = 44, 388, 12, 232  # of the drivers' chart, which is 400 by 272
SIDES, REACH = ((1, 0), (-1, 0), (0, -1), (0, 1)), 11


def trend_lines(shares: Sequence[float | None]) -> list[str]:
    """The points of a sparkline whose foot is 0, broken where a period has no share. None if there are too few."""
    known = [share for share in shares if share is not None]
    if len(known) < 3 or not (peak := max(known)):
        return []
    step = WIDTH / (len(shares) - 1)
    points = (
        "|" if share is None else f"{place * step:.1f},{HEIGHT - 1 - (HEIGHT - 2) * share / peak:.1f}"
        for place, share in enumerate(shares)
    )
    return [line.strip() for line in " ".join(points).split("|") if line.strip()]


@dataclass(frozen=True)
class DriverChart:
    dots: list[tuple[float, float, float, float]]  # x, y, and the two ends of the range
    sides: list[tuple[int, int]]  # the step from each dot to its number
    x_ticks: list[tuple[float, float]]  # a position and its share
    y_ticks: list[tuple[float, float]]


def driver_chart(drivers: Sequence[Mapping[str, Any]]) -> DriverChart:
    x_ticks = round_ticks(0, 1.08 * max(row["share"] for row in drivers))
    y_ticks = round_ticks(min(0, *(row["low"] for row in drivers)), max(0, *(row["high"] for row in drivers)))

    def x(share: float) -> float:
        return round(float(np.interp(share, [0, x_ticks[-1]], [LEFT, RIGHT])), 1)

    def y(effect: float) -> float:
        return round(float(np.interp(effect, [y_ticks[0], y_ticks[-1]], [BOTTOM, TOP])), 1)

    dots = [(x(row["share"]), y(row["effect"]), y(row["low"]), y(row["high"])) for row in drivers]
    return DriverChart(
        dots,
        _free_sides([dot[:2] for dot in dots]),
        [(x(tick), tick) for tick in x_ticks],
        [(y(tick), tick) for tick in y_ticks],
    )


def _free_sides(dots: Sequence[tuple[float, float]]) -> list[tuple[int, int]]:
    """Each label goes on the first side that is clear of the dots and the earlier labels, or else on the clearest."""
    taken, sides = list(dots), []
    for x, y in dots:
        places = {side: (x + REACH * side[0], y + REACH * side[1]) for side in SIDES}
        room = {side: min(REACH, *(math.dist(place, other) for other in taken)) for side, place in places.items()}
        sides.append(side := max(room, key=lambda one: round(room[one], 3)))
        taken.append(places[side])
    return sides


def round_ticks(low: float, high: float) -> list[float]:
    """At most seven, that take in both ends."""
    rough = (high - low) / 5
    step = next(size for size in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough)) if size >= rough)
    return [round(float(step * place), 9) for place in range(int(np.floor(low / step)), int(np.ceil(high / step)) + 1)]
