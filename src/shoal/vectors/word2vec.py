"""word2vec and Doc2Vec on a corpus's own tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.progress import Advance, progress
from shoal.text.tokens import Tokens
from shoal.vectors.pretrained import pretrained_vectors
from shoal.vectors.settings import Doc2VecSettings, Word2VecSettings

LARGE_CORPUS_TOKENS = 500_000  # tokens. With `epochs: auto`, a larger corpus is trained on for a fixed budget.
TOKEN_BUDGET = 7_000_000  # the tokens that training reads from a large corpus, whatever its size
MIN_TRUSTED_COUNT = 30  # A word that was read less often takes part of its vector from the words that it occurs with.
TEXTS_AT_ONCE = 2**15


def word_vectors(tokens: Tokens, spellings: Sequence[str], settings: Word2VecSettings) -> Floats:
    """Train or look up a vector for each word id: (words, dimensions). A lookup is by spelling, not by stem."""
    if settings.pretrained is None:
        return train_word2vec(tokens, settings)
    return pretrained_vectors(settings.pretrained, spellings)


def train_word2vec(tokens: Tokens, settings: Word2VecSettings) -> Floats:
    """Train word2vec, for one vector for each word id: (words, dimensions). Duplicate texts count once."""
    if tokens.n_words == 0:
        return np.zeros((0, settings.dimensions), np.float32)
    tokens = tokens.take(tokens.distinct()[0])
    if settings.epochs != "auto":
        return _train(tokens, settings, settings.epochs)
    if len(tokens.ids) <= LARGE_CORPUS_TOKENS:
        return _train(tokens, settings, _auto_epochs(len(tokens.ids)))
    sample = tokens.take(_rows_within_budget(tokens.lengths, settings.seed))
    vectors = _train(sample, settings, 1)
    return _smooth_rare_words(vectors, np.bincount(sample.ids, minlength=tokens.n_words), tokens)


def _auto_epochs(n_tokens: int) -> int:
    """The number of epochs for `auto`: 30 for 100,000 tokens, more for a smaller corpus, and fewer for a larger."""
    return int(min(30 * np.sqrt(100_000 / n_tokens), 200))


def _rows_within_budget(lengths: Ints, seed: int) -> Ints:
    """The rows to train on: passes over the texts, until `TOKEN_BUDGET` tokens have been read.

    Each pass is shuffled, as a file is often sorted by topic.
    """
    rng, passes = np.random.default_rng(seed), -(-TOKEN_BUDGET // int(lengths.sum()))
    rows = np.concatenate([rng.permutation(len(lengths)) for _ in range(passes)])
    return rows[: np.cumsum(lengths[rows]).searchsorted(TOKEN_BUDGET) + 1]


def _train(tokens: Tokens, settings: Word2VecSettings, epochs: int) -> Floats:
    """Run gensim's word2vec: (words, dimensions). A word that does not occur gets zeros."""
    from gensim.models import Word2Vec

    # gensim reads the texts once more than it trains on them, to count the words.
    with progress("Training word vectors", (1 + epochs) * len(tokens)) as advance:
        trained = Word2Vec(
            _Sentences(tokens, advance),
            vector_size=settings.dimensions,
            sg=int(settings.algorithm == "skipgram"),
            window=settings.window,
            epochs=epochs,
            min_count=1,
            seed=settings.seed,
            workers=1,  # Two workers race, and never give the same vectors twice.
        ).wv
    vectors = np.zeros((tokens.n_words, settings.dimensions), np.float32)
    vectors[[int(name) for name in trained.index_to_key]] = trained.vectors
    return vectors


@dataclass(frozen=True)
class _Sentences:
    """The texts as gensim takes them, made anew for each pass."""

    tokens: Tokens
    advance: Advance

    def __iter__(self) -> Iterator[list[str]]:
        names = np.arange(self.tokens.n_words).astype(str).astype(object)
        for block in _blocks(self.tokens, np.arange(len(self.tokens))):
            words, offsets = names[block.ids].tolist(), block.offsets.tolist()
            yield from (words[offsets[row] : offsets[row + 1]] for row in range(len(block)))
            self.advance(len(block))


def _smooth_rare_words(vectors: Floats, times_read: Ints, tokens: Tokens) -> Floats:
    """Mix each rare word's vector with the mean vector of the words that it occurs with.

    A word that training seldom read is still near its random start. One with no other word beside it gets the corpus's
    mean.
    """
    trust = np.minimum(times_read / MIN_TRUSTED_COUNT, 1).astype(np.float32)
    rare, trusted = np.flatnonzero(trust < 1), trust[:, None] * vectors
    sums = np.tile(np.einsum("w,wd->d", times_read / times_read.sum(), vectors).astype(np.float32), (len(rare), 1))
    totals = np.ones(len(rare), np.float32)
    for block in _blocks(tokens, np.flatnonzero(tokens.counts @ (1 - trust))):
        texts_of_word = block.counts[:, rare].T
        self_pairs = texts_of_word.power(2).sum(axis=1)
        sums += texts_of_word @ (block.counts @ trusted) - self_pairs[:, None] * trusted[rare]
        totals += texts_of_word @ (block.counts @ trust) - self_pairs * trust[rare]
    trusted[rare] += ((1 - trust[rare]) / totals)[:, None] * sums
    return np.asarray(trusted)


def _blocks(tokens: Tokens, rows: Ints) -> Iterator[Tokens]:
    return (tokens.take(rows[start : start + TEXTS_AT_ONCE]) for start in range(0, len(rows), TEXTS_AT_ONCE))


def train_doc2vec(tokens: Tokens, settings: Doc2VecSettings, seed: int = 0) -> Floats:
    """Doc2Vec (Le and Mikolov 2014), one vector for each text: (texts, dimensions).

    These are the vectors that training left. Inferred ones start from Python's hash of the text, and do not repeat.
    """
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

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
