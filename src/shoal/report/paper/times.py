"""The paper's table 7: the time that an epoch takes."""

from collections.abc import Sequence

import numpy as np

from shoal.report.content import CorpusSummary, RunResult
from shoal.report.paper.names import titled_runs
from shoal.report.paper.published import published, published_notes
from shoal.report.paper.table import Cell, Row, Table

SECONDS = "seconds_per_epoch"


def times_table(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Table:
    rows = []
    for corpus in corpora:
        for title, run in titled_runs(corpus, runs):
            seconds = run.scores.reindex(columns=[SECONDS])[SECONDS].dropna()
            if len(seconds):
                mean, sd = float(seconds.mean()), float(seconds.std()) if len(seconds) > 1 else None
                text = np.format_float_positional(mean, precision=3, fractional=False, trim="-")
                cells = {SECONDS: Cell(text, {"value": mean, "sd": sd, "seeds": len(seconds)})}
                rows.append(Row(corpus.name, run.name, title, cells, published(corpus, title, cells, comparable=False)))
    notes = published_notes(rows, "the paper timed a GPU, on other corpora")
    return Table("CPU seconds of one thread for an epoch: mean over seeds", "Run", {SECONDS: "Seconds"}, rows, notes)
