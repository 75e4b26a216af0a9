"""The fast runtime: a BERT in eight bits, on ONNX Runtime."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from multiprocessing.pool import ThreadPool

import numpy as np
from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer

from shoal.arrays import Floats, Ints
from shoal.cores import usable_cores
from shoal.progress import Advance
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.bert import bert_session
from shoal.vectors.transformer.recipe import Recipe, clip, fingerprint

TOKENS_IN_BATCH = 256  # A batch's activations stay in the core's cache.
TEXTS_IN_ROUND, TEXTS_TOKENISED = 8192, 256


class QuantisedBert:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.session, self.threads = recipe, bert_session(recipe), usable_cores()
        self.tokenizer = Tokenizer.from_file(str(recipe.folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(recipe.most_tokens)
        if isinstance(self.tokenizer.normalizer, BertNormalizer) and recipe.uncased is not None:
            self.tokenizer.normalizer.lowercase = recipe.uncased
        self.table, positions, segments = (
            recipe.weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
        )
        self.positions = positions.astype(np.float32) + segments[0]
        self.dimensions: int = self.table.shape[1]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.recipe.folder)

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for start in range(0, len(texts), TEXTS_IN_ROUND):
            rows = slice(start, start + TEXTS_IN_ROUND)
            vectors[rows] = unit(self.pool(self.tokenise(texts[rows]), advance))
        return vectors

    def tokenise(self, texts: Sequence[str]) -> list[Ints]:
        recipe = self.recipe
        ids: list[Ints] = []
        for start in range(0, len(texts), TEXTS_TOKENISED):
            some = [recipe.prompt + clip(text, recipe.most_tokens) for text in texts[start : start + TEXTS_TOKENISED]]
            encodings = self.tokenizer.encode_batch_fast([text.lower() for text in some] if recipe.lower_case else some)
            ids += [np.array(encoding.ids, np.int32) for encoding in encodings]
        return ids

    def pool(self, ids: list[Ints], advance: Advance | None = None) -> Floats:
        """The last layer, pooled but not scaled: (texts, dimensions)."""
        vectors = np.empty((len(ids), self.dimensions), np.float32)

        def fill(rows: Ints) -> int:
            vectors[rows] = self._run(np.stack([ids[row] for row in rows]))
            return len(rows)

        with ThreadPool(self.threads) as workers:
            for done in workers.imap_unordered(fill, _batches(ids)):
                if advance:
                    advance(done)
        return vectors

    def _run(self, ids: Ints) -> Floats:
        (last,) = self.session.run(None, {"x": self.table[ids] + self.positions[: ids.shape[1]]})
        return np.asarray(last.mean(axis=1) if self.recipe.pooling == "mean" else last[:, 0])


def _batches(ids: list[Ints]) -> Iterator[Ints]:
    """The rows of texts that are equally long, and so need no padding."""
    lengths = np.array([len(text) for text in ids])
    for length in np.unique(lengths):
        rows, size = np.flatnonzero(lengths == length), max(TOKENS_IN_BATCH // length, 1)
        yield from np.split(rows, range(size, len(rows), size))
