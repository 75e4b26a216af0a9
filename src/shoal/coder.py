"""`shoal.Coder`: a codebook behind scikit-learn's interface."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shoal.arrays import Floats, Int8s, Ints
from shoal.atomic import replacing_folder
from shoal.coding.codebook import SEPARATOR, Codebook, codebook_in_use, entries_of
from shoal.coding.codebook_file import read_codebook
from shoal.coding.coder import TEXTS_AT_ONCE, Coded, FittedCoder, fit_coder
from shoal.coding.people import CodedRow, assemble
from shoal.coding.settings import CodeSettings, PerText
from shoal.coding.stored.saved_coder import is_coder, read_coder, write_coder
from shoal.coding.tables import batch_tables, given_codes
from shoal.corpora.files.chunk import spell
from shoal.corpora.source import Source
from shoal.counting.codes import checks_of, count_codes, with_coded_answers
from shoal.counting.people import People
from shoal.errors import ShoalError
from shoal.in_memory import encode, strings
from shoal.methods.registry import DEFAULT_METHOD
from shoal.progress import progress, say
from shoal.settings.plan import OWN, plan_own_texts
from shoal.store.tables import read_table, write_table
from shoal.text.vocabulary import preprocess
from shoal.topics.describe import find_wordings
from shoal.vectors.settings import EncoderSettings

COUNTS_FILE = "code_counts.parquet"


class Coder(BaseEstimator):  # type: ignore[misc]
    """Give texts the codes of a codebook, as `shoal cluster --codebook` does.

    `codebook` is a file, a list of names, a list or DataFrame of entries, or a mapping of names to descriptions.
    Without one, the codes are those in `y`. `settings` takes `encoder`, `device`, and those under `preprocess.`.
    After `fit`, `classes_` has the codes' names, `codes_` a row for each code of each text, and `counts_` the counts.
    """

    def __init__(
        self,
        codebook: Any = None,
        *,
        per_text: PerText = "auto",
        language: str = "auto",
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.codebook = codebook
        self.per_text = per_text
        self.language = language
        self.settings = settings

    def fit(
        self, texts: Iterable[str | None], y: Iterable[Any] | None = None, random: ArrayLike | Literal["auto"] = "auto"
    ) -> Self:
        """Learn from the codebook and from any coded texts, then code and count all the texts.

        `y` has a list of codes for each text, or None where nobody has coded it. An empty list means no code.

        `random` says whether the coded texts were drawn at random: True, False, or one of those for each text.
        Only texts that you say were drawn give the counts a range, so "auto" is the same as False.
        """
        corpus = list(strings(texts))
        settings = CodeSettings.parse({"per_text": self.per_text})
        names_by_row = _codes_by_row(y, len(corpus))
        codebook, spelling_notes = self._read_codebook(names_by_row)
        given = {row: CodedRow(codebook.find(names, f"Item {row} of y")) for row, names in names_by_row.items()}
        plan = plan_own_texts(
            "", Source(reader="files"), DEFAULT_METHOD, "auto", self.language, 0, self._checked_settings()
        )
        coded = assemble(codebook, given, _randomly_drawn_rows(random, given, len(corpus)))
        vocabulary, tokens = preprocess(corpus, plan.corpora[OWN].preprocess)
        encoder, vectors = encode(corpus, None, plan, vocabulary, tokens)

        def fetch(rows: Ints) -> tuple[list[str], Int8s]:
            return [vocabulary.cleaner(corpus[row]) for row in rows], vectors[rows]

        fit = fit_coder(codebook, vocabulary, encoder, len(corpus), fetch, coded, settings.per_text)
        blocks, cleaned = [], list[str]()
        for start in range(0, len(corpus), TEXTS_AT_ONCE):
            batch, batch_vectors = fetch(np.arange(start, min(start + TEXTS_AT_ONCE, len(corpus))))
            blocks.append(batch_tables(start, fit.code(start, batch, batch_vectors), fit.coded))
            cleaned += [text.encode(errors="replace").decode() for text in batch]
        raw_codes, fits = (pd.concat(tables, ignore_index=True) for tables in zip(*blocks, strict=True))
        wordings, is_left_out = find_wordings(pa.chunked_array([cleaned], pa.large_string()))
        is_left_out = is_left_out | ~vectors.any(axis=1)
        in_base = with_coded_answers(~is_left_out, is_left_out, wordings, raw_codes)
        people = People.of(np.arange(len(corpus)), in_base)
        codes = asdict(codebook)["codes"]
        checks = checks_of(fits["coded"], fit.unchecked.tolist(), codes)
        self._coder, self.classes_ = fit.coder, np.array(codebook.names, object)
        given_in_base = given_codes(raw_codes[in_base[raw_codes["row"]]], codebook.names)
        self.codes_ = given_in_base[["row", "code", "probability", "source"]].reset_index(drop=True)
        self.counts_ = count_codes(people, raw_codes, checks, codes)[0]
        self.notes_ = [*spelling_notes, *fit.notes]
        for note in self.notes_:
            say(note)
        return self

    def predict(self, texts: Iterable[str | None]) -> list[list[str]]:
        """Each text's codes, the likeliest first."""
        return [
            [self.classes_[code] for code in np.argsort(-probabilities, kind="stable") if is_given[code]]
            for batch in self._code_batches(texts)
            for probabilities, is_given in zip(batch.chances, batch.given, strict=True)
        ]

    def predict_proba(self, texts: Iterable[str | None]) -> Floats:
        """The probability of each code for each text: (texts, codes), in the order of `classes_`."""
        probabilities = [batch.chances for batch in self._code_batches(texts)]
        return np.concatenate([np.zeros((0, len(self.classes_)), np.float32), *probabilities])

    def score(self, texts: Iterable[str | None], y: Iterable[Any]) -> float:
        """Micro F1 over the texts that are coded in `y`. With one code a text, that is the accuracy."""
        texts = list(texts)
        names_by_row = _codes_by_row(y, len(texts))
        find = self._fitted().codebook.find
        predictions = self.predict(texts[row] for row in names_by_row)
        pairs = [
            ({*find(expected, f"Item {row} of y")}, {*find(predicted, "")})
            for (row, expected), predicted in zip(names_by_row.items(), predictions, strict=True)
        ]
        return 2 * sum(len(a & b) for a, b in pairs) / max(sum(len(a) + len(b) for a, b in pairs), 1)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a coder that `shoal.load` reads. An earlier coder there is replaced."""
        with replacing_folder(Path(folder), "coder", is_coder) as draft:
            write_coder(self._fitted(), draft)
            if hasattr(self, "counts_"):
                write_table({name: self.counts_[name] for name in self.counts_}, draft / COUNTS_FILE)

    def _code_batches(self, texts: Iterable[str | None]) -> Iterator[Coded]:
        coder, remaining = self._fitted(), strings(texts)
        with progress("Coding") as advance:
            while batch := list(islice(remaining, TEXTS_AT_ONCE)):
                vectors = coder.encoder.encode(batch, advance=advance)[1]
                yield coder.code(list(map(coder.vocabulary.cleaner, batch)), vectors)

    def _fitted(self) -> FittedCoder:
        check_is_fitted(self)
        return self._coder

    def _read_codebook(self, names_by_row: Mapping[int, Sequence[str]]) -> tuple[Codebook, list[str]]:
        """The codebook, from whichever form it was given in, and notes on codes in `y` that look misspelt."""
        if self.codebook is None:
            return codebook_in_use(Counter(chain(*names_by_row.values())), "y, which stands in for a codebook,")
        if isinstance(self.codebook, str | PathLike):
            return read_codebook(Path(self.codebook)), []
        document = self.codebook
        if isinstance(document, pd.DataFrame):
            document = (
                document.astype(object).where(document.notna(), None).rename(columns=lambda name: str(name).lower())
            )
            document = document.to_dict("records")
        return Codebook.of(entries_of(document, "The codebook"), "The codebook"), []

    def _checked_settings(self) -> dict[str, Any]:
        for key in self.settings or {}:
            if key not in EncoderSettings.model_fields and not key.startswith(("preprocess.", "word2vec.")):
                raise ShoalError(f'"{key}" would do nothing in a Coder. It takes encoder, device and preprocess.*.')
        return dict(self.settings or {})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_coder")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def load_coder(folder: Path) -> Coder:
    """Open a folder that `Coder.save` wrote."""
    fitted = read_coder(folder)
    per_text: PerText = "one" if fitted.model.is_one else "several"
    settings = {"encoder": fitted.encoder.name}
    language = fitted.vocabulary.tokenizer.language
    coder = Coder(asdict(fitted.codebook)["codes"], per_text=per_text, language=language, settings=settings)
    coder._coder, coder.classes_ = fitted, np.array(fitted.codebook.names, object)
    if (folder / COUNTS_FILE).exists():
        coder.counts_ = read_table(folder / COUNTS_FILE).to_pandas()
    return coder


def _codes_by_row(y: Iterable[Any] | None, n_texts: int) -> dict[int, list[str]]:
    """The code names that `y` gives each coded text. A bare name, or names with ; between them, stands for a list."""
    if isinstance(y, str | Mapping | pd.DataFrame):
        raise ShoalError(f"y must have a list of codes, or None, for each text, and not be a {type(y).__name__}.")
    items: list[Any] = [None] * n_texts if y is None else list(y)
    if len(items) != n_texts:
        raise ShoalError(
            f"There are {n_texts:,} texts, but y has {len(items):,} items. Use None where there is no code."
        )
    return {
        row: list(map(spell, item)) if pd.api.types.is_list_like(item) else spell(item).split(SEPARATOR)
        for row, item in enumerate(items)
        if pd.api.types.is_list_like(item) or not (pd.isna(item) or item == "")
    }


def _randomly_drawn_rows(random: ArrayLike | Literal["auto"], given: Mapping[int, object], n_texts: int) -> set[int]:
    """The rows that `random` says were drawn at random. Each must be among the `given` coded rows."""
    if isinstance(random, str) and random == "auto":
        return set()
    flags = np.asarray(random)
    if flags.dtype != bool or flags.shape not in ((), (n_texts,)):
        raise ShoalError('random must be "auto", True, False, or True or False for each text.')
    if not flags.ndim:
        return set(given) if flags else set()
    drawn = set(np.flatnonzero(flags).tolist())
    if drawn - given.keys():
        raise ShoalError(f"Item {min(drawn - given.keys())} was drawn, but is not coded. Use [] if no code applies.")
    return drawn
