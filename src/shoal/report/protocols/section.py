"""A protocol's results, and what the report shows of them.

The paper's figures 3 to 9, its tables II to VI for every split, and k-means beside its controls for every kind.
"""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import cycle
from typing import TYPE_CHECKING, Any

import pandas as pd

from shoal.report.figures import LABEL_COLOUR, PALETTE, Panels, draw, style_line_chart
from shoal.report.tables.table import DECIMALS, Cell, Note, Published, Row, Table, group_by

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PROTOCOLS = 24  # This many take under 2 MB of the page.

PLOTTED_MEASURES = ("homogeneity", "v_measure", "ami")
CONTROL_COLOURS = {"kmeans_tfidf": "#22292b", "random": "#9aa5a8"}

SIZES = {"trained": "Trained", "clustered": "Clustered", "k": "k"}
UNDEFINED_NOTE = (
    "undefined",
    "A silhouette needs two clusters, one of them with two texts. A mean is undefined if any of its six measures is.",
)
PUBLISHED_NOTE = (
    "published",
    "From Singh 2021, not measured here. Not comparable, as the paper’s sample is not this one.",
)

MEASURES = {
    "homogeneity": "Homogeneity",
    "completeness": "Completeness",
    "v_measure": "V-measure",
    "ari": "ARI",
    "ami": "AMI",
    "silhouette": "Silhouette",
    "mean": "Mean",
}
CONTROLS = {"kmeans_tfidf": "TF-IDF k-means", "random": "Random"}
ALGORITHMS = {
    "kmeans": "k-means",
    "agglomerative": "Agglomerative",
    "dbscan": "DBSCAN",
    "mean_shift": "Mean shift",
    "birch": "BIRCH",
    "affinity": "Affinity propagation",
    "minibatch_kmeans": "Mini-batch k-means",
    **CONTROLS,
}
KINDS = {"paper": "The paper’s protocol", "fixed": "A fixed set to cluster", "unseen": "Labels unseen in training"}


@dataclass(frozen=True)
class ProtocolResult:
    """One representation under one protocol.

    scores: fraction, algorithm (or control), trained and clustered (numbers of texts), k, found (clusters),
        and `MEASURES`, which are NaN where undefined.
    """

    name: str
    corpus: str
    reader: str
    kind: str
    scores: pd.DataFrame
    recipe: str | None  # None for Doc2Vec
    pretrained: str | None

    @property
    def fractions(self) -> list[float]:
        return sorted(set(self.scores["fraction"]))

    @property
    def code(self) -> str:
        """The representation's abbreviation in the paper's table I."""
        return "Doc2Vec" if self.recipe is None else "AP" if self.pretrained else "AS"

    def variation(self, fraction: float) -> str:
        """The paper's name for the representation at a training fraction, such as "AS5"."""
        return f"{self.code}{10 * fraction:g}"

    def title(self, fraction: float | None = None) -> str:
        if self.recipe is None:
            return self.code
        return f"{self.code if fraction is None else self.variation(fraction)}, {self.recipe} recipe"

    def at(self, fraction: float) -> pd.DataFrame:
        """The scores at one training fraction."""
        return self.scores[self.scores["fraction"] == fraction]

    def of(self, *algorithms: str) -> pd.DataFrame:
        """The scores of some algorithms or controls."""
        return self.scores[self.scores["algorithm"].isin(algorithms)]


def titled(protocols: Sequence[ProtocolResult]) -> dict[str, ProtocolResult]:
    """Key protocols by title, or by name if two have the same title."""
    by_title = {protocol.title(): protocol for protocol in protocols}
    return by_title if len(by_title) == len(protocols) else {protocol.name: protocol for protocol in protocols}


def grouped(protocols: Sequence[ProtocolResult]) -> dict[tuple[str, str], list[ProtocolResult]]:
    """Group protocols by corpus and kind."""
    return group_by(protocols, lambda protocol: (protocol.corpus, protocol.kind))


def protocol_parts(protocols: Sequence[ProtocolResult]) -> list[dict[str, Any]]:
    """The figures and tables for each corpus and kind of protocol.

    As in the paper, the algorithms are compared only at the smallest and the largest training fraction.
    """
    parts = []
    for (corpus, kind), group in grouped(protocols[:MAX_PROTOCOLS]).items():
        ends = [
            (protocol, fraction)
            for protocol in group
            if set(protocol.scores["algorithm"]) - {"kmeans", "kmeans_tfidf", "random"}
            for fraction in sorted({protocol.fractions[0], protocol.fractions[-1]})
        ]
        figures = [*draw_fractions(group), *draw_means(ends)]
        tables = {"kmeans": kmeans_table(group), "splits": [split_table(*end) for end in ends]}
        parts.append({"title": KINDS[kind], "corpus": corpus, "kind": kind, "figures": figures, **tables})
    return parts


