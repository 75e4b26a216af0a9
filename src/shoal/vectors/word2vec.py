"""word2vec on a corpus's own tokens."""

import numpy as np
from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from shoal.arrays import Floats
from shoal.progress import Advance, progress
from shoal.text.tokens import Tokens
from shoal.vectors.settings import Word2VecSettings


def train_word2vec(tokens: Tokens, settings: Word2VecSettings) -> Floats:
    """One vector for each word id: (words, dimensions). Copies of a text count once."""
    if tokens.n_words == 0:
        return np.zeros((0, settings.dimensions), np.float32)
    names = [str(word) for word in range(tokens.n_words)]
    sentences = [[names[word] for word in text.tolist()] for text in tokens.take(tokens.distinct()[0])]
    epochs = _enough_epochs(sum(map(len, sentences))) if settings.epochs == "auto" else settings.epochs
    with progress("Training word vectors", epochs) as advance:
        model = Word2Vec(
            sentences,
            vector_size=settings.dimensions,
            sg=int(settings.algorithm == "skipgram"),
            window=settings.window,
            epochs=epochs,
            min_count=1,
            seed=settings.seed,
            workers=1,  # Two workers race, and never give the same vectors twice.
            callbacks=[_EpochCounter(advance)],
        )
    return np.asarray(model.wv[names], np.float32)


def _enough_epochs(n_tokens: int) -> int:
    """30 for 100,000 tokens; more for a small corpus, and fewer for a large one."""
    return int(np.clip(30 * np.sqrt(100_000 / n_tokens), 5, 200))


class _EpochCounter(CallbackAny2Vec):  # type: ignore[misc]
    def __init__(self, advance: Advance) -> None:
        self.advance = advance

    def on_epoch_end(self, model: Word2Vec) -> None:
        self.advance(1)
