"""The geometry of a pack's charts: the trend lines, and each driver's frequency against its effect."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoal.report.highlights import SPARKLINE_HEIGHT, SPARKLINE_WIDTH

LEFT, RIGHT, TOP, BOTTOM = 44, 388, 12, 232  # the plot area of the drivers' chart, which is 400 by 272
SIDES = ((1, 0), (-1, 0), (0, -1), (0, 1))  # where a dot's label may go: right, left, above, below
LABEL_DISTANCE = 11  # from its dot


def trend_lines(shares: Sequence[float | None]) -> list[str]:
    """The polylines of a sparkline whose baseline is 0, broken where a period has no share.

    There are none if fewer than three shares are known, or all are 0.
    """
    known = [share for share in shares if share is not None]
    if len(known) < 3 or not (peak := max(known)):
        return []
    step = SPARKLINE_WIDTH / (len(shares) - 1)
    points = (
        "|"
        if share is None
        else f"{index * step:.1f},{SPARKLINE_HEIGHT - 1 - (SPARKLINE_HEIGHT - 2) * share / peak:.1f}"
        for index, share in enumerate(shares)
    )
    return [line.strip() for line in " ".join(points).split("|") if line.strip()]


@dataclass(frozen=True)
class DriverChart:
    """The positions of the dots, labels and ticks in the drivers' chart."""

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
    """Choose a side for each dot's label: the first clear of dots and earlier labels, or else the clearest."""
    taken, sides = list(dots), []
    for x, y in dots:
        positions = {side: (x + LABEL_DISTANCE * side[0], y + LABEL_DISTANCE * side[1]) for side in SIDES}
        room = {
            side: min(LABEL_DISTANCE, *(math.dist(position, other) for other in taken))
            for side, position in positions.items()
        }
        side = max(room, key=lambda candidate: round(room[candidate], 3))
        sides.append(side)
        taken.append(positions[side])
    return sides


def round_ticks(low: float, high: float) -> list[float]:
    """At most seven round, evenly spaced ticks that cover the range."""
    rough = (high - low) / 5
    step = next(size for size in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough)) if size >= rough)
    return [round(float(step * place), 9) for place in range(int(np.floor(low / step)), int(np.ceil(high / step)) + 1)]
