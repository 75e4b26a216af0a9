"""Turn texts into a recipe's token ids, and those into batches that need no padding."""

from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers import BertWordPieceTokenizer, Tokenizer
from tokenizers.normalizers import BertNormalizer

from shoal.arrays import Ints
from shoal.vectors.transformer.recipe import Recipe, clip

MARKERS = 3  # tokens, at most, that a tokeniser adds


class Tokeniser:
    def __init__(self, recipe: Recipe, texts_at_once: int) -> None:
        self.recipe, self.texts_at_once = recipe, texts_at_once
        if (file := recipe.folder / "tokenizer.json").is_file():
            self.library = Tokenizer.from_file(str(file))
        else:  # An older BERT has only its list of tokens.
            self.library = Tokenizer.from_str(BertWordPieceTokenizer(str(recipe.folder / "vocab.txt")).to_str())
        self.library.no_padding()
        self.library.enable_truncation(recipe.most_tokens)
        if isinstance(self.library.normalizer, BertNormalizer) and recipe.uncased is not None:
            self.library.normalizer.lowercase = recipe.uncased

    def __call__(self, texts: Sequence[str]) -> list[Ints]:
        recipe = self.recipe
        ids: list[Ints] = []
        for start in range(0, len(texts), self.texts_at_once):
            some = [
                recipe.prompt + clip(text, recipe.most_tokens) for text in texts[start : start + self.texts_at_once]
            ]
            encodings = self.library.encode_batch_fast([text.lower() for text in some] if recipe.lower_case else some)
            ids += [np.array(encoding.ids, np.int32) for encoding in encodings]
        return ids

    def fits(self, text: str) -> bool:
        """A token has at least one byte, so most texts need not be tokenised to tell."""
        most = self.recipe.most_tokens
        return len((self.recipe.prompt + text).encode()) + MARKERS <= most or len(self([text])[0]) < most


def batches(ids: Sequence[Ints], tokens: int) -> Iterator[Ints]:
    """The rows of texts that are equally long, with about so many tokens in all."""
    lengths = np.array([len(text) for text in ids])
    for length in np.unique(lengths):
        rows, size = np.flatnonzero(lengths == length), max(tokens // length, 1)
        yield from np.split(rows, range(size, len(rows), size))
