"""Rows of scores: means over seeds, and their differences from a reference, tested as one family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shoal.evaluation.significance import Difference, compare, holm
from shoal.report.content import RunResult
from shoal.report.summaries import SCORES, Score, Variant, mean_scores
from shoal.report.tables.table import DECIMALS, Cell, Note, Row, highest

LEVEL = 0.05
COLUMNS = {**{name: name.upper() for name in SCORES}, "seeds": "Seeds"}
UNTESTED = dict.fromkeys(["reference", "difference", "test", "p", "p_holm"])
TESTS = {"welch": "Welch’s t-test", "prediction": "prediction-interval t-test"}


@dataclass(frozen=True)
class Entry:
    row: Row  # without its scores
    result: RunResult | Variant
    reference: RunResult | None = None


def scored_rows(entries: Sequence[Entry]) -> list[Row]:
    means = [mean_scores(entry.result) for entry in entries]
    rivals: dict[tuple[str, str], list[float]] = {}
    for entry, scores in zip(entries, means, strict=True):
        for name, score in scores.items():
            rivals.setdefault((entry.row.corpus, name), []).append(score.mean)
    tests = _tests(entries)
    rows = []
    for place, (entry, scores) in enumerate(zip(entries, means, strict=True)):
        seeds = len(entry.result.scores)
        cells = {"seeds": Cell(str(seeds)), **entry.row.cells}
        for name, score in scores.items():
            cells[name] = _mean_cell(score, seeds, highest(rivals[entry.row.corpus, name]))
            if entry.reference and (place, name) in tests:
                cells[name] = _marked(cells[name], entry.reference.name, *tests[place, name])
        rows.append(replace(entry.row, cells=cells))
    return rows


def significance_notes(rows: Sequence[Row]) -> list[Note]:
    tests = [cell.raw["test"] for row in rows for cell in row.cells.values() if cell.mark]
    notes = []
    if defined := sum(test != "undefined" for test in tests):
        meaning = (
            f"Lower than ARL-Adv, higher, or not significantly different, at p < {LEVEL}: Welch’s two-sided t-test "
            f"over seeds, with Holm’s correction for the {defined:,} tests in this table."
        )
        if "prediction" in tests:
            meaning += (
                " Where one side has a single seed, the test is whether that lies in the prediction interval of the "
                "other side’s seeds, which assumes that both vary alike."
            )
        notes.append(("↓ ↑ ns", meaning))
    if "undefined" in tests:
        notes.append(("?", "The difference from ARL-Adv has no defined test: neither side has seeds that differ."))
    return notes


def _tests(entries: Sequence[Entry]) -> dict[tuple[int, str], tuple[Difference, float | None]]:
    """By entry and score: the difference from the reference, and its adjusted p."""
    differences = {
        (place, name): compare(entry.result.scores[name].to_numpy(), entry.reference.scores[name].to_numpy())
        for place, entry in enumerate(entries)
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


def _marked(cell: Cell, reference: str, difference: Difference, p: float | None) -> Cell:
    raw = {"reference": reference, "difference": difference.value, "test": difference.test, "p": difference.p}
    if p is None:
        mark, outcome = "?", "the test is undefined"
    else:
        mark = "ns" if p >= LEVEL else "↓" if difference.value < 0 else "↑"
        outcome = f"adjusted p = {p:.2g}, {TESTS[difference.test]}"
    hint = f"{difference.value:+.{DECIMALS}f} from ARL-Adv; {outcome}"
    return replace(cell, raw={**cell.raw, **raw, "p_holm": p}, mark=mark, hint=hint)
