"""Doc2Vec (Le and Mikolov 2014) on a corpus's own tokens."""

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument

from shoal.arrays import Floats
from shoal.text.tokens import Tokens
from shoal.vectors.settings import Doc2VecSettings


def train_doc2vec(tokens: Tokens, settings: Doc2VecSettings, seed: int = 0) -> Floats:
    """One vector for each text: (texts, dimensions).

    These are the vectors that training left. Inferred ones start from Python's hash of the text, and do not repeat.
    """
    model = Doc2Vec(
        [TaggedDocument([str(word) for word in text.tolist()], [row]) for row, text in enumerate(tokens)],
        vector_size=settings.dimensions,
        dm=int(settings.algorithm == "dm"),
        window=settings.window,
        epochs=settings.epochs,
        min_count=1,
        seed=seed,
        workers=1,
    )
    return np.asarray(model.dv.vectors, np.float32)
