"""Tell whether a passage makes a key point: by the encoder's vectors or, with no encoder, by their words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Floats, Ints
from shoal.text.phrases import VAGUE
from shoal.text.tfidf import tfidf
from shoal.text.verdicts import BLAME, PRAISE
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import split_words
from shoal.topics.distinct import Vectors, batches, products, sum_rows
from shoal.topics.mentions import Subjects
from shoal.topics.settings import TONES
from shoal.topics.tone.head import ToneHead
from shoal.topics.tone.reading import probabilities_by_head
from shoal.vectors.geometry import Embed, centred, unit

MIN_SIMILARITY = 0.4  # of centred vectors, for a passage to make a point
MIN_SIMILARITY_BY_WORDS = 0.6  # the same, with no encoder
MIN_COSINE = 0.58  # The cosine of the uncentred vectors must reach this too.
# Added to MIN_COSINE for a passage that lacks all the point's words, and in proportion if it lacks some.
# To an encoder, a cancelled flight is much like a delayed one.
MISSING_WORDS_PENALTY = 0.17
MIN_WORD_SHARE = 0.35  # Each word of a point must be in this share of the passages that make it.
SYNONYM_SIMILARITY = 0.85  # Two wordings that are more similar than this are one point.
SHARED_WORDS_BONUS = 0.3  # the most that their shared words add to that similarity
WHOLE_CORPUS_COSINE = 0.44  # A wording with this mean cosine to all the texts describes the whole corpus.
MIN_TONE_PROBABILITY = np.array([0.55, 0.3, 0.7])  # by tone: for a wording, read alone, to have that tone
_NO_SUBJECT = PRAISE | BLAME | VAGUE


@dataclass(frozen=True)
class Anchors:
    """What passages are compared with: a vector and some weighted words for each wording of a key point."""

    vectors: Vectors
    words: sparse.csr_array  # (wordings, words): IDF weights that sum to 1, without praise, blame or vague words

    def take(self, indices: Sequence[int]) -> "Anchors":
        return Anchors(self.vectors[list(indices)], self.words[list(indices)])


@dataclass(frozen=True)
class Matcher:
    """Compares passages with the wordings of key points, and wordings with each other."""

    subjects: Subjects
    vocabulary: Vocabulary
    embed: Embed | None
    head: ToneHead | None = None  # the tone head for the encoder's vectors

    def anchors(self, wordings: Sequence[str], uses: Sequence[Sequence[int]], passages: Sequence[str]) -> Anchors:
        """Make an anchor for each wording. `uses` has the indices of the passages that contain each.

        With an encoder, half of an anchor's vector is the mean of those passages, as a few words alone say little.
        """
        vectors = self._vectors(wordings)
        if self.embed:
            passage_vectors = self.embed(passages)
            vectors = unit(vectors + np.array([passage_vectors[list(indices)].mean(axis=0) for indices in uses]))
        subjects = [" ".join(word for word in split_words(one) if word not in _NO_SUBJECT) for one in wordings]
        words = self._has_words(subjects) * self.subjects.idf
        return Anchors(vectors, sparse.csr_array(words / np.maximum(words.sum(axis=1), 1e-9)[:, None]))

    def margins(self, passages: Sequence[str], anchors: Anchors) -> sparse.csc_array:
        """By how much each passage's similarity to each anchor exceeds the threshold: (passages, anchors).

        A pair that does not match has no entry.
        """
        batch_margins = []
        for batch in batches(np.arange(len(passages))):
            texts = [passages[index] for index in batch]
            vectors = self._vectors(texts)
            lacking = anchors.words.sum(axis=1) - products(self._has_words(texts), anchors.words)
            margins = self._similarity(vectors, anchors.vectors) - (
                MIN_SIMILARITY if self.embed else MIN_SIMILARITY_BY_WORDS
            )
            is_close = products(vectors, anchors.vectors) >= MIN_COSINE + MISSING_WORDS_PENALTY * lacking
            batch_margins.append(sparse.csr_array(np.maximum(margins, 0) * is_close))
        return sparse.csc_array(sparse.vstack(batch_margins))

    def have_common_words(self, passages: Sequence[str], anchors: Anchors, margins: sparse.csc_array) -> Bools:
        """Whether every word of each wording is common among the passages that match it.

        Otherwise the wording says more than they do, as "Ebola vaccine" would for all the news of Ebola.
        """
        matches, words = (margins > 0).astype(np.float32), anchors.words.tocoo()
        with_word = (matches.T @ self._has_words(passages)).tocsr()[words.row, words.col] if words.nnz else np.zeros(0)
        is_rare = with_word < MIN_WORD_SHARE * matches.sum(axis=0)[words.row]
        return np.asarray(np.bincount(words.row, is_rare, margins.shape[1]) == 0)

    def synonyms(self, anchors: Anchors) -> Bools:
        """Whether each two wordings say the same thing: (anchors, anchors)."""
        shared = products(anchors.words, (anchors.words > 0).astype(np.float32))
        return np.asarray(
            self._similarity(anchors.vectors, anchors.vectors) + SHARED_WORDS_BONUS * np.maximum(shared, shared.T)
            > SYNONYM_SIMILARITY
        )

    def _similarity(self, left: Vectors, right: Vectors) -> Floats:
        return products(self._centred(left), self._centred(right))

    def most_typical(self, texts: Sequence[str], among: Sequence[str]) -> int:
        """The index of the text that is most similar to the texts in `among`."""
        vectors, others = (self._centred(self._vectors(group)) for group in (texts, among))
        return int((vectors @ sum_rows(others)).argmax())

    def describe_whole_corpus(self, wordings: Sequence[str]) -> Bools:
        """Whether each wording says only what all the texts are about, as one that repeats the question does."""
        if not self.embed:
            return np.zeros(len(wordings), bool)
        return np.asarray(self.embed(wordings) @ self.subjects.mean >= WHOLE_CORPUS_COSINE)

    def have_tones(self, wordings: Sequence[str], tones: Ints) -> Bools:
        """Whether each wording, read alone, has the tone that is given for it.

        "My doctor" is not a complaint, even if only complaints have those words.
        """
        if not self.head or not self.embed:
            return np.ones(len(wordings), bool)
        columns = np.maximum(tones, 0)
        probabilities = probabilities_by_head(*self.head.odds(self.embed(wordings)), np.zeros(len(wordings)))
        probabilities[
            [not (PRAISE | BLAME).isdisjoint(split_words(one)) for one in wordings], TONES.index("neutral")
        ] = 0
        probabilities[[len(split_words(one)) == 1 for one in wordings]] = 0
        return np.asarray(
            (tones < 0) | (probabilities[np.arange(len(tones)), columns] >= MIN_TONE_PROBABILITY[columns])
        )

    def _has_words(self, passages: Sequence[str]) -> sparse.csr_array:
        return (self.vocabulary.encode(passages).counts > 0).astype(np.float32)

    def _vectors(self, passages: Sequence[str]) -> Vectors:
        return self.embed(passages) if self.embed else tfidf(self.vocabulary.encode(passages).counts, self.subjects.idf)

    def _centred(self, vectors: Vectors) -> Vectors:
        return centred(vectors, self.subjects.mean) if isinstance(vectors, np.ndarray) else vectors
