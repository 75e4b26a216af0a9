"""The word vectors that the settings ask for."""

from collections.abc import Sequence

from shoal.arrays import Floats
from shoal.text.tokens import Tokens
from shoal.vectors.pretrained import pretrained_vectors
from shoal.vectors.settings import Word2VecSettings


def word_vectors(tokens: Tokens, spellings: Sequence[str], settings: Word2VecSettings) -> Floats:
    """One vector for each word id: (words, dimensions). Pretrained ones know words by spelling, not by stem."""
    if settings.pretrained is None:
        from shoal.vectors.word2vec import train_word2vec

        return train_word2vec(tokens, settings)
    return pretrained_vectors(settings.pretrained, spellings)
