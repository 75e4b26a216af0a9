"""Tell whether a passage says what a point does: by the encoder's vectors, or without one by their words."""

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
from shoal.topics.distinct import Points, blocks, products, total
from shoal.topics.mentions import Subjects
from shoal.topics.settings import TONES
from shoal.topics.tone.head import ToneHead
from shoal.topics.tone.reading import chances_by_head
from shoal.vectors.geometry import Embed, centred, unit

SAYS, SAYS_BY_WORDS = 0.4, 0.6  # the likeness from which a passage makes a point; and with no encoder
# The plain cosine must be this high too, and higher for a passage that lacks the point's words. To an encoder,
# a cancelled flight is much like a delayed one.
CLOSE, WITHOUT_WORDS = 0.58, 0.17
WORDED = 0.35  # of the passages that make a point must have each of its words
TWINS, TWIN_WORDS = 0.85, 0.3  # the likeness of two wordings that are one point, and what their shared words add to it
GENERAL = 0.44  # A wording with this mean cosine to all the texts is what they are all about.
PLAINLY = np.array([0.55, 0.3, 0.7])  # by tone: the chance with which a wording must have it, when read alone
_NO_SUBJECT = PRAISE | BLAME | VAGUE


@dataclass(frozen=True)
class Anchors:
    """What stands for some wordings, with a row for each."""

    points: Points
    words: sparse.csr_array  # the share of its weight that each word has, without words of praise or blame

    def take(self, places: Sequence[int]) -> "Anchors":
        return Anchors(self.points[list(places)], self.words[list(places)])


@dataclass(frozen=True)
class Matcher:
    subjects: Subjects
    vocabulary: Vocabulary
    embed: Embed | None
    head: ToneHead | None = None  # that of the encoder

    def anchors(self, wordings: Sequence[str], uses: Sequence[Sequence[int]], passages: Sequence[str]) -> Anchors:
        """Half of each is the `passages` that use it, as a few words alone say little."""
        points = self._place(wordings)
        if self.embed:
            vectors = self.embed(passages)
            points = unit(points + np.array([vectors[list(places)].mean(axis=0) for places in uses]))
        subjects = [" ".join(word for word in split_words(one) if word not in _NO_SUBJECT) for one in wordings]
        words = self._has_words(subjects) * self.subjects.idf
        return Anchors(points, sparse.csr_array(words / np.maximum(words.sum(axis=1), 1e-9)[:, None]))

    def margins(self, passages: Sequence[str], anchors: Anchors) -> sparse.csc_array:
        """(passages, anchors): by how much the likeness passes what it must. Elsewhere there is no entry."""
        found = []
        for block in blocks(np.arange(len(passages))):
            own = self._place(some := [passages[place] for place in block])
            lacking = anchors.words.sum(axis=1) - products(self._has_words(some), anchors.words)
            margins = self._likeness(own, anchors.points) - (SAYS if self.embed else SAYS_BY_WORDS)
            is_close = products(own, anchors.points) >= CLOSE + WITHOUT_WORDS * lacking
            found.append(sparse.csr_array(np.maximum(margins, 0) * is_close))
        return sparse.csc_array(sparse.vstack(found))

    def are_general_enough(self, passages: Sequence[str], anchors: Anchors, margins: sparse.csc_array) -> Bools:
        """Whether each wording says no more than its passages do. "Ebola vaccine" is no wording for all Ebola news."""
        makes, words = (margins > 0).astype(np.float32), anchors.words.tocoo()
        having = (makes.T @ self._has_words(passages)).tocsr()[words.row, words.col] if words.nnz else np.zeros(0)
        is_rare = having < WORDED * makes.sum(axis=0)[words.row]
        return np.asarray(np.bincount(words.row, is_rare, margins.shape[1]) == 0)

    def twins(self, anchors: Anchors) -> Bools:
        """(anchors, anchors): whether two wordings say one thing."""
        shared = products(anchors.words, (anchors.words > 0).astype(np.float32))
        return np.asarray(
            self._likeness(anchors.points, anchors.points) + TWIN_WORDS * np.maximum(shared, shared.T) > TWINS
        )

    def _likeness(self, left: Points, right: Points) -> Floats:
        return products(self._contrasts(left), self._contrasts(right))

    def most_typical(self, texts: Sequence[str], among: Sequence[str]) -> int:
        """The place of the one that is most like the others."""
        own, others = (self._contrasts(self._place(some)) for some in (texts, among))
        return int((own @ total(others)).argmax())

    def are_general(self, wordings: Sequence[str]) -> Bools:
        if not self.embed:
            return np.zeros(len(wordings), bool)
        return np.asarray(self.embed(wordings) @ self.subjects.mean >= GENERAL)

    def have_tones(self, wordings: Sequence[str], tones: Ints) -> Bools:
        """Whether each shows its tone. "My doctor" is no complaint, even if only complaints have those words."""
        if not self.head or not self.embed:
            return np.ones(len(wordings), bool)
        places = np.maximum(tones, 0)
        chances = chances_by_head(*self.head.odds(self.embed(wordings)), np.zeros(len(wordings)))
        chances[[not (PRAISE | BLAME).isdisjoint(split_words(one)) for one in wordings], TONES.index("neutral")] = 0
        chances[[len(split_words(one)) == 1 for one in wordings]] = 0
        return np.asarray((tones < 0) | (chances[np.arange(len(tones)), places] >= PLAINLY[places]))

    def _has_words(self, passages: Sequence[str]) -> sparse.csr_array:
        return (self.vocabulary.encode(passages).counts > 0).astype(np.float32)

    def _place(self, passages: Sequence[str]) -> Points:
        return self.embed(passages) if self.embed else tfidf(self.vocabulary.encode(passages).counts, self.subjects.idf)

    def _contrasts(self, points: Points) -> Points:
        return centred(points, self.subjects.mean) if isinstance(points, np.ndarray) else points
