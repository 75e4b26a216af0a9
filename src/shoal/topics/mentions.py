"""Find every cluster that a part of a text is about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Int8s, Ints
from shoal.text.parts import Span, split_parts
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import Vocabulary
from shoal.topics.distinct import products
from shoal.vectors.geometry import Embed, centred, unit

WORD_SHARE = 0.3  # of a likeness. The rest is the encoder's.
ABOUT, ABOUT_BY_WORDS = 0.33, 0.25  # the likeness from which a part is about a cluster; and with no encoder
TEXTS_AT_ONCE = 2048


class Mention(NamedTuple):
    place: int  # of the text
    cluster: int
    start: int
    end: int
    likeness: float  # NaN where the whole text stands for its own cluster


@dataclass(frozen=True)
class Subjects:
    """What each cluster is about."""

    ids: Ints  # ascending
    idf: Floats  # (words,)
    words: sparse.csr_array  # (clusters, words): TF-IDF, in rows of length 1
    mean: Floats  # (dimensions,) of the corpus's vectors; empty without an encoder
    meanings: Floats  # (clusters, dimensions), as seen from the mean

    def likeness(self, parts: Sequence[str], vocabulary: Vocabulary, embed: Embed | None) -> Floats:
        """(parts, clusters), from which `ABOUT` is already taken."""
        by_words = products(tfidf(vocabulary.encode(parts).counts, self.idf), self.words)
        if embed is None:
            return by_words - ABOUT_BY_WORDS
        # In double precision, so that no batch rounds a part to another answer.
        by_meaning = centred(embed(parts), self.mean) @ self.meanings.T.astype(np.float64)
        return np.asarray(WORD_SHARE * by_words + (1 - WORD_SHARE) * by_meaning - ABOUT)


def learn_subjects(
    texts: Sequence[str], clusters: Ints, tokens: Tokens, vectors: Int8s | None, embed: Embed | None
) -> Subjects:
    """A text of several parts stands for its cluster by the one part that suits it best.

    The others are what people say beside that subject, and would blur it.
    """
    ids, own = np.unique(clusters, return_inverse=True)
    members = sparse.csr_array((np.ones(len(own), np.float32), (own, np.arange(len(own)))), (len(ids), len(own)))
    idf = inverse_frequencies(tokens.counts)
    words = tfidf(sparse.csr_array(members @ tfidf(tokens.counts, idf)), np.ones_like(idf))
    if embed is None or vectors is None:
        return Subjects(ids, idf, words, np.zeros(0, np.float32), np.zeros((len(ids), 0), np.float32))
    directions = unit(vectors.astype(np.float32))
    mean = directions.sum(axis=0) / (len(directions) + 1)
    points = centred(directions, mean)
    centres = members @ points
    for split, parts in _in_parts(texts):
        seen = centred(embed(parts), mean)
        for place, _, some in split:
            points[place] = seen[some][(seen[some] @ centres[own[place]]).argmax()]
    return Subjects(ids, idf, words, mean, unit(members @ points))


def find_mentions(
    texts: Sequence[str], clusters: Ints, subjects: Subjects | None, vocabulary: Vocabulary, embed: Embed | None
) -> list[Mention]:
    """In order of text. A text that has a cluster mentions it, and no text mentions a cluster twice."""
    found = {
        place: [Mention(place, cluster, 0, len(text), np.nan)]
        for place, (text, cluster) in enumerate(zip(texts, clusters.tolist(), strict=True))
        if cluster >= 0
    }
    if subjects and len(subjects.ids):
        for split, parts in _in_parts([text if place in found else "" for place, text in enumerate(texts)]):
            likeness = subjects.likeness(parts, vocabulary, embed)
            for place, spans, some in split:
                found[place] = _mentions_of(found[place][0], spans, likeness[some], subjects.ids)
    return list(chain(*found.values()))


def _in_parts(texts: Sequence[str]) -> Iterator[tuple[list[tuple[int, Sequence[Span], slice]], list[str]]]:
    """A block at a time: each text of several parts, with their spans and their slice of the block's parts."""
    for first in range(0, len(texts), TEXTS_AT_ONCE):
        block = enumerate(texts[first : first + TEXTS_AT_ONCE], first)
        if split := {place: spans for place, text in block if (spans := split_parts(text))}:
            slices = (slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, split.values())])))
            parts = [texts[place][start:end] for place, spans in split.items() for start, end in spans]
            yield list(zip(split, split.values(), slices, strict=True)), parts


def _mentions_of(whole: Mention, spans: Sequence[Span], likeness: Floats, ids: Ints) -> list[Mention]:
    """A part that is about no cluster goes on from the one before it. Of a cluster's passages, the clearest is kept."""
    best, strength = ids[likeness.argmax(axis=1)], likeness.max(axis=1)
    clear = np.flatnonzero(strength > 0)
    if set(best[clear].tolist()) <= {whole.cluster}:
        return [whole]
    about = best[clear[np.maximum(clear.searchsorted(np.arange(len(spans)), "right") - 1, 0)]].tolist()
    passages = [list(parts) for _, parts in groupby(range(len(spans)), about.__getitem__)]
    mentions = {whole.cluster: whole} | {
        about[own[0]]: Mention(whole.place, about[own[0]], spans[own[0]][0], spans[own[-1]][1], strength[own].max())
        for own in sorted(passages, key=lambda own: strength[own].max())
    }
    return sorted(mentions.values(), key=lambda one: (one.start, -one.end))
