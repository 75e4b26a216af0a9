"""The figures in tables II to VI of Singh 2021, as printed."""

import csv
from functools import cache
from importlib.resources import files

from shoal.report.paper.table import Published
from shoal.report.protocols.content import ProtocolResult

NOTE = ("published", "From Singh 2021, not measured here. Not comparable, as the paper’s sample is not this one.")


def published(protocol: ProtocolResult, fraction: float, algorithm: str) -> Published | None:
    """Only for the paper's own protocol and recipe, on drug reviews."""
    if protocol.reader not in ("drugs", "drugs_full") or protocol.kind != "paper" or protocol.recipe == "tuned":
        return None
    values = _figures().get((protocol.variation(fraction), algorithm))
    return Published("another sample", False, values) if values else None


@cache
def _figures() -> dict[tuple[str, str], dict[str, str]]:
    lines = files("shoal.report.protocols").joinpath("published.tsv").read_text(encoding="utf-8").splitlines()
    return {(line.pop("variation"), line.pop("algorithm")): line for line in csv.DictReader(lines, delimiter="\t")}
