"""The one place where the options for sending a report take effect."""

from collections.abc import Sequence

from shoal.report.content import CorpusSummary, RunResult
from shoal.report.safe.masking import mask as mask_text
from shoal.report.safe.masking import masked
from shoal.report.safe.unquoted import unquoted


def safe_content(
    title: str, corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], mask: bool, quotes: bool
) -> tuple[str, list[CorpusSummary], list[RunResult]]:
    safe_corpora, safe_runs = [], dict[str, RunResult]()
    for corpus in corpora:
        own = [run for run in runs if run.corpus == corpus.name]
        if mask:
            corpus, own = masked(corpus, own)
        if not quotes:
            corpus, own = unquoted(corpus, own)
        safe_corpora.append(corpus)
        safe_runs |= {run.name: run for run in own}
    in_order = [safe_runs[run.name] for run in runs if run.name in safe_runs]
    return mask_text(title) if mask else title, safe_corpora, in_order
