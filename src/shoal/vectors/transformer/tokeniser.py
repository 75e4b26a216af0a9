"""Turn texts into a recipe's token ids, and those into batches that need no padding."""

from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers import BertWordPieceTokenizer, Tokenizer
from tokenizers.normalizers import BertNormalizer

from shoal.arrays import Ints
from shoal.vectors.transformer.recipe import Recipe, clip

MAX_SPECIAL_TOKENS = 3  # that a tokeniser adds to a text, such as [CLS] and [SEP]


class Tokeniser:
    """Turns texts into token ids, with a recipe's prompt, casing and truncation, and with no padding."""

    def __init__(self, recipe: Recipe, texts_at_once: int) -> None:
        self.recipe, self.texts_at_once = recipe, texts_at_once
        if (file := recipe.folder / "tokenizer.json").is_file():
            self.library = Tokenizer.from_file(str(file))
        else:  # An older BERT has only its list of tokens.
            self.library = Tokenizer.from_str(BertWordPieceTokenizer(str(recipe.folder / "vocab.txt")).to_str())
        self.library.no_padding()
        self.library.enable_truncation(recipe.max_tokens)
        if isinstance(self.library.normalizer, BertNormalizer) and recipe.uncased is not None:
            self.library.normalizer.lowercase = recipe.uncased

    def __call__(self, texts: Sequence[str]) -> list[Ints]:
        recipe = self.recipe
        ids: list[Ints] = []
        for start in range(0, len(texts), self.texts_at_once):
            batch = [
                recipe.prompt + clip(text, recipe.max_tokens) for text in texts[start : start + self.texts_at_once]
            ]
            encodings = self.library.encode_batch_fast([text.lower() for text in batch] if recipe.lower_case else batch)
            ids += [np.array(encoding.ids, np.int32) for encoding in encodings]
        return ids

    def fits(self, text: str) -> bool:
        """Whether a whole text fits the window. A token is at least a byte, so a short text is not tokenised."""
        limit = self.recipe.max_tokens
        return len((self.recipe.prompt + text).encode()) + MAX_SPECIAL_TOKENS <= limit or len(self([text])[0]) < limit


def batches(ids: Sequence[Ints], tokens_in_batch: int) -> Iterator[Ints]:
    """Yield the rows of each batch. A batch's texts have the same number of tokens, so none needs padding."""
    lengths = np.array([len(text) for text in ids])
    for length in np.unique(lengths):
        rows, size = np.flatnonzero(lengths == length), max(tokens_in_batch // length, 1)
        yield from np.split(rows, range(size, len(rows), size))
