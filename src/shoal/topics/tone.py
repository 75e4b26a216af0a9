"""Whether a mention praises or complains."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Floats
from shoal.edits.model import NOTHING
from shoal.errors import ShoalError
from shoal.progress import Advance
from shoal.text.parts import Span, clause_around
from shoal.text.verdicts import BLAME, CONTENT, EXCEPTION, PRAISE, REQUEST
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import plain_text, split_words
from shoal.topics.questions import asks_for
from shoal.topics.settings import TONES
from shoal.vectors.transformer.classifier import Classifier, load_classifier
from shoal.vectors.transformer.hub import ENGLISH_TONE, MULTILINGUAL_TONE

CLEAR = 0.3  # A mention that leans less than this is neutral.
PROMPTED = 0.6  # what a question that asks for praise, or for faults, adds to the lean of its answers
FEWEST_WORDS = 4  # that can have a tone without a word of praise or blame


@dataclass(frozen=True)
class ToneModel:
    classifier: Classifier
    signs: Floats  # of its labels: -1, 0 or 1

    def leans(self, passages: Sequence[str], advance: Advance) -> Floats:
        """The chance that each is positive, less the chance that it is negative."""
        if not passages:
            return np.zeros(0, np.float32)
        logits = self.classifier.logits(passages, advance)
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(chances @ self.signs / chances.sum(axis=1), np.float32)


def choose_tone_model(setting: str, vocabulary: Vocabulary) -> str:
    if setting != "auto":
        return setting
    return ENGLISH_TONE if vocabulary.tokenizer.language == "en" and not vocabulary.foreign else MULTILINGUAL_TONE


def load_tone_model(name: str, device: str) -> ToneModel:
    classifier = load_classifier(name, device)
    return ToneModel(classifier, _signs(name, [label.lower() for label in classifier.labels]))


def _signs(name: str, labels: Sequence[str]) -> Floats:
    """Labels are words, or steps from worst to best, such as "1 star" or "LABEL_0"."""
    signs = np.array([("pos" in label) - ("neg" in label) for label in labels])
    steps = [re.fullmatch(r"(?:label_)?(\d+)(?: stars?)?", label) for label in labels]
    if all(steps):
        numbers = np.array([int(step[1]) for step in steps if step])
        signs = np.sign(numbers - numbers.mean())
    if not {-1, 1} <= set(signs.tolist()):
        raise ShoalError(f'"{name}" has the labels {", ".join(labels[:8])}. Tone needs a positive and a negative one.')
    return signs.astype(np.float32)


def passage_of(text: str, span: Span) -> str:
    """What is read for a mention's tone. "The food" has none, and takes that of "The food and the bed were awful"."""
    words = split_words(text[slice(*span)])
    if len(words) < FEWEST_WORDS and PRAISE.isdisjoint(words) and BLAME.isdisjoint(words):
        span = clause_around(text, span)
    return plain_text(text[slice(*span)])


def judge(passage: str, lean: float, question: str) -> str:
    """Models learn from reviews, and misread a survey's "nothing to improve" and "more chairs would be nice"."""
    asked = asks_for(question)
    if asked > 0 and " ".join(split_words(passage)) in NOTHING:
        return "negative"
    if CONTENT.search(passage):
        if not EXCEPTION.search(passage):  # "Nothing, except the food" is for the model.
            return "positive"
    elif REQUEST.search(passage):
        return "negative"
    lean += PROMPTED * asked
    return TONES[1 + (lean > CLEAR) - (lean < -CLEAR)]
