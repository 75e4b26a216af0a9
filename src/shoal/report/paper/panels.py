"""Figures that stand in a row under one heading."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Panels:
    title: str
    pictures: Mapping[str, str]  # caption -> SVG, or the data address of a PNG
    remark: str = ""
    legend: Mapping[str, str] = field(default_factory=dict)  # name -> colour
    more: bool = False  # whether rows after this one were left out


def within(rows: Iterable[Panels], budget: int) -> list[Panels]:
    """The first rows, as many as fit in `budget` bytes."""
    kept: list[Panels] = []
    for row in rows:
        if (budget := budget - sum(len(picture.encode()) for picture in row.pictures.values())) < 0:
            return [*kept[:-1], *(replace(last, more=True) for last in kept[-1:])]
        kept.append(row)
    return kept
