"""Word vectors that were trained elsewhere: those of MiniLM, or of a word2vec or GloVe file."""

import codecs
import gzip
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, cast

import numpy as np

from shoal.arrays import Floats
from shoal.errors import ShoalError
from shoal.progress import progress, say
from shoal.vectors.transformer.hub import ENGLISH, model_folder
from shoal.vectors.transformer.recipe import read_recipe

MINILM = "minilm"
MOST_PIECES = 32
LONGEST_LINE, BLOCK = 2**20, 2**20
EXPECTED = "Expected a word2vec or GloVe file, plain or gzipped: each line a word and its numbers, between spaces."

Entry = tuple[bytes, bytes]  # a word, and its numbers as the file has them


def check_source(source: str) -> None:
    if source != MINILM and not Path(source).expanduser().is_file():
        raise ShoalError(f'word2vec.pretrained: there is no file "{source}". Name a word2vec or GloVe file, or minilm.')


def pretrained_vectors(source: str, words: Sequence[str]) -> Floats:
    """A vector for each word, of zeros if it is unknown: (words, dimensions). `source` is a file, or minilm."""
    check_source(source)
    vectors = minilm_vectors(words) if source == MINILM else read_vector_file(Path(source).expanduser(), words)
    unknown = int((~vectors.any(axis=1)).sum())
    if words and unknown == len(words):
        raise ShoalError(
            f'word2vec.pretrained: {source} knows none of the {len(words):,} words, such as "{words[0]}". '
            "Use vectors for the texts' language, or set it to null to train on the texts."
        )
    say(f"Words that {source} does not know, whose vectors are zeros: {unknown:,} of {len(words):,}.")
    return vectors


def minilm_vectors(words: Sequence[str]) -> Floats:
    """The mean of the last layer over each word's pieces, or zeros if the model knows none: (words, 384)."""
    from shoal.vectors.transformer.quantised import QuantisedBert

    try:
        recipe = read_recipe(model_folder(ENGLISH))
    except ShoalError as error:
        raise ShoalError(
            f"word2vec.pretrained is minilm. {error} Or set word2vec.pretrained to a word2vec or GloVe file, or null."
        ) from None
    assert recipe, "MiniLM is a plain BERT"
    bert = QuantisedBert(replace(recipe, most_tokens=MOST_PIECES))
    pieces, unknown = bert.tokenise(words), bert.tokenizer.token_to_id("[UNK]")
    # The first and last pieces only mark the ends.
    known = [row for row, ids in enumerate(pieces) if (ids[1:-1] != unknown).any()]
    vectors = np.zeros((len(words), bert.dimensions), np.float32)
    with progress("Drawing word vectors from MiniLM", len(known)) as advance:
        vectors[known] = bert.pool([pieces[row] for row in known], advance)
    return vectors


def read_vector_file(path: Path, words: Sequence[str]) -> Floats:
    """Each word's vector, or zeros: (words, dimensions). Only those vectors are ever in memory."""
    try:
        with path.open("rb") as raw:
            return _read(cast(IO[bytes], gzip.open(raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw, words)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ShoalError(f"{path} is damaged or cut short ({error}). Download it again.") from None
    except ValueError as error:
        raise ShoalError(f"{path}: {error} {EXPECTED}") from None


def _read(file: IO[bytes], words: Sequence[str]) -> Floats:
    lines = (line.removeprefix(codecs.BOM_UTF8) for line in iter(lambda: file.readline(LONGEST_LINE), b""))
    lines = (line for line in lines if line.strip())
    first = next(lines, b"")
    fields, promised, binary = first.split(), None, False
    if len(fields) == 2 and all(field.isdigit() and int(field) for field in fields):
        promised, dimensions = map(int, fields)
        first = next(lines, b"")
        binary = not _is_text(first, dimensions)
    else:
        dimensions = len(fields) - 1
        if dimensions < 1 or not all(map(_is_number, fields[1:])):
            raise ValueError("its first line is neither a header nor a word's vector.")
    if dimensions > LONGEST_LINE // 16:
        raise ValueError(f"no vector has {dimensions:,} dimensions.")

    entries = _binary_entries(first, file, dimensions) if binary else _text_entries(chain([first], lines))
    found, count = _choose(entries, words)
    if promised not in (None, count):
        raise ValueError(f"its header promises {promised:,} words, but it has {count:,}. Was it cut short?")
    vectors = np.zeros((len(words), dimensions), np.float32)
    for row, word in enumerate(words):
        if numbers := found.get(word):
            vectors[row] = np.frombuffer(numbers, "<f4") if binary else _parse(word, numbers, dimensions)
            if not np.isfinite(vectors[row]).all():
                raise ValueError(f'the vector of "{word}" has a number that is not finite.')
    return vectors


def _choose(entries: Iterator[Entry], words: Sequence[str]) -> tuple[dict[str, bytes], int]:
    """Each word's own entry, or else the first that differs only in case; and how many entries there were."""
    wanted, count = {word.casefold() for word in words}, 0
    exact: dict[str, bytes] = {}
    folded: dict[str, bytes] = {}
    for name, numbers in entries:
        count += 1
        if (word := name.decode(errors="replace")).casefold() in wanted:
            exact.setdefault(word, numbers)
            folded.setdefault(word.casefold(), numbers)
    return {word: exact.get(word, folded[word.casefold()]) for word in words if word.casefold() in folded}, count


def _text_entries(lines: Iterator[bytes]) -> Iterator[Entry]:
    for line in filter(None, lines):
        word, *rest = line.split(None, 2)
        # The largest GloVe file has a few entries with spaces in them, such as "at name@domain.com".
        is_phrase = len(rest) == 2 and not _is_number(rest[0]) and _is_number(rest[1].rsplit(None, 1)[-1])
        yield b"" if is_phrase else word, b" ".join(rest) or b" "


def _binary_entries(buffer: bytes, file: IO[bytes], dimensions: int) -> Iterator[Entry]:
    size = 4 * dimensions
    for block in chain(iter(lambda: file.read(BLOCK), b""), [b""]):
        buffer, start = buffer + block, 0
        while 0 <= (space := buffer.find(b" ", start)) < len(buffer) - size:
            yield buffer[start:space].strip(), buffer[space + 1 : space + 1 + size]
            start = space + 1 + size
        if len(buffer := buffer[start:]) > LONGEST_LINE:
            return


def _parse(word: str, numbers: bytes, dimensions: int) -> list[float]:
    fields = numbers.split()
    if len(fields) != dimensions or not all(map(_is_number, fields)):
        raise ValueError(f'the line of "{word}" does not have {dimensions} numbers.')
    return [float(field) for field in fields]


def _is_text(line: bytes, dimensions: int) -> bool:
    """A line of a binary file ends at the first byte that happens to be a line feed, so it may be short."""
    numbers = b"".join(line.split()[1:])
    return len(line.split()) > min(dimensions, 2) and numbers.isascii() and numbers.decode().isprintable()


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
