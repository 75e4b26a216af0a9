"""The paper's tables 3 and 4, and its sweeps: the scores of every method and variant."""

from collections import Counter
from collections.abc import Iterator, Sequence

from shoal.report.content import CorpusSummary, RunResult, StudyResult
from shoal.report.paper.names import method_title, principal_runs, titled_runs, variant_title
from shoal.report.paper.published import published, published_notes
from shoal.report.paper.statistics import COLUMNS, Entry, scored_rows, significance_notes
from shoal.report.summaries import SCORES, found_clusters, mean_scores, spell_settings, swept_key, variants
from shoal.report.tables.table import Cell, Note, Published, Row, Table

MEANINGS = [
    ("NMI", "Normalised mutual information: how much a text’s cluster tells you about its label."),
    ("ARI", "Adjusted Rand index: agreement on which pairs of texts belong together; chance scores 0."),
    ("ACC", "Accuracy: the share of texts that are right when clusters and labels are matched one to one."),
]


def scores_table(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Table:
    rows = scored_rows([entry for corpus in corpora for entry in _run_entries(corpus, runs)])
    notes = [*MEANINGS, *significance_notes(rows), *published_notes(rows)]
    caption = "Scores against the labels: mean ± standard deviation over seeds"
    return Table(caption, "Run", {**COLUMNS, "found": "Clusters found"}, rows, notes)


def ablations_table(
    corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], studies: Sequence[StudyResult]
) -> Table:
    """Every study that is not a sweep, under ARL-Adv and ARL."""
    entries: list[Entry] = []
    notes: list[Note] = []
    for corpus in corpora:
        own = [study for study in studies if study.corpus == corpus.name and variants(study) and not swept_key(study)]
        principal = principal_runs(corpus, runs)
        reference = principal.get("arl_adv")
        for run in (principal[method] for method in ("arl_adv", "arl") if own and method in principal):
            title = method_title(run.method)
            entries.append(Entry(Row(corpus.name, title, title, {}, _published(corpus, title, run.k)), run, reference))
        entries += _variant_entries(corpus, own, reference)
        notes += [note for study in own if reference for note in _other_differences(study, reference)]
    rows = scored_rows(entries)
    notes = [*significance_notes(rows), *published_notes(rows), *dict.fromkeys(notes)]
    return Table("Ablations: mean ± standard deviation over seeds", "Variant", COLUMNS, rows, notes)


def sweeps_table(studies: Sequence[StudyResult]) -> Table:
    """The numbers behind the plots."""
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
    """The paper's scores are for as many clusters as labels."""
    return published(corpus, title, SCORES) if k == corpus.labels else None


def _other_differences(study: StudyResult, reference: RunResult) -> list[Note]:
    """What else than its variants sets a study apart from the run that it is tested against."""
    ours, theirs = {**study.overrides, "k": study.k or "auto"}, {**reference.overrides, "k": reference.k}
    notes = []
    for who, own, other in (("The variants have", ours, theirs), ("The ARL-Adv row has", theirs, ours)):
        if apart := {key: value for key, value in own.items() if (key, value) not in other.items()}:
            notes.append(("Settings", f"{who} {spell_settings(apart)} too, which may explain part of a difference."))
    return notes