def draw_means(splits: Sequence[tuple[ProtocolResult, float]]) -> Iterator[Panels]:
    """Draw a bar chart of each algorithm's mean score, for each protocol and fraction."""
    if not splits:
        return
    means = pd.concat([protocol.at(fraction)["mean"] for protocol, fraction in splits]).fillna(0)
    limits = min(means.min(), 0), 1.25 * max(means.max(), 0.1)
    pictures: dict[str, str] = {}
    for protocol, fraction in splits:
        key, title = f"{protocol.name}, at {fraction:g}", protocol.title(fraction)
        pictures[key if title in pictures else title] = draw(key, _bars, protocol.at(fraction), limits)
    yield Panels("Mean of the six measures", pictures, "by algorithm; the controls are grey")


def draw_fractions(protocols: Sequence[ProtocolResult]) -> Iterator[Panels]:
    """Plot k-means's scores by training fraction, for protocols of one kind on one corpus.

    Nothing is drawn unless some protocol has two fractions or more.
    """
    if all(len(protocol.of("kmeans")) < 2 for protocol in protocols):
        return
    lines = {title: protocol.of("kmeans") for title, protocol in titled(protocols).items()}
    colours = dict(zip(lines, cycle(PALETTE[:-1])))
    for control, title in CONTROLS.items():
        lines[title], colours[title] = (
            pd.concat([protocol.of(control) for protocol in protocols]),
            CONTROL_COLOURS[control],
        )
    pictures = {
        MEASURES[name]: draw(f"{protocols[0].name}/{name}", _lines, lines, colours, name) for name in PLOTTED_MEASURES
    }
    yield Panels("k-means by training fraction", pictures, legend=colours)


def _bars(axes: "Axes", scores: pd.DataFrame, limits: tuple[float, float]) -> None:
    axes.set_position((0.39, 0.01, 0.6, 0.98))
    colours = [CONTROL_COLOURS["random"] if name in CONTROLS else PALETTE[0] for name in scores["algorithm"]]
    axes.barh([ALGORITHMS[name] for name in scores["algorithm"]], scores["mean"].fillna(0), 0.7, color=colours)
    for index, mean in enumerate(scores["mean"]):
        text, end = ("undefined", 0) if math.isnan(mean) else (f"{mean:z.3f}", max(mean, 0))
        axes.annotate(
            text, (end, index), (3, 0), textcoords="offset points", va="center", fontsize=8, color=LABEL_COLOUR
        )
    axes.set(xlim=limits, xticks=[], frame_on=False)
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=8, labelcolor=LABEL_COLOUR)


def _lines(axes: "Axes", lines: dict[str, pd.DataFrame], colours: dict[str, str], measure: str) -> None:
    style_line_chart(axes)
    for title, scores in lines.items():
        means, style = scores.groupby("fraction")[measure].mean(), "--" if title in CONTROLS.values() else "-"
        axes.plot(means.index, means, style, color=colours[title], linewidth=1.5, marker="o", markersize=3)
    fractions = sorted({fraction for scores in lines.values() for fraction in scores["fraction"]})
    axes.set_xticks(fractions, [f"{fraction:g}" for fraction in fractions])


def protocol_tables(protocols: Sequence[ProtocolResult]) -> dict[str, Table]:
    """Every table of the protocols, by the name of its files."""
    return {
        **{f"protocols-{corpus}-{kind}": kmeans_table(group) for (corpus, kind), group in grouped(protocols).items()},
        **{
            f"protocol-{protocol.name}-{fraction:g}": split_table(protocol, fraction)
            for protocol in protocols
            for fraction in protocol.fractions
        },
    }


def split_table(protocol: ProtocolResult, fraction: float) -> Table:
    """The table of every algorithm's scores at one training fraction."""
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
    """The table of k-means at each training fraction, for protocols of one kind on one corpus.

    Protocols that cluster the same texts share their rows of controls.
    """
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
    notes: list[Note] = []
    if any(row.cells["mean"].raw["value"] is None for row in rows):
        notes.append(UNDEFINED_NOTE)
    if any(row.published for row in rows):
        notes.append(PUBLISHED_NOTE)
    return notes


def published(protocol: ProtocolResult, fraction: float, algorithm: str) -> Published | None:
    """The paper's figures for an algorithm. There are some only for its own protocol and recipe, on drug reviews."""
    if protocol.reader not in ("drugs", "drugs_full") or protocol.kind != "paper" or protocol.recipe == "tuned":
        return None
    values = _published_figures().get((protocol.variation(fraction), algorithm))
    return Published("another sample", False, values) if values else None


@cache
def _published_figures() -> dict[tuple[str, str], dict[str, str]]:
    lines = files("shoal.report.protocols").joinpath("published.tsv").read_text(encoding="utf-8").splitlines()
    return {(line.pop("variation"), line.pop("algorithm")): line for line in csv.DictReader(lines, delimiter="\t")}
