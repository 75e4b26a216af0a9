"""Fit a coder to a stored corpus, and stream the corpus through it."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from shoal.arrays import Int8s, Ints
from shoal.coding.codebook import Codebook, codebook_in_use
from shoal.coding.codebook_file import read_codebook
from shoal.coding.coder import TEXTS_AT_ONCE, fit_coder
from shoal.coding.people import filled, spellings_in
from shoal.coding.stored.coded_rows import coded_columns, coded_question, read_coded_rows, read_in_columns
from shoal.coding.stored.freshness import taught_by
from shoal.coding.stored.saved_coder import write_coder
from shoal.coding.tables import batch_tables
from shoal.formats import read_json
from shoal.progress import progress, say
from shoal.settings.models import Settings
from shoal.store.cleaned import stream_cleaned
from shoal.store.encodings import read_encoder, stream_encodings
from shoal.store.layout import Layout
from shoal.store.parquet import table_writer
from shoal.store.tables import count_rows, stream_arrays
from shoal.store.tokens import read_vocabulary

STORED_FIELDS = ("name", "theme", "formerly", "keywords", "only_keywords")  # of each code, in the tables' metadata


def code_corpus(settings: Settings, paths: Layout, corpus: str) -> None:
    """Fit and save a coder, and write the `raw_codes` and `code_fits` tables of a corpus."""
    notes, encoding = read_json(paths("notes", corpus)), settings.coded_encoding
    digests = taught_by(settings, paths)  # First, as `shoal review` may add to the files meanwhile.
    columns = coded_columns(settings, notes, corpus)
    count = count_rows(paths("texts", corpus))
    codebook, warnings = _codebook(settings, paths, corpus, columns)
    in_columns = read_in_columns(settings, paths, corpus, codebook)
    coded, remarks = read_coded_rows(paths, corpus, codebook, in_columns)

    def batches() -> Iterator[tuple[int, list[str], Int8s]]:
        texts, first = chain.from_iterable(stream_cleaned(paths, corpus)), 0
        for _, vectors in stream_encodings(paths("encodings", encoding)):
            for batch_vectors in np.split(vectors, range(TEXTS_AT_ONCE, len(vectors), TEXTS_AT_ONCE)):
                yield first, list(islice(texts, len(batch_vectors))), batch_vectors
                first += len(batch_vectors)

    def fetch(rows: Ints) -> tuple[list[str], Int8s]:
        texts, vectors = list[str](), []
        for first, batch_texts, batch_vectors in batches():
            offsets = rows[(rows >= first) & (rows < first + len(batch_texts))] - first
            texts += [batch_texts[offset] for offset in offsets]
            vectors.append(batch_vectors[offsets])
        return texts, np.concatenate(vectors)

    vocabulary = read_vocabulary(paths("vocabulary", corpus))
    encoder = read_encoder(paths("encodings", encoding), vocabulary)
    say(f"Codes: {len(codebook.codes):,}. Texts that people have coded: {len(coded):,}.")
    fit = fit_coder(codebook, vocabulary, encoder, count, fetch, coded, settings.codes.per_text)
    write_coder(fit.coder, paths("coder", corpus))
    sentences = [*warnings, *remarks, *fit.notes]
    about = {
        "codes": [{key: getattr(code, key) for key in STORED_FIELDS} for code in codebook.codes],
        "unchecked": fit.unchecked.tolist(),
        "is_one": fit.coder.model.is_one,
        "has_skips": fit.has_skips,
        "may_be_random": settings.codes.random == "auto" and in_columns.could_be_drawn,
        "taught_by": digests,
        "columns": columns,
        "question": coded_question(settings, notes),
        "notes": sentences,
    }
    with (
        table_writer(paths("raw_codes", corpus), about) as write_codes,
        table_writer(paths("code_fits", corpus)) as write_fits,
        progress("Coding", count) as advance,
    ):
        for first, texts, vectors in batches():
            raw, fits = batch_tables(first, fit.code(first, texts, vectors), fit.coded)
            write_codes(raw.to_dict("series"))
            write_fits(fits.to_dict("series"))
            advance(len(texts))
    for sentence in sentences:
        say(sentence)


def _codebook(settings: Settings, paths: Layout, corpus: str, columns: list[str]) -> tuple[Codebook, list[str]]:
    """The codebook, and any warnings about it. With no file, it is made of the codes in the coded columns."""
    if settings.codes.codebook:
        return read_codebook(paths.own_file(settings.codes.codebook)), []
    extras = stream_arrays(paths("columns", corpus), "extra")
    cells = chain.from_iterable(filled(extra, column).values() for extra in extras for column in columns)
    return codebook_in_use(spellings_in(cells), f'The column "{columns[0]}" (--coded)')
