"""Fit a coder to a codebook, a corpus and people's codes; and use it to code any text."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shoal.arrays import Bools, Floats, Int8s, Ints
from shoal.coding.codebook import Codebook
from shoal.coding.features import Space, TextFeatures
from shoal.coding.guess import GRAM_SHARE
from shoal.coding.model import CodeModel, TrainingSet, fit_model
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

MAX_SAMPLE = 8000  # texts of the corpus, for self-training
MAX_TRAINING_TEXTS = 4000  # coded texts
TEXTS_AT_ONCE = 2048
MIN_TYPICAL = 30  # texts that resemble the corpus, to estimate how common the codes are
MIN_SINGLE_CODE_SHARE = 0.98  # With `per_text: auto`, every text gets one code if this share of coded texts have one,
MIN_SINGLE_CODE_TEXTS = 150  # and this many are coded. Fewer could not show a share that high.
# The codes' names are meaningful, unlike mere numbers, if a quarter of them have this cosine with their nearest texts.
MIN_NAME_COSINE = 0.4
# If a smaller share of the names have a word that the texts use, the codebook may be in another language.
MIN_FAMILIAR_SHARE = 0.25

Fetch = Callable[[Ints], tuple[list[str], Int8s]]  # the cleaned texts and the vectors of some rows, which ascend


@dataclass(frozen=True)
class Coded:
    """What the model and the rules say of some texts. Each array is (texts, codes)."""

    chances: Floats  # the probability that the text has the code
    given: Bools  # whether the text gets the code
    by_rule: Bools  # whether a keyword gave it
    likeness: Floats  # the text's similarity to the code's name and examples


@dataclass(frozen=True)
class FittedCoder:
    """A codebook with its fitted model: all that is needed to code new texts."""

    codebook: Codebook
    model: CodeModel
    vocabulary: Vocabulary
    encoder: Encoder

    def code(self, cleaned: Sequence[str], vectors: Int8s, unseen: dict[int, Floats] | None = None) -> Coded:
        """Code some texts, by the model and by the keywords.

        `unseen` has held-out probabilities, by index, for any of them that the model was trained on.
        """
        features = self.model.space.features(cleaned, vectors)
        rules = [code.rule for code in self.codebook.codes]
        probabilities = self.model.chances(features)
        has_content = vectors.any(axis=1, keepdims=True)
        for index, held_out in (unseen or {}).items():
            probabilities[index] = held_out
        probabilities[:, [code.only_keywords for code in self.codebook.codes]] = 0
        by_rule = np.zeros(probabilities.shape, bool)
        for code, rule in enumerate(rules):
            by_rule[:, code] = rule is not None and list(map(rule, cleaned))
        given = probabilities > self.model.thresholds
        if self.model.is_one:
            scores = probabilities + by_rule
            given = (np.arange(len(rules)) == scores.argmax(axis=1)[:, None]) & (scores > 0)
            probabilities = probabilities * ~by_rule.any(axis=1, keepdims=True)
            by_rule = by_rule & given
        similarity = features.times(self.model.guess.anchors) + self.model.guess.offsets
        probabilities = np.where(by_rule, 1, probabilities * has_content).astype(np.float32)
        return Coded(probabilities, given & has_content | by_rule, by_rule, similarity)


@dataclass(frozen=True)
class Fit:
    """A fitted coder, with what the fit found out about the corpus's coded rows."""

    coder: FittedCoder
    unseen: dict[int, Floats]  # the held-out probabilities of each row that the model was trained on
    coded: CodedRows  # as given, except that with `has_skips` no row of a column counts as drawn at random
    has_skips: bool  # whether people seem to have skipped the texts that fit no code
    unchecked: Bools  # (codes,): the codes that people may not have had to choose from
    notes: list[str]

    def code(self, first: int, cleaned: Sequence[str], vectors: Int8s) -> Coded:
        """Code a batch of the corpus's own texts, which starts at row `first`."""
        rows = enumerate(range(first, first + len(cleaned)))
        return self.coder.code(cleaned, vectors, {index: self.unseen[row] for index, row in rows if row in self.unseen})


