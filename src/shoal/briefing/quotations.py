"""Choose the passages that stand for each cluster and code."""

from collections import defaultdict
from itertools import groupby, islice
from operator import itemgetter

import numpy as np
import pandas as pd

from shoal.arrays import Floats
from shoal.edits.edited_run import Edited
from shoal.text.verdicts import BLAME, PRAISE
from shoal.text.words import split_words

Quoted = list[tuple[int, dict[str, str]]]  # each with its group

QUOTED, CONTENDERS = 3, 30  # for each reason
CURT, GLANCE = 30, 120  # characters. A shorter or a longer mention is quoted less readily.


def choose_quotations(
    mentions: pd.DataFrame, codes: pd.DataFrame | None, edited: Edited
) -> dict[tuple[str, int], list[dict[str, str]]]:
    """By kind and id."""
    rows, most = mentions["row"].to_numpy(), max((len(one.examples) for one in edited.clusters), default=0)
    is_own, typical = edited.placed.counted[rows] == mentions["cluster"], 1 - edited.described.traits.remoteness[rows]
    clusters = mentions.assign(id=mentions["cluster"], merit=np.where(is_own, typical, mentions["likeness"]))
    # A cluster's examples are known. These only add the marks to those that are about it in part.
    marked = _quote("typical", clusters[is_own], typical[is_own], most, edited)
    quoted = [(cluster, one) for cluster, one in marked if one["before"] or one["after"]]
    quoted += _quote("also", clusters[~is_own], _worth(clusters[~is_own]), QUOTED, edited)
    by_kind = {"cluster": quoted + _verdicts(clusters, edited)}
    if codes is not None:
        codes = codes[codes["cleaned_start"].notna()].assign(merit=lambda some: some["probability"])
        by_kind["code"] = _quote("typical", codes, _worth(codes), QUOTED, edited) + _verdicts(codes, edited)
    quotations = defaultdict[tuple[str, int], list[dict[str, str]]](list)
    for kind, own in by_kind.items():
        for group, quotation in own:
            quotations[kind, group].append(quotation)
    return quotations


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
