"""Propose how to split a cluster: divide its texts by meaning, and then find the words that tell the groups apart.

Only the words are kept. A reader can check them, and they place a new text with no model.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Floats
from shoal.text.words import split_words

MAX_TERMS = 8  # for one new cluster
MIN_TEXTS_GAINED = 2  # A term must take this many more texts of its group than of other groups,
MIN_SHARE_GAINED = 0.015  # and that gain must be this share of the group.


def propose_parts(
    texts: Sequence[str], vectors: Floats | None, term_of: Callable[[str], str | None], count: int
) -> list[list[str]]:
    """Divide a cluster's texts into `count` groups, and return the keywords that would split off each.

    The largest group stays in the cluster. A group that no words tell apart is left out.
    """
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = [set(split_words(text)) for text in texts]
    spellings = defaultdict[str, list[str]](list)
    word_counts = Counter(word for text_words in words for word in sorted(text_words))
    terms = {word: term_of(word) for word, _ in word_counts.most_common()}
    for word, term in terms.items():
        spellings[term or ""].append(word)
    if len(texts) < MIN_TEXTS_GAINED * count or not any(terms.values()):
        return []
    vectoriser = TfidfVectorizer(analyzer=lambda text_words: list({terms[word] for word in text_words if terms[word]}))
    weights, names = vectoriser.fit_transform(words), vectoriser.get_feature_names_out()
    groups = KMeans(count, n_init=3, random_state=0).fit_predict(weights if vectors is None else vectors)
    has_term = sparse.csc_array(weights > 0, dtype=np.int32)
    is_left = np.ones(len(texts), bool)
    parts = []
    for group in np.argsort(np.bincount(groups, minlength=count), kind="stable")[:-1]:
        chosen = _distinguishing_terms(has_term, groups == group, is_left)
        parts.append([word for term in chosen for word in spellings[names[term]]])
    return [part for part in parts if part]


def _distinguishing_terms(has_term: sparse.csc_array, is_wanted: Bools, is_left: Bools) -> list[int]:
    """Greedily choose terms that each take more wanted texts than unwanted ones, among the texts that are left.

    The texts that they take are cleared in `is_left`, in place.
    """
    chosen = list[int]()
    min_gain = max(MIN_TEXTS_GAINED, MIN_SHARE_GAINED * is_wanted.sum())
    while len(chosen) < MAX_TERMS:
        gains = has_term.T @ (is_left * np.where(is_wanted, 1, -1))
        if gains.max() < min_gain:
            break
        chosen.append(int(gains.argmax()))
        is_left[has_term[:, [chosen[-1]]].indices] = False
    return chosen
