"""Tell whether a passage says what a point does: by the encoder's vectors, or without one by their words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Floats, Ints
from shoal.text.tfidf import tfidf
from shoal.text.vocabulary import Vocabulary
from shoal.topics.distinct import Points, blocks, products, total
from shoal.topics.mentions import Subjects
from shoal.topics.tone import chances_by_head
from shoal.topics.tone_head import ToneHead
from shoal.vectors.geometry import Embed, centred, unit

SAYS, SAYS_BY_WORDS = 0.4, 0.6  # the likeness from which a passage makes a point; and with no encoder
CLOSE = 0.58  # The plain cosine must be this high too. It is what counts where a corpus has many subjects.
GENERAL = 0.44  # A wording with this mean cosine to all the texts is what they are all about.
PLAINLY = np.array([0.45, 0, 0.7])  # by tone: the chance with which a wording must have it, when read alone


@dataclass(frozen=True)
class Matcher:
    subjects: Subjects
    vocabulary: Vocabulary
    embed: Embed | None
    head: ToneHead | None = None  # that of the encoder

    def anchors(self, wordings: Sequence[str], uses: Sequence[Sequence[int]], passages: Sequence[str]) -> Points:
        """What stands for each wording. Half of it is the `passages` that use it, as a few words alone say little."""
        if not self.embed:
            return self._place(wordings)
        vectors = self.embed(passages)
        return unit(self.embed(wordings) + np.array([vectors[list(places)].mean(axis=0) for places in uses]))

    def margins(self, passages: Sequence[str], anchors: Points) -> sparse.csc_array:
        """(passages, anchors): by how much the likeness passes what it must. Elsewhere there is no entry."""
        found = []
        for block in blocks(np.arange(len(passages))):
            own = self._place([passages[place] for place in block])
            margins = self.likeness(own, anchors) - (SAYS if self.embed else SAYS_BY_WORDS)
            found.append(sparse.csr_array(np.maximum(margins, 0) * (products(own, anchors) >= CLOSE)))
        return sparse.csc_array(sparse.vstack(found))

    def share_with_a_word(self, wording: str, passages: Sequence[str]) -> float:
        """An encoder finds something in common even among unrelated texts, but then they have none of the words."""
        counts = self.vocabulary.encode([wording, *passages]).counts
        return float(np.mean(products(counts[1:], counts[:1]) > 0)) if counts[:1].nnz else 1

    def likeness(self, left: Points, right: Points) -> Floats:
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
        return np.asarray((tones < 0) | (chances[np.arange(len(tones)), places] >= PLAINLY[places]))

    def _place(self, passages: Sequence[str]) -> Points:
        return self.embed(passages) if self.embed else tfidf(self.vocabulary.encode(passages).counts, self.subjects.idf)

    def _contrasts(self, points: Points) -> Points:
        return centred(points, self.subjects.mean) if isinstance(points, np.ndarray) else points
