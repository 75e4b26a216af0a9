"""Vectors that the user made: an array in the order of the texts, or a Parquet table of `text` and `vector`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from shoal.arrays import Floats, Int8s, Ints
from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.text.words import plain_text
from shoal.vectors.encoder import OwnEncoder
from shoal.vectors.geometry import quantise, unit
from shoal.vectors.known import KnownVectors, text_keys
from shoal.vectors.settings import OWN_VECTORS

ROWS_AT_ONCE = 2**13
# Two vectors for one text may differ a little, as most encoders round differently in each batch.
MIN_DUPLICATE_COSINE = 0.99
FORMAT_HINT = "Own vectors need a Parquet table with a `text` column and a `vector` column of lists of numbers."


def own_encoder(dimensions: int, file: Path | None = None) -> OwnEncoder:
    """The stand-in encoder for the user's own vectors. Its fingerprint is their width, as no more is known of them."""
    return OwnEncoder(OWN_VECTORS, f"{OWN_VECTORS}-{dimensions}", dimensions, file)


def own_array(given: ArrayLike, texts: Sequence[str]) -> Int8s:
    """Check and quantise the user's array of vectors. A text with no content gets zeros, as from any encoder."""
    try:
        array = np.asarray(given)
    except (ValueError, TypeError, RuntimeError):
        array = np.empty(0)
    if array.dtype == object and array.ndim == 1 and len({np.shape(row) for row in array}) == 1:
        array = np.stack(list(array))  # a DataFrame's column of lists
    if array.ndim != 2 or array.dtype.kind not in "fiu" or array.shape[1] == 0:
        raise ShoalError("vectors must be a dense array of numbers, with a row of the same width for each text.")
    if len(array) != len(texts):
        raise ShoalError(f"There are {len(texts):,} texts, but {len(array):,} vectors. Give one for each, in order.")
    vectors = np.zeros(array.shape, np.int8)
    for start in range(0, len(texts), ROWS_AT_ONCE):
        rows = start + np.flatnonzero([bool(plain_text(text)) for text in texts[start : start + ROWS_AT_ONCE]])
        vectors[rows] = _check_and_quantise(array[rows], rows, "vectors")
    return vectors


def read_own_vectors(path: Path) -> tuple[OwnEncoder, KnownVectors]:
    """Read the user's Parquet table into a cache of vectors, with the encoder that looks texts up in it."""
    encoder, known, rows_read = own_encoder(0, path), KnownVectors(0), 0
    with progress("Reading vectors") as advance:
        for texts, lists in _batches(path):
            prepared = [encoder.prepare(text or "") for text in texts]
            with_content = np.flatnonzero([bool(text) for text in prepared])
            if len(with_content):
                rows = rows_read + 1 + with_content  # numbered from 1 in the file, for error messages
                keys = text_keys(prepared)[with_content]
                vectors = _check_and_quantise(
                    _as_matrix(lists.take(with_content), encoder.dimensions, rows, path), rows, path
                )
                if not encoder.dimensions:
                    encoder, known = own_encoder(vectors.shape[1], path), KnownVectors(vectors.shape[1])
                known.add(keys, vectors)
                _refuse_conflicts(vectors, known.find(keys)[0], rows, path)
            rows_read += len(texts)
            advance(len(texts))
    if not encoder.dimensions:
        raise ShoalError(f"{path} has no texts. {FORMAT_HINT}")
    return encoder, known


def _batches(path: Path) -> Iterator[tuple[list[str | None], pa.Array]]:
    """Yield the table's `text` and `vector` columns, a batch of rows at a time."""
    if not path.is_file():
        raise ShoalError(f"There is no file {path}. {FORMAT_HINT}")
    try:
        with pq.ParquetFile(path) as file:
            names = {name.strip().casefold(): name for name in file.schema_arrow.names}
            if not {"text", "vector"} <= names.keys():
                raise ShoalError(f"{path} has the columns {', '.join(names.values())}. {FORMAT_HINT}")
            for batch in file.iter_batches(ROWS_AT_ONCE, columns=[names["text"], names["vector"]]):
                texts, lists = batch[names["text"]], batch[names["vector"]]
                try:
                    columns = texts.cast(pa.large_string()).to_pylist(), lists.cast(pa.large_list(pa.float64()), False)
                except pa.ArrowException:
                    raise ShoalError(
                        f"{path} has texts of {texts.type} and vectors of {lists.type}. {FORMAT_HINT}"
                    ) from None
                yield columns
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ShoalError(f"{path} cannot be read ({' '.join(str(error).split()).rstrip('.')}). {FORMAT_HINT}") from None


def _as_matrix(lists: pa.Array, width: int, rows: Ints, path: Path) -> Floats:
    """Stack a column of lists, which must all be `width` long. With a `width` of 0, the first list sets it."""
    widths = np.asarray(pc.list_value_length(lists).fill_null(0))
    if not widths.all():
        raise ShoalError(f"{path}, row {rows[widths.argmin()]:,}: the text has no vector. Give it one.")
    width = width or int(widths[0])
    wrong = np.flatnonzero(widths != width)
    if len(wrong):
        raise ShoalError(
            f"{path}, row {rows[wrong[0]]:,}: the vector has {widths[wrong[0]]:,} numbers, and those before it have "
            f"{width:,}. Make them all with one encoder."
        )
    return np.asarray(lists.flatten()).reshape(len(lists), width)


def _check_and_quantise(vectors: Floats, rows: Ints, place: object) -> Int8s:
    finite = np.isfinite(vectors).all(axis=1)
    if not finite.all():
        raise ShoalError(
            f"{place}, row {rows[finite.argmin()]:,}: the vector has a number that is missing (NaN) or infinite. "
            "Encode that text again."
        )
    return quantise(vectors.astype(np.float64))


def _refuse_conflicts(vectors: Int8s, kept: Int8s, rows: Ints, path: Path) -> None:
    """Raise an error if a row's vector differs clearly from the one `kept` for the same text."""
    differ = np.flatnonzero((vectors != kept).any(axis=1))
    cosines = np.sum(unit(vectors[differ].astype(np.float32)) * unit(kept[differ].astype(np.float32)), axis=1)
    clashes = differ[cosines < MIN_DUPLICATE_COSINE]
    if len(clashes):
        raise ShoalError(
            f"{path}, row {rows[clashes[0]]:,}: an earlier row gives the same text another vector. Keep one of them."
        )
