"""Propose how to split a cluster: divide its texts by meaning, and then find the words that tell the groups apart.

Only the words are kept. A reader can check them, and they place a new text with no model.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Floats
from shoal.text.words import split_words

MAX_TERMS = 8  # of a part
MIN_TEXTS_GAINED, MIN_SHARE = 2, 0.015  # texts that a term must gain for its part, and their share of it


def propose_parts(
    texts: Sequence[str], vectors: Floats | None, term_of: Callable[[str], str | None], count: int
) -> list[list[str]]:
    """The words of each of `count` groups but the largest, which stays. A group with none of its own is left out."""
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    words, spellings = [set(split_words(text)) for text in texts], defaultdict[str, list[str]](list)
    terms = {word: term_of(word) for word, _ in Counter(word for own in words for word in sorted(own)).most_common()}
    for word, term in terms.items():
        spellings[term or ""].append(word)
    if len(texts) < MIN_TEXTS_GAINED * count or not any(terms.values()):
        return []
    counter = TfidfVectorizer(analyzer=lambda own: list({terms[word] for word in own if terms[word]}))
    weights, names = counter.fit_transform(words), counter.get_feature_names_out()
    groups = KMeans(count, n_init=3, random_state=0).fit_predict(weights if vectors is None else vectors)
    has, is_left, parts = sparse.csc_array(weights > 0, dtype=np.int32), np.ones(len(texts), bool), []
    for group in np.argsort(np.bincount(groups, minlength=count), kind="stable")[:-1]:
        parts.append([word for term in _telling(has, groups == group, is_left) for word in spellings[names[term]]])
    return [part for part in parts if part]


def _telling(has: sparse.csc_array, is_wanted: Bools, is_left: Bools) -> list[int]:
    """Terms that each take more wanted texts than others, of those that are left. Those are then no longer left."""
    chosen, least = list[int](), max(MIN_TEXTS_GAINED, MIN_SHARE * is_wanted.sum())
    while len(chosen) < MAX_TERMS and (gains := has.T @ (is_left * np.where(is_wanted, 1, -1))).max() >= least:
        chosen.append(int(gains.argmax()))
        is_left[has[:, [chosen[-1]]].indices] = False
    return chosen
