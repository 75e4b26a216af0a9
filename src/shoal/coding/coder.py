"""From a codebook, texts and people's codes to a coder; and from a coder to the codes of any text."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shoal.arrays import Bools, Floats, Int8s, Ints
from shoal.coding.codebook import Codebook
from shoal.coding.counts import FEWEST, resembles
from shoal.coding.model import CodeModel, fit_model
from shoal.coding.people import Given
from shoal.coding.points import Points, Space
from shoal.coding.settings import PerText
from shoal.errors import ShoalError
from shoal.text.cleaning import Cleaner
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.encoder import Encoder, OwnEncoder
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.hub import MULTILINGUAL

SAMPLE, MOST_TAUGHT, TEXTS_AT_ONCE = 8000, 4000, 2048  # texts
NEARLY_ALL = 0.98  # of the coded texts have one code, if every text is to get one
FAMILIAR = 0.25  # of the names have a word that the texts use, if they are in one language

Fetch = Callable[[Ints], tuple[list[str], Int8s]]  # the cleaned texts and the vectors of some rows, which ascend


@dataclass(frozen=True)
class Coded:
    """What the model and the rules say of some texts. Each array is (texts, codes)."""

    chances: Floats
    given: Bools
    by_rule: Bools
    likeness: Floats  # to the code's name and examples


@dataclass(frozen=True)
class FittedCoder:
    codebook: Codebook
    model: CodeModel
    vocabulary: Vocabulary
    encoder: Encoder

    def code(self, cleaned: Sequence[str], vectors: Int8s, unseen: dict[int, Floats] | None = None) -> Coded:
        """`unseen` has the chances for the texts that taught the model, as they were without them."""
        points, rules = self.model.space.points(cleaned, vectors), [code.rule for code in self.codebook.codes]
        chances, has_content = self.model.chances(points), vectors.any(axis=1, keepdims=True)
        for place, own in (unseen or {}).items():
            chances[place] = own
        by_rule = np.zeros(chances.shape, bool)
        for code, rule in enumerate(rules):
            by_rule[:, code] = rule is not None and list(map(rule, cleaned))
        given = chances > self.model.thresholds
        if self.model.is_one:
            given = np.arange(len(rules)) == (chances + by_rule).argmax(axis=1)[:, None]
            chances, by_rule = chances * ~by_rule.any(axis=1, keepdims=True), by_rule & given
        likeness = points.times(self.model.guess.anchors) + self.model.guess.offsets
        chances = np.where(by_rule, 1, chances * has_content).astype(np.float32)
        return Coded(chances, given & has_content | by_rule, by_rule, likeness)


@dataclass(frozen=True)
class Fit:
    coder: FittedCoder
    unseen: dict[int, Floats]  # by row
    drawn: set[int]  # the coded rows that count as drawn at random
    notes: list[str]

    def code(self, first: int, cleaned: Sequence[str], vectors: Int8s) -> Coded:
        """For the corpus's own texts, from row `first`."""
        rows = enumerate(range(first, first + len(cleaned)))
        return self.coder.code(cleaned, vectors, {place: self.unseen[row] for place, row in rows if row in self.unseen})


