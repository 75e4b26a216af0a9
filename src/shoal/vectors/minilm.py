"""Word vectors drawn from all-MiniLM-L6-v2, which is fetched from the model hub."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shoal.arrays import Floats
from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.vectors.transformer.hub import ENGLISH, model_folder
from shoal.vectors.transformer.quantised import QuantisedBert
from shoal.vectors.transformer.recipe import read_recipe

MOST_PIECES = 32


def minilm_vectors(words: Sequence[str]) -> Floats:
    """The mean of the last layer over each word's pieces, or zeros if the model knows none: (words, 384)."""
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
