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

Quoted = list[tuple[int, dict[str, str]]]  # quotations, each with the id of its cluster or code

MAX_QUOTATIONS = 3  # of a group, for each reason to quote
MAX_CANDIDATES = 30  # from which a group's quotations in one tone are picked
MIN_IDEAL_LENGTH = 30  # characters. A shorter passage scores less.
MAX_IDEAL_LENGTH = 120  # characters. A longer passage scores less.


def choose_quotations(
    mentions: pd.DataFrame, codes: pd.DataFrame | None, edited: Edited
) -> dict[tuple[str, int], list[dict[str, str]]]:
    """Choose the quotations of each cluster and code, by kind and id.

    A quotation has the highlighted `words`, the text `before` and `after` them, and `why` it is quoted: "typical",
    "also" (the text is mainly about another cluster), "negative" or "positive".
    """
    rows = mentions["row"].to_numpy()
    max_examples = max((len(cluster.examples) for cluster in edited.clusters), default=0)
    is_main = edited.placed.counted[rows] == mentions["cluster"]
    typicality = 1 - edited.described.traits.remoteness[rows]
    clusters = mentions.assign(id=mentions["cluster"], merit=np.where(is_main, typicality, mentions["likeness"]))
    # A cluster already has its examples. These quotations add a highlight to those that are only partly about it.
    examples = _quote("typical", clusters[is_main], typicality[is_main], max_examples, edited)
    quoted = [(cluster, example) for cluster, example in examples if example["before"] or example["after"]]
    quoted += _quote("also", clusters[~is_main], _scores(clusters[~is_main]), MAX_QUOTATIONS, edited)
    by_kind = {"cluster": quoted + _quote_by_tone(clusters, edited)}
    if codes is not None:
        codes = codes[codes["cleaned_start"].notna()].assign(merit=lambda table: table["probability"])
        code_examples = _quote("typical", codes, _scores(codes), MAX_QUOTATIONS, edited)
        by_kind["code"] = code_examples + _quote_by_tone(codes, edited)
    quotations = defaultdict[tuple[str, int], list[dict[str, str]]](list)
    for kind, of_kind in by_kind.items():
        for group, quotation in of_kind:
            quotations[kind, group].append(quotation)
    return quotations


def _quote_by_tone(passages: pd.DataFrame, edited: Edited) -> Quoted:
    """Each group's best complaints and best praise."""
    quoted = Quoted()
    for tone, sign, words in (("negative", -1, BLAME | {"too"}), ("positive", 1, PRAISE)):
        in_tone = passages[passages["tone"] == tone]
        best = _quote(tone, in_tone, _scores(in_tone) * sign * in_tone["lean"].to_numpy(), MAX_CANDIDATES, edited)
        # Passages with a word of that tone come first, as the model is seldom wrong where the words agree with it.
        best.sort(key=lambda pair: (pair[0], words.isdisjoint(split_words(pair[1]["words"]))))
        quoted += [pair for _, of_group in groupby(best, itemgetter(0)) for pair in islice(of_group, MAX_QUOTATIONS)]
    return quoted


def _scores(passages: pd.DataFrame) -> Floats:
    """Score passages for quoting: by their `merit`, reduced if they are too short or too long."""
    length = np.maximum(passages["cleaned_end"] - passages["cleaned_start"], 1)
    return np.asarray(passages["merit"] * np.minimum(MAX_IDEAL_LENGTH / length, length / MIN_IDEAL_LENGTH).clip(0, 1))


def _quote(why: str, passages: pd.DataFrame, order: Floats, most: int, edited: Edited) -> Quoted:
    """Quote each group's `most` highest passages by `order`, leaving out duplicate texts."""
    ranked = passages[["id", "row", "cleaned_start", "cleaned_end"]].iloc[np.argsort(-order, kind="stable")]
    ranked = ranked.assign(copy=edited.described.traits.copy[ranked["row"]]).drop_duplicates(["id", "copy"])
    quoted = Quoted()
    for group, row, start, end, _ in ranked.groupby("id").head(most).astype(int).to_numpy().tolist():
        if text := edited.assignments["cleaned"][row].as_py():  # An erased text is empty.
            quoted.append((group, {"why": why, "before": text[:start], "words": text[start:end], "after": text[end:]}))
    return quoted
