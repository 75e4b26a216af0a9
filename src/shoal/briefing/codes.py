"""Fit a coder to a stored corpus, and stream the corpus through it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from shoal.arrays import Int8s, Ints
from shoal.briefing.teaching import taught_by
from shoal.coding.codebook import Codebook, codebook_in_use
from shoal.coding.codebook_file import read_codebook
from shoal.coding.coded import CodedText, find_rows, read_coded
from shoal.coding.coder import TEXTS_AT_ONCE, fit_coder
from shoal.coding.people import CodedColumns, Given, filled, is_yes, spellings_in
from shoal.coding.tables import code_fits, raw_codes
from shoal.corpora.files.columns import find_other_column
from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.progress import progress, say
from shoal.settings.models import Settings
from shoal.store.cleaned import stream_cleaned
from shoal.store.coder import write_coder
from shoal.store.encodings import read_encoder, stream_encodings
from shoal.store.layout import CODED, Layout
from shoal.store.parquet import table_writer
from shoal.store.tables import count_rows, stream_arrays, stream_column
from shoal.store.tokens import read_vocabulary


def code_corpus(settings: Settings, paths: Layout, corpus: str) -> None:
    notes, name = read_json(paths("notes", corpus)), settings.coded_encoding
    marks = taught_by(settings, paths)  # First, as `shoal review` may add to the files meanwhile.
    coded = settings.corpora[corpus].source.coded
    column = find_other_column(coded, "--coded", notes) if coded else None
    codebook, doubts = _codebook(settings, paths, corpus, column)
    reader = CodedColumns.among(notes["columns"], codebook, column, next(_rows(paths, corpus))[1])
    given = {
        first + row: codes
        for first, extra, ids in _rows(paths, corpus)
        for row, codes in reader.read(extra, ids).items()
    }
    doubts += reader.remarks
    if column and not given:
        doubts.append(f'The column "{column}" has no codes yet.')
    drawn, listed = _drawn(settings.codes.random, paths, corpus, given, notes), read_coded(paths.coded)
    count = count_rows(typed := paths("texts", corpus))
    entries, absent = find_rows(
        listed.coded, zip(stream_column(typed, "id"), stream_column(typed, "text"), strict=True)
    )
    is_declared = drawn is not None or given.keys() <= entries.keys()
    given |= {row: entry.places(codebook) for row, entry in entries.items()}
    doubts += _doubts_about(entries.values(), absent, count)

    def blocks() -> Iterator[tuple[int, list[str], Int8s]]:
        texts, first = chain.from_iterable(stream_cleaned(paths, corpus)), 0
        for _, vectors in stream_encodings(paths("encodings", name)):
            for some in np.split(vectors, range(TEXTS_AT_ONCE, len(vectors), TEXTS_AT_ONCE)):
                yield first, list(islice(texts, len(some))), some
                first += len(some)

    def fetch(rows: Ints) -> tuple[list[str], Int8s]:
        texts, vectors = list[str](), []
        for first, own, some in blocks():
            places = rows[(rows >= first) & (rows < first + len(own))] - first
            texts += [own[place] for place in places]
            vectors.append(some[places])
        return texts, np.concatenate(vectors)

    vocabulary = read_vocabulary(paths("vocabulary", corpus))
    encoder = read_encoder(paths("encodings", name), vocabulary)
    say(f"Codes: {len(codebook.codes):,}. Texts that people have coded: {len(given):,}.")
    certain = {row: bool(entry.drawn_from) for row, entry in entries.items()}
    fit = fit_coder(codebook, vocabulary, encoder, count, fetch, given, drawn, settings.codes.per_text, certain)
    write_coder(fit.coder, paths("coder", corpus))
    about = {
        "codes": [{key: getattr(code, key) for key in ("name", "theme", "formerly")} for code in codebook.codes],
        "unused": fit.coder.model.unused.tolist(),
        "is_one": fit.coder.model.is_one,
        "is_declared": is_declared,
        "taught_by": marks,
        "listed": sorted(entries),
        "column": column,
        "notes": [*doubts, *fit.notes],
    }
    with (
        table_writer(paths("raw_codes", corpus), about) as write_codes,
        table_writer(paths("code_fits", corpus)) as write_fits,
        progress("Coding", count) as advance,
    ):
        for first, texts, vectors in blocks():
            found = fit.code(first, texts, vectors)
            write_codes(raw_codes(first, found, given))
            write_fits(code_fits(first, found, given, fit.drawn))
            advance(len(texts))
    for sentence in (*doubts, *fit.notes):
        say(sentence)


def _doubts_about(entries: Iterable[CodedText], absent: int, count: int) -> Iterator[str]:
    if absent:
        yield f"Texts in {CODED} that no row has, and that are not used: {absent:,}."
    if 0 < (drawn_from := max((entry.drawn_from or 0 for entry in entries), default=0)) < count:
        yield (
            f"The texts that check the counts were drawn from {drawn_from:,}, and there are now {count:,}. The ranges "
            "take it that the model does as well on the newer ones. Draw more in `shoal review` to check those too."
        )


def _codebook(settings: Settings, paths: Layout, corpus: str, column: str | None) -> tuple[Codebook, list[str]]:
    if settings.codes.codebook:
        return read_codebook(paths.codebook(settings.codes.codebook)), []
    batches = (filled(extra, str(column)).values() for extra in stream_arrays(paths("columns", corpus), "extra"))
    return codebook_in_use(spellings_in(chain.from_iterable(batches)), f'The column "{column}" (--coded)')


def _rows(paths: Layout, corpus: str) -> Iterator[tuple[int, pa.Array, pa.Array]]:
    """For each batch: its first row, its other columns and its ids."""
    first = 0
    for extra, ids in zip(
        stream_arrays(paths("columns", corpus), "extra"), stream_arrays(paths("texts", corpus), "id"), strict=True
    ):
        yield first, extra, ids
        first += len(ids)


def _drawn(random: bool | str, paths: Layout, corpus: str, given: Given, notes: dict[str, Any]) -> set[int] | None:
    if random == "auto":
        return None
    if isinstance(random, bool):
        return set(given) if random else set()
    column, drawn = find_other_column(random, "codes.random", notes), set[int]()
    for first, extra, ids in _rows(paths, corpus):
        for row, cell in filled(extra, column).items():
            if is_yes(cell, where := f'The text with id {ids[row]}, column "{column}"'):
                if first + row not in given:  # To skip the hard ones would bias the sample.
                    raise ShoalError(
                        f'{where}: it was drawn, but is not coded. Code it, with "none" if nothing applies.'
                    )
                drawn.add(first + row)
    return drawn
