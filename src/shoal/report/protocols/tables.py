"""The paper's tables II to VI for every split, and k-means beside its controls for every kind of protocol."""

import csv
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from shoal.report.protocols.content import ALGORITHMS, CONTROLS, KINDS, MEASURES, ProtocolResult, grouped, titled
from shoal.report.tables.table import DECIMALS, Cell, Note, Published, Row, Table

SIZES = {"trained": "Trained", "clustered": "Clustered", "k": "k"}
UNDEFINED = (
    "undefined",
    "A silhouette needs two clusters, one of them with two texts. A mean is undefined if any of its six measures is.",
)
NOTE = ("published", "From Singh 2021, not measured here. Not comparable, as the paper’s sample is not this one.")


def protocol_tables(protocols: Sequence[ProtocolResult]) -> dict[str, Table]:
    """By the name of their files."""
    return {
        **{f"protocols-{corpus}-{kind}": kmeans_table(group) for (corpus, kind), group in grouped(protocols).items()},
        **{
            f"protocol-{protocol.name}-{fraction:g}": split_table(protocol, fraction)
            for protocol in protocols
            for fraction in protocol.fractions
        },
    }


def split_table(protocol: ProtocolResult, fraction: float) -> Table:
    records, rows = protocol.at(fraction).to_dict("records"), []
    for record in records:
        title, paper = ALGORITHMS[record["algorithm"]], published(protocol, fraction, record["algorithm"])
        rows.append(Row(protocol.corpus, title, title, _cells(protocol, record), paper))
    trained, clustered, k = (records[0][size] for size in SIZES)
    caption = (
        f"{protocol.title(fraction)}. {KINDS[protocol.kind]}: "
        f"{trained:,} texts to train on and {clustered:,} to cluster, with k = {k:,}"
    )
    return Table(caption, "Algorithm", {"found": "Clusters", **MEASURES}, rows, _notes(rows))


def kmeans_table(protocols: Sequence[ProtocolResult]) -> Table:
    """For protocols of one kind on one corpus. Those that cluster the same texts share their controls."""
    blocks: dict[tuple[float, ...], tuple[list[Row], list[Row]]] = {}
    entries = [(fraction, *entry) for entry in titled(protocols).items() for fraction in entry[1].fractions]
    for fraction, title, protocol in sorted(entries, key=lambda entry: entry[0]):
        records = {record["algorithm"]: record for record in protocol.at(fraction).to_dict("records")}
        controls = [_row(name, protocol, records[control] | {"trained": 0}) for control, name in CONTROLS.items()]
        ours, _ = blocks.setdefault(tuple(records["random"][key] for key in ("clustered", "v_measure")), ([], controls))
        if "kmeans" in records:
            ours.append(_row(f"{title}, at {fraction:g}", protocol, records["kmeans"]))
    rows = [row for ours, controls in blocks.values() for row in ours + controls]
    caption = f"{KINDS[protocols[0].kind]}: k-means at each training fraction, above the controls on the same texts"
    return Table(caption, "Representation", SIZES | MEASURES, rows, _notes(rows))


def _row(title: str, protocol: ProtocolResult, record: Mapping[str, Any]) -> Row:
    return Row(protocol.corpus, title, title, _cells(protocol, record))


def _cells(protocol: ProtocolResult, record: Mapping[str, Any]) -> dict[str, Cell]:
    place = {"protocol": protocol.name, "fraction": record["fraction"], "algorithm": record["algorithm"]}
    cells = {size: Cell(f"{record[size]:,}", {**place, "value": record[size]}) for size in (*SIZES, "found")}
    for name in MEASURES:
        value = None if math.isnan(record[name]) else record[name]
        cells[name] = Cell("undefined" if value is None else f"{value:z.{DECIMALS}f}", {**place, "value": value})
    return cells


def _notes(rows: Sequence[Row]) -> list[Note]:
    undefined = any(row.cells["mean"].raw["value"] is None for row in rows)
    return [UNDEFINED] * undefined + [NOTE] * any(row.published for row in rows)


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
