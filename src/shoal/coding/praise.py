"""Keep praise out of a code that is worded as a complaint. To an encoder, "on time" is much like "long waits"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Floats
from shoal.coding.codebook import Codebook
from shoal.coding.features import Points
from shoal.text.verdicts import BLAME, FAULTS, OPPOSITES, PRAISE, PROMPT, WISH_WORDS
from shoal.text.words import split_words

OPPOSITE_WEIGHT = 5  # texts
STEEPNESS = 3  # from the log odds that a text is praise to the penalty


@dataclass(frozen=True)
class Praise:
    praising: Floats  # (dimensions + grams, 1): with `praise_offset`, the log odds that a text is praise
    praise_offset: float
    complaints: Bools  # (codes,)

    def penalty(self, points: Points) -> Floats:
        """(texts, codes), in log odds."""
        return np.asarray(STEEPNESS * np.maximum(points.times(self.praising) + self.praise_offset, 0) * self.complaints)


def learn_praise(
    codebook: Codebook, texts: Sequence[str], sample: Points, place: Callable[[Sequence[str]], Points]
) -> Praise | None:
    """None if no code is worded as a complaint. The corpus's texts with a word of praise or blame teach the rest."""
    from sklearn.linear_model import LogisticRegression

    wordings = [set(split_words(f"{code.wording} {code.description}")) for code in codebook.codes]
    complaints = np.array([bool(words & (BLAME | FAULTS)) and not words & (PRAISE | PROMPT) for words in wordings])
    if not complaints.any():
        return None
    signs = np.array([_sign(text) for text in texts])
    rows, good_and_bad = np.flatnonzero(signs), [phrase for pair in OPPOSITES for phrase in pair]
    taught = sample.take(rows).joined(place(good_and_bad))
    fitted = LogisticRegression(C=3, max_iter=300).fit(
        sparse.hstack([taught.vectors, taught.grams]).tocsr(),
        np.append(signs[rows], [1, -1] * len(OPPOSITES)),
        np.append(np.ones(len(rows)), np.full(len(good_and_bad), OPPOSITE_WEIGHT)),
    )
    return Praise(fitted.coef_.T.astype(np.float32), float(fitted.intercept_[0]), complaints)


def _sign(text: str) -> int:
    """A text that both praises and blames may well have the complaint."""
    words = set(split_words(text))
    if words & (BLAME | FAULTS | WISH_WORDS) or "but" in words:
        return -1
    return int(bool(words & (PRAISE | PROMPT)) or "on time" in text.lower())
