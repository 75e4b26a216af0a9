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

WORD_WEIGHT = 0.3  # of the TF-IDF cosine in a similarity. The encoder's cosine has the rest.
MIN_SIMILARITY = 0.33  # for a part to be about a cluster
MIN_SIMILARITY_BY_WORDS = 0.25  # the same, with no encoder
BATCH_SIZE = 2048  # texts


class Mention(NamedTuple):
    """A passage of a text that is about a cluster."""

    place: int  # the text's index
    cluster: int
    start: int
    end: int
    likeness: float  # the similarity above the threshold; NaN where the whole text stands for its own cluster


@dataclass(frozen=True)
class Subjects:
    """What each cluster is about, as a centre in TF-IDF and a centre among the encoder's vectors."""

    ids: Ints  # of the clusters, ascending
    idf: Floats  # (words,)
    words: sparse.csr_array  # (clusters, words): TF-IDF, in rows of length 1
    mean: Floats  # (dimensions,): the mean of the corpus's vectors; empty without an encoder
    meanings: Floats  # (clusters, dimensions): unit vectors, centred on `mean`

    def likeness(self, parts: Sequence[str], vocabulary: Vocabulary, embed: Embed | None) -> Floats:
        """Each part's similarity to each cluster, less the threshold: a positive value means that it is about it."""
        by_words = products(tfidf(vocabulary.encode(parts).counts, self.idf), self.words)
        if embed is None:
            return by_words - MIN_SIMILARITY_BY_WORDS
        # In double precision, so that rounding cannot make a part's result depend on its batch.
        by_meaning = centred(embed(parts), self.mean) @ self.meanings.T.astype(np.float64)
        return np.asarray(WORD_WEIGHT * by_words + (1 - WORD_WEIGHT) * by_meaning - MIN_SIMILARITY)


def learn_subjects(
    texts: Sequence[str], clusters: Ints, tokens: Tokens, vectors: Int8s | None, embed: Embed | None
) -> Subjects:
    """Compute each cluster's subject from its texts.

    Among the encoder's vectors, a text of several parts contributes only the part that is nearest its cluster's centre.
    Its other parts are about other things, and would blur the subject.
    """
    ids, cluster_indices = np.unique(clusters, return_inverse=True)
    members = sparse.csr_array(
        (np.ones(len(cluster_indices), np.float32), (cluster_indices, np.arange(len(cluster_indices)))),
        (len(ids), len(cluster_indices)),
    )
    idf = inverse_frequencies(tokens.counts)
    words = tfidf(sparse.csr_array(members @ tfidf(tokens.counts, idf)), np.ones_like(idf))
    if embed is None or vectors is None:
        return Subjects(ids, idf, words, np.zeros(0, np.float32), np.zeros((len(ids), 0), np.float32))
    directions = unit(vectors.astype(np.float32))
    mean = directions.sum(axis=0) / (len(directions) + 1)
    text_vectors = centred(directions, mean)
    centres = members @ text_vectors
    for split_texts, parts in _split_in_batches(texts):
        part_vectors = centred(embed(parts), mean)
        for index, _, part_slice in split_texts:
            candidates = part_vectors[part_slice]
            text_vectors[index] = candidates[(candidates @ centres[cluster_indices[index]]).argmax()]
    return Subjects(ids, idf, words, mean, unit(members @ text_vectors))


def find_mentions(
    texts: Sequence[str], clusters: Ints, subjects: Subjects | None, vocabulary: Vocabulary, embed: Embed | None
) -> list[Mention]:
    """Find the mentions in all texts, in order of text.

    A text that has a cluster always mentions it, and no text mentions a cluster twice.
    """
    by_text = {
        index: [Mention(index, cluster, 0, len(text), np.nan)]
        for index, (text, cluster) in enumerate(zip(texts, clusters.tolist(), strict=True))
        if cluster >= 0
    }
    if subjects and len(subjects.ids):
        for split_texts, parts in _split_in_batches(
            [text if index in by_text else "" for index, text in enumerate(texts)]
        ):
            margins = subjects.likeness(parts, vocabulary, embed)
            for index, spans, part_slice in split_texts:
                by_text[index] = _mentions_of(by_text[index][0], spans, margins[part_slice], subjects.ids)
    return list(chain(*by_text.values()))


def _split_in_batches(texts: Sequence[str]) -> Iterator[tuple[list[tuple[int, Sequence[Span], slice]], list[str]]]:
    """Split texts into parts, a batch at a time. Texts of one part are left out.

    Each batch is a list of (a text's index, its spans, its slice of the parts), and the list of those parts.
    """
    for first in range(0, len(texts), BATCH_SIZE):
        batch = enumerate(texts[first : first + BATCH_SIZE], first)
        if spans_by_text := {index: spans for index, text in batch if (spans := split_parts(text))}:
            slices = (slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, spans_by_text.values())])))
            parts = [texts[index][start:end] for index, spans in spans_by_text.items() for start, end in spans]
            yield list(zip(spans_by_text, spans_by_text.values(), slices, strict=True)), parts


def _mentions_of(whole: Mention, spans: Sequence[Span], margins: Floats, ids: Ints) -> list[Mention]:
    """The mentions in one text of several parts.

    A part that matches no cluster is added to the passage before it. Of several passages about one cluster, the most
    similar is kept.
    """
    nearest, best_margins = ids[margins.argmax(axis=1)], margins.max(axis=1)
    matched = np.flatnonzero(best_margins > 0)
    if set(nearest[matched].tolist()) <= {whole.cluster}:
        return [whole]
    cluster_of_part = nearest[matched[np.maximum(matched.searchsorted(np.arange(len(spans)), "right") - 1, 0)]].tolist()
    passages = [list(parts) for _, parts in groupby(range(len(spans)), cluster_of_part.__getitem__)]
    mentions = {whole.cluster: whole} | {
        cluster_of_part[passage[0]]: Mention(
            whole.place,
            cluster_of_part[passage[0]],
            spans[passage[0]][0],
            spans[passage[-1]][1],
            best_margins[passage].max(),
        )
        for passage in sorted(passages, key=lambda passage: best_margins[passage].max())
    }
    return sorted(mentions.values(), key=lambda one: (one.start, -one.end))
