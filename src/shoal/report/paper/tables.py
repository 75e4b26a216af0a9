"""Every table that the results can fill."""

from collections.abc import Sequence

from shoal.report.content import CorpusSummary, RunResult, StudyResult
from shoal.report.paper.corpora import corpora_table
from shoal.report.paper.keywords import keywords_table
from shoal.report.paper.retrieval import retrieval_table
from shoal.report.paper.scores import ablations_table, scores_table
from shoal.report.paper.sweeps import sweeps_table
from shoal.report.paper.table import Table
from shoal.report.paper.times import times_table


def build_tables(
    corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], studies: Sequence[StudyResult] = ()
) -> dict[str, Table]:
    tables = {
        "corpora": corpora_table(corpora),
        "scores": scores_table(corpora, runs),
        "ablations": ablations_table(corpora, runs, studies),
        "sweeps": sweeps_table(studies),
        "keywords": keywords_table(corpora, runs),
        "times": times_table(corpora, runs),
        "retrieval": retrieval_table(corpora, runs),
    }
    return {name: table for name, table in tables.items() if table.rows}
