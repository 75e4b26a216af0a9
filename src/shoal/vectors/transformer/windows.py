"""Give a text that is longer than an encoder's window the mean vector of its parts."""

from collections.abc import Sequence

import numpy as np

from shoal.arrays import Floats
from shoal.progress import Advance
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.model import Transformer

MAX_CHARACTERS = 20_000  # the most of one text that an encoder reads
SHORT_PART_CHARACTERS = 16  # A part no longer than this is never halved.
TEXTS_AT_ONCE = 256


def encode_whole(transformer: Transformer, texts: Sequence[str], advance: Advance) -> Floats:
    """Encode texts of any length. One that is too long gets the mean vector of its parts, weighted by their length."""
    parts = [windows(transformer, text) for text in texts]
    short = [row for row, text_parts in enumerate(parts) if len(text_parts) == 1]
    vectors = np.empty((len(texts), transformer.dimensions), np.float32)
    vectors[short] = transformer.encode([texts[row] for row in short], advance)
    long = [row for row, text_parts in enumerate(parts) if len(text_parts) > 1]
    for start in range(0, len(long), TEXTS_AT_ONCE):
        rows = long[start : start + TEXTS_AT_ONCE]
        batch = [part for row in rows for part in parts[row]]
        weighted = transformer.encode(batch) * np.array([len(part) for part in batch], np.float32)[:, None]
        vectors[rows] = unit(np.add.reduceat(weighted, np.cumsum([0, *(len(parts[row]) for row in rows[:-1])])))
        advance(len(rows))
    return vectors


def windows(transformer: Transformer, text: str) -> list[str]:
    """Halve a text until each part fits the model's window.

    A cut falls after a sentence if one ends near the middle, or else between words.
    """
    if len(text) <= SHORT_PART_CHARACTERS or transformer.fits(text):
        return [text]
    start, end = len(text) // 3, 2 * len(text) // 3
    gaps = (text.find(gap, start, end) for gap in (". ", "。"))
    cut = next((at for at in (*gaps, text.find(" ", len(text) // 2, end)) if at > 0), len(text) // 2) + 1
    return windows(transformer, text[:cut]) + windows(transformer, text[cut:])