def fit_coder(
    codebook: Codebook,
    vocabulary: Vocabulary,
    encoder: Encoder,
    texts: int,
    fetch: Fetch,
    coded: CodedRows,
    per_text: PerText,
) -> Fit:
    """Fit a coder to a sample of a corpus, and to the rows that people have coded. `texts` is the corpus's size."""
    random = np.random.default_rng(0)
    sampled = np.sort(random.choice(texts, min(texts, MAX_SAMPLE), replace=False))
    training_rows = np.sort(random.permutation(np.array(sorted(coded), np.int64))[:MAX_TRAINING_TEXTS])
    sample_texts, vectors = fetch(sampled)
    if not vectors.any():
        raise ShoalError("No text has anything to go on, so none can be coded.")
    space = Space.of(sample_texts, vectors)
    filled = np.flatnonzero(vectors.any(axis=1))
    sample = space.features(sample_texts, vectors).take(filled)
    features = space.features(*fetch(training_rows))

    def featurise(phrases: Sequence[str]) -> TextFeatures:
        if isinstance(encoder, OwnEncoder) or not phrases:  # Then only their spelling counts.
            return space.features(phrases, np.zeros((len(phrases), encoder.dimensions), np.int8))
        return space.features(phrases, replace(encoder, cleaner=Cleaner()).encode(phrases)[1])

    names = _name_features(codebook, featurise)
    uncoded = sample.take(~np.isin(sampled[filled], list(coded)))
    anchors = space.mixed(names.sums(np.eye(len(names), dtype=np.float32)), GRAM_SHARE)

    cosines = space.uncentred(sample.vectors) @ space.uncentred(names.vectors).T
    are_names_meaningful = np.quantile(np.quantile(cosines, 0.995, axis=0), 0.75) >= MIN_NAME_COSINE

    def are_unbiased(subset: TextFeatures) -> bool:
        """Whether these texts suit the codebook no better than uncoded ones do, as far as its names can show."""
        return not (
            are_names_meaningful and fit_better(*(each.times(anchors).max(axis=1) for each in (subset, uncoded)))
        )

    declared_draws = np.array(sorted(row for row, one in coded.items() if one.is_drawn and not one.is_listed), np.int64)
    has_skips = bool(len(declared_draws)) and all(coded[row].codes for row in declared_draws.tolist())
    has_skips = has_skips and (
        is_run_with_gaps(declared_draws, texts)
        or not are_unbiased(features.take(np.isin(training_rows, declared_draws)))
    )
    coded = without_declared_draws(coded) if has_skips else coded

    rows = [coded[row] for row in training_rows.tolist()]
    is_one = per_text == "one" or (
        per_text == "auto" and not has_skips and _has_one_each(rows) and are_unbiased(features)
    )
    examples = [(text, code) for code, entry in enumerate(codebook.codes) for text in entry.examples]
    features = features.joined(featurise([text for text, _ in examples]))
    typical = _typical(rows, features, uncoded, (lambda _: False) if has_skips else are_unbiased)
    training = _training_set(features, [*rows, *(CodedRow([code]) for _, code in examples)], typical, coded, len(names))
    praise = None if is_one else learn_praise(codebook, [sample_texts[row] for row in filled], sample, featurise)
    model, unseen = fit_model(space, sample, names, training, is_one, praise)

    unchecked = training.perhaps_new & (model.unused | [bool(code.keywords) for code in codebook.codes])
    unchecked &= [not code.only_keywords for code in codebook.codes]
    notes = [_SKIPPED_WARNING] if has_skips else []
    notes += _warnings(codebook, vocabulary, encoder, training.codes.sum(axis=0), unchecked)
    coder = FittedCoder(codebook, model, vocabulary, encoder)
    return Fit(coder, dict(zip(training_rows.tolist(), unseen, strict=False)), coded, has_skips, unchecked, notes)


_SKIPPED_WARNING = (
    "Every coded row has a code, and it seems that texts which fit none were left blank. "
    'So these rows cannot check the counts. Write "none" for each text that was read and has no code.'
)


