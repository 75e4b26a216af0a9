"""From a codebook, texts and people's codes to a coder; and from a coder to the codes of any text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shoal.arrays import Bools, Floats, Int8s, Ints
from shoal.coding.codebook import Codebook
from shoal.coding.features import Points, Space
from shoal.coding.guess import GRAM_SHARE
from shoal.coding.model import CodeModel, Lessons, fit_model
from shoal.coding.people import CodedRow, CodedRows, without_declared_draws
from shoal.coding.praise import learn_praise
from shoal.coding.samples import fit_better, is_run_with_gaps, resembles
from shoal.coding.settings import PerText
from shoal.errors import ShoalError
from shoal.text.cleaning import Cleaner
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.encoder import Encoder, OwnEncoder
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.hub import MULTILINGUAL

SAMPLE, MAX_TAUGHT, TEXTS_AT_ONCE = 8000, 4000, 2048  # texts
MIN_TYPICAL = 30  # texts, to say how common the codes are
# Every text gets one code if this share of so many coded texts have one. Fewer could not show a share that high.
NEARLY_ALL, MIN_FOR_ONE = 0.98, 150
TELLING = 0.4  # A quarter of the names are this like their nearest texts, unless they say nothing, as numbers do.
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
        chances[:, [code.only_keywords for code in self.codebook.codes]] = 0
        by_rule = np.zeros(chances.shape, bool)
        for code, rule in enumerate(rules):
            by_rule[:, code] = rule is not None and list(map(rule, cleaned))
        given = chances > self.model.thresholds
        if self.model.is_one:
            given = (np.arange(len(rules)) == (chances + by_rule).argmax(axis=1)[:, None]) & (chances + by_rule > 0)
            chances, by_rule = chances * ~by_rule.any(axis=1, keepdims=True), by_rule & given
        likeness = points.times(self.model.guess.anchors) + self.model.guess.offsets
        chances = np.where(by_rule, 1, chances * has_content).astype(np.float32)
        return Coded(chances, given & has_content | by_rule, by_rule, likeness)


@dataclass(frozen=True)
class Fit:
    coder: FittedCoder
    unseen: dict[int, Floats]  # by row
    coded: CodedRows  # as given, but not as drawn at random if texts were skipped
    has_skips: bool
    unchecked: Bools  # (codes,): those that the people who coded may not have had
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
    coded: CodedRows,
    per_text: PerText,
) -> Fit:
    random = np.random.default_rng(0)
    sampled = np.sort(random.choice(texts, min(texts, SAMPLE), replace=False))
    taught = np.sort(random.permutation(np.array(sorted(coded), np.int64))[:MAX_TAUGHT])
    sample_texts, vectors = fetch(sampled)
    if not vectors.any():
        raise ShoalError("No text has anything to go on, so none can be coded.")
    space, filled = Space.of(sample_texts, vectors), np.flatnonzero(vectors.any(axis=1))
    sample, points = space.points(sample_texts, vectors).take(filled), space.points(*fetch(taught))

    def place(phrases: Sequence[str]) -> Points:
        if isinstance(encoder, OwnEncoder) or not phrases:  # Then only their spelling counts.
            return space.points(phrases, np.zeros((len(phrases), encoder.dimensions), np.int8))
        return space.points(phrases, replace(encoder, cleaner=Cleaner()).encode(phrases)[1])

    names, others = _names(codebook, place), sample.take(~np.isin(sampled[filled], list(coded)))
    anchors = space.mixed(names.sums(np.eye(len(names), dtype=np.float32)), GRAM_SHARE)

    cosines = space.uncentred(sample.vectors) @ space.uncentred(names.vectors).T
    is_telling = np.quantile(np.quantile(cosines, 0.995, axis=0), 0.75) >= TELLING

    def are_fair(some: Points) -> bool:
        return not (is_telling and fit_better(*(each.times(anchors).max(axis=1) for each in (some, others))))

    declared = np.array(sorted(row for row, one in coded.items() if one.is_drawn and not one.is_listed), np.int64)
    has_skips = bool(len(declared)) and all(coded[row].codes for row in declared.tolist())
    has_skips = has_skips and (
        is_run_with_gaps(declared, texts) or not are_fair(points.take(np.isin(taught, declared)))
    )
    coded = without_declared_draws(coded) if has_skips else coded

    rows = [coded[row] for row in taught.tolist()]
    is_one = per_text == "one" or (per_text == "auto" and not has_skips and _has_one_each(rows) and are_fair(points))
    examples = [(text, code) for code, entry in enumerate(codebook.codes) for text in entry.examples]
    points = points.joined(place([text for text, _ in examples]))
    typical = _typical(rows, points, others, (lambda _: False) if has_skips else are_fair)
    lessons = _lessons(points, [*rows, *(CodedRow([code]) for _, code in examples)], typical, coded, len(names))
    praise = None if is_one else learn_praise(codebook, [sample_texts[row] for row in filled], sample, place)
    model, unseen = fit_model(space, sample, names, lessons, is_one, praise)

    unchecked = lessons.perhaps_new & (model.unused | [bool(code.keywords) for code in codebook.codes])
    unchecked &= [not code.only_keywords for code in codebook.codes]
    notes = [_SKIPPED] if has_skips else []
    notes += _doubts(codebook, vocabulary, encoder, lessons.codes.sum(axis=0), unchecked)
    coder = FittedCoder(codebook, model, vocabulary, encoder)
    return Fit(coder, dict(zip(taught.tolist(), unseen, strict=False)), coded, has_skips, unchecked, notes)


_SKIPPED = (
    "Every coded row has a code, and it seems that texts which fit none were left blank. "
    'So these rows cannot check the counts. Write "none" for each text that was read and has no code.'
)


def _has_one_each(rows: Sequence[CodedRow]) -> bool:
    return len(rows) >= MIN_FOR_ONE and sum(len(one.codes) == 1 for one in rows) >= math.ceil(NEARLY_ALL * len(rows))


def _typical(rows: Sequence[CodedRow], points: Points, others: Points, are_fair: Callable[[Points], bool]) -> Bools:
    """Which of the `points` together resemble the corpus. They are those of the `rows`, and then the examples'."""
    kinds = np.array(["drawn" if one.is_drawn else "listed" if one.is_listed else "column" for one in rows], object)
    kinds = np.append(kinds, ["example"] * (len(points) - len(rows)))
    typical, listed, column = (kinds == kind for kind in ("drawn", "listed", "column"))
    if are_fair(points.take(listed)):  # `shoal review` spreads its picks over the clusters.
        typical |= listed
    if are_fair(points.take(column)) and resembles(points.vectors[column], others.vectors):
        typical |= column
    if typical.sum() < MIN_TYPICAL:
        typical[:] = len(points) >= MIN_TYPICAL and are_fair(points) and resembles(points.vectors, others.vectors)
    return np.asarray(typical)


