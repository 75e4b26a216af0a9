"""The paper's tables 3 and 4, and its sweeps: the scores of every method and variant.

A row holds means over seeds. A table's differences from the reference are tested as one family.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shoal.evaluation.significance import Difference, compare, holm
from shoal.report.content import (
    SCORES,
    CorpusSummary,
    RunResult,
    Score,
    StudyResult,
    Variant,
    found_clusters,
    mean_scores,
    spell_settings,
    swept_key,
    variants,
)
from shoal.report.paper.published import (
    method_title,
    principal_runs,
    published,
    published_notes,
    titled_runs,
    variant_title,
)
from shoal.report.tables.table import DECIMALS, Cell, Note, Published, Row, Table, highest

SCORE_NOTES = [
    ("NMI", "Normalised mutual information: how much a text’s cluster tells you about its label."),
    ("ARI", "Adjusted Rand index: agreement on which pairs of texts belong together; chance scores 0."),
    ("ACC", "Accuracy: the share of texts that are right when clusters and labels are matched one to one."),
]

SIGNIFICANCE_LEVEL = 0.05
COLUMNS = {**{name: name.upper() for name in SCORES}, "seeds": "Seeds"}
UNTESTED = dict.fromkeys(["reference", "difference", "test", "p", "p_holm"])
TESTS = {"welch": "Welch’s t-test", "prediction": "prediction-interval t-test"}


@dataclass(frozen=True)
class Entry:
    """A row that is yet to be scored, with its results and the run that it is tested against."""

    row: Row  # without its scores
    result: RunResult | Variant
    reference: RunResult | None = None


def scores_table(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Table:
    """The table of every run's scores against the labels (table 3)."""
    rows = scored_rows([entry for corpus in corpora for entry in _run_entries(corpus, runs)])
    notes = [*SCORE_NOTES, *significance_notes(rows), *published_notes(rows)]
    caption = "Scores against the labels: mean ± standard deviation over seeds"
    return Table(caption, "Run", {**COLUMNS, "found": "Clusters found"}, rows, notes)


def ablations_table(
    corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], studies: Sequence[StudyResult]
) -> Table:
    """The table of every study that is not a sweep, under the rows of ARL-Adv and ARL (table 4)."""
    entries: list[Entry] = []
    notes: list[Note] = []
    for corpus in corpora:
        ablations = [
            study for study in studies if study.corpus == corpus.name and variants(study) and not swept_key(study)
        ]
        principal = principal_runs(corpus, runs)
        reference = principal.get("arl_adv")
        for run in (principal[method] for method in ("arl_adv", "arl") if ablations and method in principal):
            title = method_title(run.method)
            entries.append(Entry(Row(corpus.name, title, title, {}, _published(corpus, title, run.k)), run, reference))
        entries += _variant_entries(corpus, ablations, reference)
        notes += [note for study in ablations if reference for note in _other_differences(study, reference)]
    rows = scored_rows(entries)
    notes = [*significance_notes(rows), *published_notes(rows), *dict.fromkeys(notes)]
    return Table("Ablations: mean ± standard deviation over seeds", "Variant", COLUMNS, rows, notes)


def sweeps_table(studies: Sequence[StudyResult]) -> Table:
    """The table of the numbers behind the plots of the sweeps."""
    entries = []
    for study in filter(swept_key, studies):
        for variant in variants(study):
            name = f"{study.name}, {variant.name}"
            entries.append(Entry(Row(study.corpus, name, name, {}), variant))
    return Table("Sweeps: mean ± standard deviation over seeds", "Variant", COLUMNS, scored_rows(entries))


def _run_entries(corpus: CorpusSummary, runs: Sequence[RunResult]) -> Iterator[Entry]:
    reference = principal_runs(corpus, runs).get("arl_adv")
    for title, run in titled_runs(corpus, runs):
        if mean_scores(run):
            found = len(found_clusters(run))
            cells = {"found": Cell(f"{found:,}", {"value": found, "k": run.k}, aside=f"of {run.k:,}")}
            yield Entry(Row(corpus.name, run.name, title, cells, _published(corpus, title, run.k)), run, reference)


def _variant_entries(
    corpus: CorpusSummary, studies: Sequence[StudyResult], reference: RunResult | None
) -> Iterator[Entry]:
    titled = [
        (variant_title(study.method, variant), study, variant) for study in studies for variant in variants(study)
    ]
    uses = Counter(title for title, _, _ in titled)
    for title, study, variant in titled:
        name = title if uses[title] == 1 else f"{title} in {study.name}"
        yield Entry(Row(corpus.name, name, name, {}, _published(corpus, title, study.k)), variant, reference)


