"""Choose the texts that show a group best."""

from collections.abc import Sequence

import numpy as np

from shoal.arrays import Ints
from shoal.text.words import split_words
from shoal.topics.distinct import BLOCK, DistinctTexts, blocks, spread, total

CONTENDERS = 100
ENOUGH_WORDS, GLANCE = 7, 110  # different words; characters


def rank_examples(texts: Sequence[str], distinct: DistinctTexts, places: Ints) -> Ints:
    """These places from the nearest to their centre to the farthest; among the nearest, those that read well lead."""
    if distinct.is_wordless(places):
        return places[np.argsort(-distinct.copies[places], kind="stable")]
    rows = distinct.rows[places]
    centre = total(distinct.contrasts(spread(rows, BLOCK)))
    nearness = np.concatenate([distinct.contrasts(block) @ centre for block in blocks(rows)])
    near, far = np.split(np.argsort(-nearness, kind="stable"), [CONTENDERS])
    merit = np.maximum(nearness[near], 0) * [readability(texts[row]) for row in rows[near]]
    near = near[np.argsort(-merit, kind="stable")]
    # A text with the same keywords as a better one shows nothing new.
    counts = distinct.counts[places[near]]
    keywords = [words.tobytes() for words in np.split(counts.indices, counts.indptr[1:-1])]
    repeats = np.array([words in keywords[:place] for place, words in enumerate(keywords)])
    return np.asarray(places[np.concatenate([near[~repeats], near[repeats], far])])


def readability(text: str) -> float:
    """1 for a text that says something and can be read at a glance; less if it is curt, long or in capitals."""
    substance = min(len(set(split_words(text[: 3 * GLANCE]))) / ENOUGH_WORDS, 1)
    return float(substance**0.5 * min(GLANCE / max(len(text), 1), 1) * (0.7 if text.isupper() else 1))
