"""Keep praise out of a code that is worded as a complaint. To an encoder, "on time" is much like "long waits"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Floats
from shoal.coding.codebook import Codebook
from shoal.coding.features import TextFeatures
from shoal.text.verdicts import BLAME, FAULTS, OPPOSITES, PRAISE, PROMPT, WISH_WORDS
from shoal.text.words import split_words

OPPOSITE_WEIGHT = 5  # In training, each phrase of OPPOSITES counts as this many texts.
PENALTY_SLOPE = 3  # multiplies the log odds that a text is praise, to give the penalty


@dataclass(frozen=True)
class Praise:
    """A linear classifier of praise, and the codes that praise is kept out of."""

    praising: Floats  # (dimensions + grams, 1): with `praise_offset`, the log odds that a text is praise
    praise_offset: float
    complaints: Bools  # (codes,): whether each is worded as a complaint

    def penalty(self, features: TextFeatures) -> Floats:
        """What to subtract from each text's log odds of each code: (texts, codes)."""
        return np.asarray(
            PENALTY_SLOPE * np.maximum(features.times(self.praising) + self.praise_offset, 0) * self.complaints
        )


def learn_praise(
    codebook: Codebook, texts: Sequence[str], sample: TextFeatures, featurise: Callable[[Sequence[str]], TextFeatures]
) -> Praise | None:
    """Train the classifier of praise, or return None if no code is worded as a complaint.

    It learns from the texts that have a word of praise or blame, and from a list of opposite phrases.
    """
    from sklearn.linear_model import LogisticRegression

    wordings = [set(split_words(f"{code.wording} {code.description}")) for code in codebook.codes]
    complaints = np.array([bool(words & (BLAME | FAULTS)) and not words & (PRAISE | PROMPT) for words in wordings])
    if not complaints.any():
        return None
    signs = np.array([_sign(text) for text in texts])
    rows, good_and_bad = np.flatnonzero(signs), [phrase for pair in OPPOSITES for phrase in pair]
    training = sample.take(rows).joined(featurise(good_and_bad))
    fitted = LogisticRegression(C=3, max_iter=300).fit(
        sparse.hstack([training.vectors, training.grams]).tocsr(),
        np.append(signs[rows], [1, -1] * len(OPPOSITES)),
        np.append(np.ones(len(rows)), np.full(len(good_and_bad), OPPOSITE_WEIGHT)),
    )
    return Praise(fitted.coef_.T.astype(np.float32), float(fitted.intercept_[0]), complaints)


def _sign(text: str) -> int:
    """A text's label by its words: 1 for praise, -1 for a complaint, and 0 for neither.

    A text that both praises and blames gets -1, as it may well have the complaint.
    """
    words = set(split_words(text))
    if words & (BLAME | FAULTS | WISH_WORDS) or "but" in words:
        return -1
    return int(bool(words & (PRAISE | PROMPT)) or "on time" in text.lower())