def _published(corpus: CorpusSummary, title: str, k: int | None) -> Published | None:
    """The paper's scores for a row, but only with as many clusters as labels, which is what the paper used."""
    return published(corpus, title, SCORES) if k == corpus.labels else None


def _other_differences(study: StudyResult, reference: RunResult) -> list[Note]:
    """Notes on the settings, besides its variants, in which a study differs from the run that it is tested against."""
    ours, theirs = {**study.overrides, "k": study.k or "auto"}, {**reference.overrides, "k": reference.k}
    notes = []
    for who, settings, other in (("The variants have", ours, theirs), ("The ARL-Adv row has", theirs, ours)):
        if differing := {key: value for key, value in settings.items() if (key, value) not in other.items()}:
            notes.append(
                ("Settings", f"{who} {spell_settings(differing)} too, which may explain part of a difference.")
            )
    return notes


def scored_rows(entries: Sequence[Entry]) -> list[Row]:
    """Fill in each entry's mean scores, the best on each corpus, and the significance tests."""
    means = [mean_scores(entry.result) for entry in entries]
    rivals: dict[tuple[str, str], list[float]] = {}
    for entry, scores in zip(entries, means, strict=True):
        for name, score in scores.items():
            rivals.setdefault((entry.row.corpus, name), []).append(score.mean)
    tests = _tests(entries)
    rows = []
    for index, (entry, scores) in enumerate(zip(entries, means, strict=True)):
        seeds = len(entry.result.scores)
        cells = {"seeds": Cell(str(seeds)), **entry.row.cells}
        for name, score in scores.items():
            cells[name] = _mean_cell(score, seeds, highest(rivals[entry.row.corpus, name]))
            if entry.reference and (index, name) in tests:
                cells[name] = _with_significance(cells[name], entry.reference.name, *tests[index, name])
        rows.append(replace(entry.row, cells=cells))
    return rows


def significance_notes(rows: Sequence[Row]) -> list[Note]:
    """The notes that explain the significance marks in these rows."""
    tests = [cell.raw["test"] for row in rows for cell in row.cells.values() if cell.mark]
    notes = []
    if defined := sum(test != "undefined" for test in tests):
        meaning = (
            f"Lower than ARL-Adv, higher, or not significantly different, at p < {SIGNIFICANCE_LEVEL}: "
            f"Welch’s two-sided t-test over seeds, with Holm’s correction for the {defined:,} tests in this table."
        )
        if "prediction" in tests:
            meaning += (
                " Where one side has a single seed, the test is whether that lies in the prediction interval of the "
                "other side’s seeds, which assumes that both vary alike."
            )
        notes.append(("↓ ↑ ns", meaning))
    if "undefined" in tests:
        notes.append(("?", "Not tested against ARL-Adv: a test needs several seeds, whose scores differ."))
    return notes


def _tests(entries: Sequence[Entry]) -> dict[tuple[int, str], tuple[Difference, float | None]]:
    """Each difference from the reference, with its Holm-adjusted p, by entry index and score."""
    differences = {
        (index, name): compare(entry.result.scores[name].to_numpy(), entry.reference.scores[name].to_numpy())
        for index, entry in enumerate(entries)
        if entry.reference and entry.reference is not entry.result and not entry.reference.scores.empty
        for name in SCORES
    }
    adjusted = holm([difference.p for difference in differences.values()])
    return dict(zip(differences, zip(differences.values(), adjusted, strict=True), strict=True))


def _mean_cell(score: Score, seeds: int, top: float | None) -> Cell:
    return Cell(
        f"{score.mean:.{DECIMALS}f}",
        raw={"value": score.mean, "sd": score.sd, "seeds": seeds, **UNTESTED},
        aside="" if score.sd is None else f"± {score.sd:.{DECIMALS}f}",
        best=round(score.mean, DECIMALS) == top,
    )


def _with_significance(cell: Cell, reference: str, difference: Difference, p: float | None) -> Cell:
    """Add a test's outcome to a cell: its mark, its hover text and its CSV fields."""
    raw = {"reference": reference, "difference": difference.value, "test": difference.test, "p": difference.p}
    if p is None:
        mark, outcome = "?", "the test is undefined"
    else:
        mark = "ns" if p >= SIGNIFICANCE_LEVEL else "↓" if difference.value < 0 else "↑"
        outcome = f"adjusted p = {p:.2g}, {TESTS[difference.test]}"
    hint = f"{difference.value:+.{DECIMALS}f} from ARL-Adv; {outcome}"
    return replace(cell, raw={**cell.raw, **raw, "p_holm": p}, mark=mark, hint=hint)
