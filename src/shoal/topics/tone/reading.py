"""Tell whether a passage complains, praises or is neutral.

A passage's *lean* is the probability that it is positive, less the probability that it is negative.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from shoal.arrays import Floats
from shoal.errors import ShoalError
from shoal.progress import Advance
from shoal.text.non_answers import NOTHING
from shoal.text.parts import Span, clause_around
from shoal.text.verdicts import BLAME, NO_COMPLAINT, PRAISE, QUALIFIER, REQUEST
from shoal.text.words import plain_text, split_words
from shoal.topics.questions import asks_for
from shoal.topics.settings import TONES
from shoal.vectors.transformer.classifier import Classifier, load_classifier

MIN_LEAN = 0.3  # With a classifier alone, a passage that leans less than this either way is neutral.
PROMPTED_LEAN = 0.6  # what a question that asks for praise adds to a lean. One that asks for faults subtracts it.
PROMPTED_ODDS = 3.0  # the same, for the head's log odds
CLASSIFIER_WEIGHT = 0.3  # of the classifier's log odds, when they are added to the head's
# The classifier costs four times as much as the encoder, so it is asked only where the head's log odds of praise are
# in this range. The head is wrong more often about complaints.
UNSURE_LOG_ODDS = (-2.5, 1.25)
MIN_WORDS = 4  # A shorter passage has no tone of its own, unless it has a word of praise or blame.


@dataclass(frozen=True)
class ToneModel:
    """A text classifier whose labels are read as negative, neutral or positive."""

    classifier: Classifier
    signs: Floats  # of its labels: -1, 0 or 1

    def leans(self, passages: Sequence[str], advance: Advance) -> Floats:
        """Each passage's lean, from -1 for negative to 1 for positive."""
        if not passages:
            return np.zeros(0, np.float32)
        logits = self.classifier.logits(passages, advance)
        probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(probabilities @ self.signs / probabilities.sum(axis=1), np.float32)


def load_tone_model(name: str, device: str) -> ToneModel:
    classifier = load_classifier(name, device)
    return ToneModel(classifier, _signs(name, [label.lower() for label in classifier.labels]))


def _signs(name: str, labels: Sequence[str]) -> Floats:
    """The sign of each of a classifier's labels: -1 for negative, 0 for neutral and 1 for positive.

    Labels are words, or steps from worst to best, such as "1 star" or "LABEL_0".
    """
    signs = np.array([("pos" in label) - ("neg" in label) for label in labels])
    steps = [re.fullmatch(r"(?:label_)?(\d+)(?: stars?)?", label) for label in labels]
    if all(steps):
        numbers = np.array([int(step[1]) for step in steps if step])
        signs = np.sign(numbers - numbers.mean())
    if not {-1, 1} <= set(signs.tolist()):
        raise ShoalError(f'"{name}" has the labels {", ".join(labels[:8])}. Tone needs a positive and a negative one.')
    return signs.astype(np.float32)


def passage_of(text: str, span: Span) -> str:
    """The words from which a mention's tone is read.

    A short span with no praise or blame is widened to its clause: "The food" to "The food and the bed were awful".
    """
    words = split_words(text[slice(*span)])
    if len(words) < MIN_WORDS and PRAISE.isdisjoint(words) and BLAME.isdisjoint(words):
        span = clause_around(text, span)
    return plain_text(text[slice(*span)])


def probabilities_by_classifier(leans: Floats, asked: Floats) -> Floats:
    """Each passage's probability of each tone, from the classifier's leans alone.

    `asked` is positive where the question asks for praise, and negative where it asks for faults.
    """
    leans = leans + PROMPTED_LEAN * asked
    scores = np.column_stack([np.maximum(-leans, 0), np.full(len(leans), MIN_LEAN), np.maximum(leans, 0)])
    return np.asarray(scores / scores.sum(axis=1, keepdims=True))


def probabilities_by_head(neutral: Floats, positive: Floats, leans: Floats) -> Floats:
    """Each passage's probability of each tone, from the head's log odds and the classifier's leans.

    A lean is 0 where the classifier was not asked.
    """
    is_neutral = expit(neutral)
    praises = expit(positive + CLASSIFIER_WEIGHT * 2 * np.arctanh(leans.clip(-0.9999, 0.9999)))
    return np.column_stack([(1 - is_neutral) * (1 - praises), is_neutral, (1 - is_neutral) * praises])


def tone_by_rule(passage: str, question: str) -> int | None:
    """A passage's tone as an index into TONES, if a rule settles it; otherwise None.

    The rules cover what models misread, such as "nothing to improve" and "chairs would be nice".
    """
    if asks_for(question) > 0 and " ".join(split_words(passage)) in NOTHING:
        return TONES.index("negative")
    if NO_COMPLAINT.search(passage):  # "Nothing, except the food" is for the model.
        return None if QUALIFIER.search(passage) else TONES.index("positive")
    return TONES.index("negative") if REQUEST.search(passage) else None
