"""Find the new topics and bursts of a version, and word them as safely as its report does."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from shoal.briefing.reported import read_run, read_summary
from shoal.project.alerts import Finding
from shoal.report.briefing import build_briefing, news
from shoal.report.page import safe_content
from shoal.report.sentences import counted, marked, mix_sentence, share
from shoal.run.result import Results, open_results
from shoal.store.layout import path_if_stored
from shoal.store.tables import read_about, read_table


def news_of(root: Path, version: str) -> Iterator[Finding]:
    """A finding for each new topic and each new burst in a version. A first version has none."""
    now = open_results(root, version)
    for name, settings in now.settings.runs.items():
        if not settings.briefing:
            continue
        changes = now.path("changes", name)
        if not (since := read_about(changes)["since"]):
            continue
        bursts = _new_bursts(open_results(root, since), now, name)
        if bursts.empty and "appeared" not in read_table(changes)["kind"].to_pylist():
            continue
        corpus, report = read_summary(now.settings, now.path, settings.corpus), now.settings.report
        run = read_run(now.path, name, settings, corpus)
        (run,) = safe_content("", [corpus], [run], report.mask, report.quotes)[2]
        where = version if len(now.settings.runs) == 1 else f"{version}, in {name},"
        for row in (row for row in next(news([run])).rows if row["kind"] == "appeared"):
            words = f"{where} has a new topic, “{row['name']}”: {counted(row['after'], 'text')}."
            yield Finding("new-topic", words, row["example"] or "")
        starts = set(zip(bursts["kind"], bursts["id"], bursts["start"], strict=True))
        for listed in build_briefing(run).bursts:
            burst = listed.burst
            if (burst["kind"], burst["id"], burst["start"]) in starts:
                usual = share(burst["usual_share"]) or "a few"
                figures = f"{marked(burst, 'count')} {run.findings.unit[1]}, {share(burst['share'])} of all"
                rose = f"“{listed.group.name}” rose {listed.when}"
                words = f"{where} has a burst. {rose}: {figures}, against {usual} at other times. {mix_sentence(burst)}"
                yield Finding("burst", words.strip())


def _new_bursts(then: Results, now: Results, name: str) -> pd.DataFrame:
    """A run's bursts, without any that overlaps an earlier version's burst of the same group, and so is not news."""
    bursts: pd.DataFrame = read_table(now.path("bursts", name)).to_pandas()
    if not (earlier := path_if_stored(then.path, "bursts", name)):
        return bursts[:0]
    pairs = bursts.reset_index().merge(read_table(earlier).to_pandas(), on=["kind", "id"], suffixes=("", "_then"))
    return bursts.drop(pairs["index"][(pairs["start"] <= pairs["end_then"]) & (pairs["end"] >= pairs["start_then"])])
