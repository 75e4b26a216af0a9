"""Mask contact details in everything that comes from the user's texts, columns and edits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from shoal.report.content import CorpusSummary, Findings, RunResult
from shoal.report.safe.contacts import WORD, hidden_words, mask, words_of


def masked(corpus: CorpusSummary, runs: Sequence[RunResult]) -> tuple[CorpusSummary, list[RunResult]]:
    """A corpus and its runs."""
    quoted = [text for run in runs for text in _quotations(run)]
    texts = _each(corpus.sample.texts)
    # Keywords and names are made of words, in which no pattern can see the address that they came from.
    hidden = hidden_words([*corpus.sample.texts, *quoted], [*texts, *_each(quoted)])
    skipped = dict.fromkeys(_each(corpus.skipped), 0)
    for reason, rows in corpus.skipped.items():
        skipped[mask(reason)] += rows
    corpus = replace(
        corpus,
        skipped=skipped,
        remarks=_each(corpus.remarks),
        columns=_each(corpus.columns),
        sample=replace(corpus.sample, texts=texts),
        label_of=corpus.label_of.map(mask, na_action="ignore").astype("category"),
    )
    return corpus, [_run(run, hidden) for run in runs]


def _quotations(run: RunResult) -> Iterator[str]:
    for texts in (*run.clusters["examples"], *run.clusters["borderline"], *run.findings.themes["examples"]):
        yield from texts


def _run(run: RunResult, hidden: set[str]) -> RunResult:
    def name(phrase: str) -> str:
        return WORD.sub(lambda word: "…" if word[0].lower() in hidden else word[0], mask(phrase))

    def keywords(words: Iterable[str]) -> list[str]:
        return [word for word in words if mask(word) == word and not words_of(word) & hidden]

    clusters = _apply(run.clusters, name=name, keywords=keywords, examples=_each, borderline=_each)
    if "shading" in clusters:
        columns = (run.clusters[column] for column in ("shading", "examples", "borderline"))
        clusters["shading"] = [_shading(each, [*typical, *rest]) for each, typical, rest in zip(*columns, strict=True)]
    return replace(
        run,
        clusters=clusters,
        since=run.since and mask(run.since),
        changes=_apply(run.changes, name=name),
        closest_words=_apply(run.closest_words, words=keywords),
        findings=_findings(run.findings, name),
    )


def _findings(findings: Findings, name: Callable[[str], str]) -> Findings:
    return replace(
        findings,
        themes=_apply(findings.themes, name=name, examples=_each),
        candidates=_apply(findings.candidates, text=mask),
        unapplied_edits=_each(findings.unapplied_edits),
        where=_each(findings.where),
        slices=_apply(findings.slices, column=mask, value=mask),
        unusual=_apply(findings.unusual, text=mask),
    )


def _shading(shadings: Sequence[Any], texts: Sequence[str]) -> list[Any]:
    """An address may span pieces and sentences, so a text with one loses its shading."""
    return [
        shading if mask(text) == text else [{"weight": 0.0, "pieces": [{"text": mask(text), "weight": 0.0}]}]
        for shading, text in zip(shadings, texts, strict=False)
    ]


def _each(texts: Iterable[str]) -> list[str]:
    return [mask(text) for text in texts]


def _apply(table: pd.DataFrame, **functions: Callable[[Any], Any]) -> pd.DataFrame:
    if table.empty:
        return table.copy()
    return table.assign(**{column: table[column].map(each, na_action="ignore") for column, each in functions.items()})
