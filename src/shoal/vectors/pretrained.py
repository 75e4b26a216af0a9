"""Word vectors that were trained elsewhere: those of MiniLM, or of a word2vec or GloVe file."""

import gzip
import zlib
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

import numpy as np

from shoal.arrays import Floats
from shoal.errors import ShoalError
from shoal.progress import progress, say
from shoal.vectors.transformer.hub import ENGLISH, model_folder
from shoal.vectors.transformer.recipe import read_recipe

MINILM = "minilm"
MAX_PIECES = 32  # the most tokens of one word that MiniLM reads
MAX_LINE_BYTES = 2**20
FORMAT_HINT = "Expected a word2vec or GloVe file, plain or gzipped: each line a word and its numbers, between spaces."


def check_source(source: str) -> None:
    """Raise an error unless `word2vec.pretrained` is minilm or an existing file."""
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
    """MiniLM's vector for each word, or zeros if it knows none of the word's pieces: (words, 384).

    The vector is the mean of the last layer over those pieces.
    """
    from shoal.vectors.transformer.quantised import QuantisedBert

    try:
        recipe = read_recipe(model_folder(ENGLISH))
    except ShoalError as error:
        raise ShoalError(
            f"word2vec.pretrained is minilm. {error} Or set word2vec.pretrained to a word2vec or GloVe file, or null."
        ) from None
    assert recipe, "MiniLM is a plain BERT"
    bert = QuantisedBert(replace(recipe, max_tokens=MAX_PIECES))
    pieces = bert.tokenise(words)
    unknown = bert.tokenise.library.token_to_id("[UNK]")
    # The first and last pieces are [CLS] and [SEP].
    known = [row for row, ids in enumerate(pieces) if (ids[1:-1] != unknown).any()]
    vectors = np.zeros((len(words), bert.dimensions), np.float32)
    with progress("Drawing word vectors from MiniLM", len(known)) as advance:
        vectors[known] = bert.pool([pieces[row] for row in known], advance)
    return vectors


def read_vector_file(path: Path, words: Sequence[str]) -> Floats:
    """Look the words up in a word2vec or GloVe file: (words, dimensions).

    A word that is not there takes the first entry that differs only in case, or else zeros.
    """
    wanted = {word.casefold() for word in words}
    try:
        loaded = _load(path, wanted)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ShoalError(f"{path} is damaged or cut short ({error}). Download it again.") from None
    except (ValueError, MemoryError) as error:
        raise ShoalError(f"{path}: {error} {FORMAT_HINT}") from None
    names = [name for name in reversed(loaded.key_to_index) if name.strip().casefold() in wanted]
    exact = {name.strip(): name for name in names}
    folded = {name.strip().casefold(): name for name in names}
    vectors = np.zeros((len(words), loaded.vector_size), np.float32)
    for row, word in enumerate(words):
        if name := exact.get(word) or folded.get(word.casefold()):
            vectors[row] = loaded[name]
            if not np.isfinite(vectors[row]).all():
                raise ShoalError(f'{path}: the vector of "{word}" has a number that is not finite. {FORMAT_HINT}')
    return vectors


def _load(path: Path, wanted: set[str]) -> Any:
    """Load a vector file with gensim: all of a binary file, but only the wanted lines of a text file.

    gensim's reader of text files is slow and strict.
    """
    from gensim.models import KeyedVectors

    with path.open("rb") as raw, TemporaryDirectory() as folder:
        is_gzipped = raw.peek(2)[:2] == b"\x1f\x8b"
        lines = _wanted_lines(cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if is_gzipped else raw, wanted)
        # gensim tells a gzipped file by its name.
        gensim_file = Path(folder, "vectors.gz" if is_gzipped and not lines else "vectors")
        if lines:
            gensim_file.write_bytes(b"\n".join(lines))
        else:
            gensim_file.symlink_to(path.resolve())
        return KeyedVectors.load_word2vec_format(gensim_file, binary=not lines, unicode_errors="replace")


def _wanted_lines(file: IO[bytes], wanted: set[str]) -> list[bytes]:
    """A text file's lines for the wanted words, under a new header. The list is empty if the file is binary."""
    lines = (line.removeprefix(BOM_UTF8) for line in iter(lambda: file.readline(MAX_LINE_BYTES), b""))
    lines = (line for line in lines if line.strip())
    first, promised = next(lines, b""), None
    fields = first.split()
    if len(fields) == 2 and all(field.isdigit() and int(field) for field in fields):
        promised, dimensions = map(int, fields)
        first = next(lines, b"")
        if first and not _is_text(first, dimensions):
            return []
    elif (dimensions := len(fields) - 1) < 1 or not all(map(_is_number, fields[1:])):
        raise ValueError("its first line is neither a header nor a word's vector.")
    kept, count = [], 0
    for line in filter(None, chain([first], lines)):
        count += 1
        word = line.split(None, 1)[0].decode(errors="replace")
        if word.casefold() in wanted:
            numbers = line.split()[1:]
            if len(numbers) == dimensions and all(map(_is_number, numbers)):
                kept.append(b" ".join(line.split()))
            # The largest GloVe file has a few entries with spaces in them, such as "at name@domain.com".
            elif len(numbers) < 2 or _is_number(numbers[0]) or not _is_number(numbers[-1]):
                raise ValueError(f'the line of "{word}" does not have {dimensions} numbers.')
    if promised not in (None, count):
        raise ValueError(f"its header promises {promised:,} words, but it has {count:,}. Was it cut short?")
    return [b"%d %d" % (len(kept), dimensions), *kept]


def _is_text(line: bytes, dimensions: int) -> bool:
    """Whether a file's first entry is text, and not binary.

    A binary entry ends at the first byte that happens to be a line feed, so it may be short.
    """
    numbers = b"".join(line.split()[1:])
    return len(line.split()) > min(dimensions, 2) and numbers.isascii() and numbers.decode().isprintable()


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