def _lessons(points: Points, rows: Sequence[CodedRow], typical: Bools, coded: CodedRows, count: int) -> Lessons:
    codes, offered = np.zeros((len(rows), count), np.float32), np.ones((len(rows), count), bool)
    for place, one in enumerate(rows):
        codes[place, one.codes] = 1
        if one.offered is not None:
            offered[place] = np.isin(np.arange(count), list(one.offered))
    unrecorded = [one for one in coded.values() if one.offered is None]
    perhaps_new = ~np.isin(np.arange(count), [code for one in unrecorded for code in one.codes]) & bool(unrecorded)
    return Lessons(points, codes, offered, np.array([one.is_drawn for one in rows], bool), typical, perhaps_new)


def _names(codebook: Codebook, place: Callable[[Sequence[str]], Points]) -> Points:
    """The meaning is of the name, the description and the keywords together. The spelling is the name's."""
    names = place([code.wording for code in codebook.codes])
    descriptions = place([code.description for code in codebook.codes])
    keywords = place([", ".join(code.keywords).replace("*", "") for code in codebook.codes])
    return Points(unit(names.vectors + descriptions.vectors + keywords.vectors / 2), names.grams)


def _doubts(codebook: Codebook, vocabulary: Vocabulary, encoder: Encoder, taught: Floats, unused: Bools) -> list[str]:
    untaught = [code for code, count in zip(codebook.codes, taught, strict=True) if not (count or code.only_keywords)]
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
