"""Word vectors that were trained elsewhere."""

from collections.abc import Sequence
from pathlib import Path

from shoal.arrays import Floats
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.vectors.vector_file import read_vector_file

MINILM = "minilm"


def check_source(source: str) -> None:
    if source != MINILM and not Path(source).expanduser().is_file():
        raise ShoalError(f'word2vec.pretrained: there is no file "{source}". Name a word2vec or GloVe file, or minilm.')


def pretrained_vectors(source: str, words: Sequence[str]) -> Floats:
    """A vector for each word, of zeros if it is unknown: (words, dimensions). `source` is a file, or minilm."""
    check_source(source)
    if source == MINILM:
        from shoal.vectors.minilm import minilm_vectors

        vectors = minilm_vectors(words)
    else:
        vectors = read_vector_file(Path(source).expanduser(), words)
    unknown = int((~vectors.any(axis=1)).sum())
    if words and unknown == len(words):
        raise ShoalError(
            f'word2vec.pretrained: {source} knows none of the {len(words):,} words, such as "{words[0]}". '
            "Use vectors for the texts' language, or set it to null to train on the texts."
        )
    say(f"Words that {source} does not know, whose vectors are zeros: {unknown:,} of {len(words):,}.")
    return vectors
