"""Mentions under the user's edits: how many texts mention each cluster and theme, in what tone, and in what words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Floats
from shoal.text.words import split_words
from shoal.topics.corrections import Corrections, Placed
from shoal.topics.edited import Edited
from shoal.topics.settings import TONES
from shoal.topics.verdicts import BLAME, PRAISE

Quoted = list[tuple[int, dict[str, str]]]  # each with its group

QUOTED, CONTENDERS = 3, 30  # for each reason
CURT, GLANCE = 30, 120  # characters. A shorter or a longer mention is quoted less readily.


def edit_mentions(
    raw: pd.DataFrame, texts: pa.Table, corrections: Corrections, placed: Placed, theme_of: Mapping[int, int]
) -> pd.DataFrame:
    """Without the texts that do not count and the clusters with no theme. Merged clusters are mentioned once.

    `texts` has each `text`, `cleaned`, and its `cluster` before any edit. The mention of that one goes where it goes.
    """
    own = np.asarray(texts["cluster"])
    if len(unplaced := np.flatnonzero((own < 0) & (placed.counted >= 0))):  # The user has given these a cluster.
        whole = whole_mentions(texts.take(unplaced))
        raw = pd.concat([raw, whole] if len(raw) else [whole]).sort_values("row", kind="stable", ignore_index=True)
    rows, before, starts, ends = (raw[key].to_numpy(int) for key in ("row", "cluster", "cleaned_start", "cleaned_end"))
    passages = corrections.place_passages(before, lambda at: texts["cleaned"][rows[at]].as_py()[starts[at] : ends[at]])
    mentions = raw.assign(cluster=np.where(before == own[rows], placed.clusters[rows], passages))
    mentions["theme"] = mentions["cluster"].map(theme_of)
    mentions = mentions[mentions["theme"].notna() & (placed.counted[rows] >= 0)]
    return mentions.drop_duplicates(["row", "cluster"]).astype({"theme": int})


def whole_mentions(texts: pa.Table) -> pd.DataFrame:
    """Each text as one mention of its own cluster."""
    ends = {"end": pc.utf8_length(texts["text"]), "cleaned_end": pc.utf8_length(texts["cleaned"])}
    whole: pd.DataFrame = pa.table({"row": texts["row"], "cluster": texts["cluster"], **ends}).to_pandas()
    return whole.assign(start=0, cleaned_start=0, tone=None, likeness=0.0, lean=0.0)


def tally(mentions: pd.DataFrame, codes: pd.DataFrame | None, edited: Edited) -> Iterator[dict[str, Any]]:
    """Texts are counted, so one that praises a theme twice counts once, and one may praise it and complain too."""
    rows, most = mentions["row"].to_numpy(), max((len(one.examples) for one in edited.clusters), default=0)
    is_own, typical = edited.placed.counted[rows] == mentions["cluster"], 1 - edited.described.traits.remoteness[rows]
    clusters = mentions.assign(id=mentions["cluster"], merit=np.where(is_own, typical, mentions["likeness"]))
    # A cluster's examples are known. These only add the marks to those that are about it in part.
    marked = _quote("typical", clusters[is_own], typical[is_own], most, edited)
    quoted = [(cluster, one) for cluster, one in marked if one["before"] or one["after"]]
    quoted += _quote("also", clusters[~is_own], _worth(clusters[~is_own]), QUOTED, edited)
    yield from _tallies("theme", mentions.assign(id=mentions["theme"]), [])
    yield from _tallies("cluster", clusters, quoted + _verdicts(clusters, edited))
    if codes is not None:
        codes = codes[codes["cleaned_start"].notna()].assign(merit=lambda some: some["probability"])
        quoted = _quote("typical", codes, _worth(codes), QUOTED, edited)
        yield from _tallies("code", codes, quoted + _verdicts(codes, edited))


def _tallies(kind: str, passages: pd.DataFrame, quoted: Quoted) -> Iterator[dict[str, Any]]:
    subsets = {"mentions": passages} | {tone: passages[passages["tone"] == tone] for tone in TONES}
    counts = {name: some.drop_duplicates(["row", "id"])["id"].value_counts() for name, some in subsets.items()}
    quotations = defaultdict[Any, list[dict[str, str]]](list)
    for group, quotation in quoted:
        quotations[group].append(quotation)
    for group, row in pd.DataFrame(counts).fillna(0).astype(int).sort_index().iterrows():
        yield {"kind": kind, "id": group, **row, "quotations": quotations[group]}


def _verdicts(passages: pd.DataFrame, edited: Edited) -> Quoted:
    found = Quoted()
    for tone, sign, words in (("negative", -1, BLAME | {"too"}), ("positive", 1, PRAISE)):
        some = passages[passages["tone"] == tone]
        best = _quote(tone, some, _worth(some) * sign * some["lean"].to_numpy(), CONTENDERS, edited)
        # The model is wrong at times, and seldom where the words agree with it.
        best.sort(key=lambda pair: (pair[0], words.isdisjoint(split_words(pair[1]["words"]))))
        found += [pair for _, own in groupby(best, itemgetter(0)) for pair in islice(own, QUOTED)]
    return found


def _worth(passages: pd.DataFrame) -> Floats:
    length = np.maximum(passages["cleaned_end"] - passages["cleaned_start"], 1)
    return np.asarray(passages["merit"] * np.minimum(GLANCE / length, length / CURT).clip(0, 1))


def _quote(why: str, passages: pd.DataFrame, order: Floats, most: int, edited: Edited) -> Quoted:
    """The first of each group by `order`, without copies."""
    ranked = passages[["id", "row", "cleaned_start", "cleaned_end"]].iloc[np.argsort(-order, kind="stable")]
    ranked = ranked.assign(copy=edited.described.traits.copy[ranked["row"]]).drop_duplicates(["id", "copy"])
    found = Quoted()
    for group, row, start, end, _ in ranked.groupby("id").head(most).astype(int).to_numpy().tolist():
        if text := edited.assignments["cleaned"][row].as_py():  # An erased text is empty.
            found.append((group, {"why": why, "before": text[:start], "words": text[start:end], "after": text[end:]}))
    return found
