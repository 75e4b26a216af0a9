"""Store a vocabulary and a corpus's tokens."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from shoal.store.tables import read_about, read_table, write_table
from shoal.text.cleaning import Cleaner
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import Tokenizer, Vocabulary


def write_vocabulary(vocabulary: Vocabulary, path: Path) -> None:
    about = {**vars(vocabulary.tokenizer), "stop_words": sorted(vocabulary.tokenizer.stop_words)}
    about |= {"cleaner": vocabulary.cleaner.to_json(), "foreign": vocabulary.foreign}
    write_table({"term": vocabulary.terms, "spelling": vocabulary.spellings}, path, about)


def read_vocabulary(path: Path) -> Vocabulary:
    table, about = read_table(path), read_about(path)
    cleaner, foreign = Cleaner.from_json(about.pop("cleaner", None)), about.pop("foreign", 0.0)
    tokenizer = Tokenizer(**{**about, "stop_words": frozenset(about["stop_words"])})
    return Vocabulary(tokenizer, table["term"].to_pylist(), table["spelling"].to_pylist(), cleaner, foreign)


def write_tokens(tokens: Tokens, path: Path) -> None:
    lists = pa.ListArray.from_arrays(tokens.offsets.astype(np.int32), tokens.ids)
    write_table({"row": np.arange(len(tokens)), "tokens": lists}, path, {"vocabulary": tokens.n_words})


def read_tokens(path: Path) -> Tokens:
    lists = read_table(path, ["tokens"])["tokens"].combine_chunks()
    return Tokens(np.asarray(lists.values), np.asarray(lists.offsets, np.int64), read_about(path)["vocabulary"])