def fit_coder(
    codebook: Codebook,
    vocabulary: Vocabulary,
    encoder: Encoder,
    texts: int,
    fetch: Fetch,
    given: Given,
    drawn: Collection[int] | None,
    per_text: PerText,
    certain: Mapping[int, bool] | None = None,
) -> Fit:
    """`drawn` are the coded rows that were drawn at random. With None, all are if they resemble the other texts.

    `certain` says, whatever `drawn` does, whether some of them were. Those are taken to be spread over the corpus.
    """
    random, coded, notes = np.random.default_rng(0), np.array(sorted(given), np.int64), list[str]()
    sampled = np.sort(random.choice(texts, min(texts, SAMPLE), replace=False))
    taught = np.sort(random.permutation(coded)[:MOST_TAUGHT])
    sample_texts, vectors = fetch(sampled)
    if not vectors.any():
        raise ShoalError("No text has anything to go on, so none can be coded.")
    space = Space.of(sample_texts, vectors)
    sample, points = space.points(sample_texts, vectors), space.points(*fetch(taught))
    others, sample = sample.vectors[~np.isin(sampled, coded)], sample.take(np.flatnonzero(vectors.any(axis=1)))
    certain = certain or {}
    if drawn is None:
        drawn = given if resembles(points.vectors[~np.isin(taught, list(certain))], others) else ()
        notes += [_UNLIKE] * (not drawn and len(given) - len(certain) >= FEWEST)
    drawn = {row for row in given if certain.get(row, row in drawn)}

    def place(phrases: Sequence[str]) -> Points:
        if isinstance(encoder, OwnEncoder) or not phrases:  # Then only their spelling counts.
            return space.points(phrases, np.zeros((len(phrases), encoder.dimensions), np.int8))
        return space.points(phrases, replace(encoder, cleaner=Cleaner()).encode(phrases)[1])

    examples = [(text, code) for code, entry in enumerate(codebook.codes) for text in entry.examples]
    points, lists = points.joined(place([text for text, _ in examples])), [given[row] for row in taught.tolist()]
    codes = np.zeros((len(points), len(codebook.codes)), np.float32)
    for row, own in enumerate([*lists, *([code] for _, code in examples)]):
        codes[row, own] = 1
    typical = np.append(np.isin(taught, [*drawn, *certain]), np.zeros(len(examples), bool))
    if typical.sum() < FEWEST:
        typical[:] = len(points) >= FEWEST and resembles(points.vectors, others)
    is_one = per_text == "one" or (per_text == "auto" and _has_one_each(lists))
    model, unseen = fit_model(space, sample, _names(codebook, place), points, codes, typical, is_one)
    notes += _doubts(codebook, vocabulary, encoder, codes.sum(axis=0), model.unused)
    coder = FittedCoder(codebook, model, vocabulary, encoder)
    return Fit(coder, dict(zip(taught.tolist(), unseen, strict=False)), drawn, notes)


_UNLIKE = "The coded texts differ from the others by more than a random draw would, so they cannot check the counts."


def _has_one_each(lists: Sequence[Sequence[int]]) -> bool:
    return len(lists) >= FEWEST and sum(len(own) == 1 for own in lists) >= math.ceil(NEARLY_ALL * len(lists))


def _names(codebook: Codebook, place: Callable[[Sequence[str]], Points]) -> Points:
    """The meaning is of the name, the description and the keywords together. The spelling is the name's."""
    names = place([code.wording for code in codebook.codes])
    descriptions = place([code.description for code in codebook.codes])
    keywords = place([", ".join(code.keywords).replace("*", "") for code in codebook.codes])
    return Points(unit(names.vectors + descriptions.vectors + keywords.vectors / 2), names.grams)


def _doubts(codebook: Codebook, vocabulary: Vocabulary, encoder: Encoder, taught: Floats, unused: Bools) -> list[str]:
    untaught = [code for code, count in zip(codebook.codes, taught, strict=True) if not count]
    words = vocabulary.encode(f"{code.wording} {code.description}" for code in untaught)
    notes = []
    if len(untaught) > 1 and np.mean(words.lengths > 0) < FAMILIAR and encoder.name != MULTILINGUAL:
        notes.append(
            "The texts hardly use the codebook's words, so codes may be far off. If it is in another language, "
            f"translate it, or use the encoder {MULTILINGUAL}."
        )
    if untaught:
        listed = ", ".join(code.name for code in untaught[:5]) + ", …" * (len(untaught) > 5)
        notes.append(
            f"Codes with no example and no coded text go by their wording, which suits concrete subjects "
            f"and not abstract ones: {listed} ({len(untaught)} of {len(codebook.codes)})."
        )
    if unused.any():
        listed = ", ".join(np.array(codebook.names)[unused][:5])
        notes.append(
            f"People gave no text these codes, so perhaps they did not have them. They are unchecked: {listed}."
        )
    return notes