def _has_one_each(rows: Sequence[CodedRow]) -> bool:
    return len(rows) >= MIN_SINGLE_CODE_TEXTS and sum(len(one.codes) == 1 for one in rows) >= math.ceil(
        MIN_SINGLE_CODE_SHARE * len(rows)
    )


def _typical(
    rows: Sequence[CodedRow],
    features: TextFeatures,
    uncoded: TextFeatures,
    are_unbiased: Callable[[TextFeatures], bool],
) -> Bools:
    """Flag the training texts that together resemble the corpus.

    `features` has the coded `rows` first, and then the codebook's examples.
    """
    kinds = np.array(["drawn" if one.is_drawn else "listed" if one.is_listed else "column" for one in rows], object)
    kinds = np.append(kinds, ["example"] * (len(features) - len(rows)))
    typical, listed, column = (kinds == kind for kind in ("drawn", "listed", "column"))
    if are_unbiased(features.take(listed)):  # `shoal review` spreads its picks over the clusters.
        typical |= listed
    if are_unbiased(features.take(column)) and resembles(features.vectors[column], uncoded.vectors):
        typical |= column
    if typical.sum() < MIN_TYPICAL:
        typical[:] = (
            len(features) >= MIN_TYPICAL and are_unbiased(features) and resembles(features.vectors, uncoded.vectors)
        )
    return np.asarray(typical)


def _training_set(
    features: TextFeatures, rows: Sequence[CodedRow], typical: Bools, coded: CodedRows, code_count: int
) -> TrainingSet:
    codes, offered = np.zeros((len(rows), code_count), np.float32), np.ones((len(rows), code_count), bool)
    for index, row in enumerate(rows):
        codes[index, row.codes] = 1
        if row.offered is not None:
            offered[index] = np.isin(np.arange(code_count), list(row.offered))
    unrecorded = [row for row in coded.values() if row.offered is None]
    perhaps_new = ~np.isin(np.arange(code_count), [code for row in unrecorded for code in row.codes]) & bool(unrecorded)
    return TrainingSet(features, codes, offered, np.array([row.is_drawn for row in rows], bool), typical, perhaps_new)


def _name_features(codebook: Codebook, featurise: Callable[[Sequence[str]], TextFeatures]) -> TextFeatures:
    """The features of each code: a vector of its name, description and keywords, and the n-grams of its name alone."""
    names = featurise([code.wording for code in codebook.codes])
    descriptions = featurise([code.description for code in codebook.codes])
    keywords = featurise([", ".join(code.keywords).replace("*", "") for code in codebook.codes])
    return TextFeatures(unit(names.vectors + descriptions.vectors + keywords.vectors / 2), names.grams)


def _warnings(
    codebook: Codebook, vocabulary: Vocabulary, encoder: Encoder, training_counts: Floats, unchecked: Bools
) -> list[str]:
    """Warnings about a codebook in another language, codes with no training text, and codes that are unchecked."""
    untrained = [
        code for code, count in zip(codebook.codes, training_counts, strict=True) if not (count or code.only_keywords)
    ]
    words = vocabulary.encode(f"{code.wording} {code.description}" for code in untrained)
    notes = []
    if len(untrained) > 1 and np.mean(words.lengths > 0) < MIN_FAMILIAR_SHARE and encoder.name != MULTILINGUAL:
        notes.append(
            "The texts hardly use the codebook's words, so codes may be far off. If it is in another language, "
            f"translate it, or use the encoder {MULTILINGUAL}."
        )
    if untrained:
        listed = ", ".join(code.name for code in untrained[:5]) + (", …" if len(untrained) > 5 else "")
        notes.append(
            f"Codes with no example and no coded text go by their wording, which suits concrete subjects "
            f"and not abstract ones: {listed} ({len(untrained)} of {len(codebook.codes)})."
        )
    if unchecked.any():
        listed = ", ".join(np.array(codebook.names)[unchecked][:5])
        notes.append(
            f"People gave no text these codes, so perhaps they did not have them. They are unchecked: {listed}."
        )
    return notes
