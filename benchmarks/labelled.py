"""The labelled corpora that the benchmarks share, read from a folder of `<corpus>/<file>`."""

from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

from shoal.arrays import Ints
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.methods.contract import Features
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.vectors.choice import choose_encoder
from shoal.vectors.settings import EncoderSettings, Word2VecSettings
from shoal.vectors.word2vec import train_word2vec

CHOSEN_ON = ("googlenews", "tweet", "crisislex", "searchsnippets", "massive_intent", "arxiv_fine")
CHECKED_ON = ("trec", "stackoverflow", "banking77", "mtop_intent", "reddit")
ELEVEN = CHOSEN_ON + CHECKED_ON
CLUSTERLLM = ("mtop_intent", "massive_intent", "reddit", "arxiv_fine")
SMALL = ("searchsnippets:700", "stackoverflow:400", "crisislex:700")
HELD_OUT = ("thucnews", "sib200-de", "sib200-fr")
CACHE = Path("build/vectors")  # Sentence vectors are kept here between runs.

# Each file, with its text column and its label column.
_FILES = {
    "tweet": ("tweet/Tweet", "text", "cluster"),
    "banking77": ("banking77/test.csv", "text", "category"),
    "searchsnippets": ("searchsnippets/search_snippets_true_text", 2, 1),
    **{name: (f"clusterllm/{name}.jsonl", "input", "label") for name in CLUSTERLLM},
    "thucnews": ("thucnews/test.txt", 1, 2),
    "sib200-de": ("sib200/deu_Latn.tsv", "text", "category"),
    "sib200-fr": ("sib200/fra_Latn.tsv", "text", "category"),
}


def read_labelled(mirror: Path, corpus: str) -> tuple[list[str], Ints]:
    """The texts, and their labels as numbers. `tweet:500` is a random 500 of them."""
    name, _, size = corpus.partition(":")
    texts, labels = _read_whole(mirror, name)
    rows = np.random.default_rng(0).permutation(len(texts))[: int(size)] if size else np.arange(len(texts))
    return [texts[row] for row in rows], labels[rows]


def _read_whole(mirror: Path, corpus: str) -> tuple[list[str], Ints]:
    if corpus not in _FILES:
        table = pd.concat(batch.to_pandas() for batch in read_corpus(Source(reader=corpus), [mirror / corpus], Notes()))
        return table["text"].tolist(), pd.factorize(table["label"])[0]
    file, text, label = _FILES[corpus]
    if corpus in ("tweet", *CLUSTERLLM):
        table = pd.read_json(mirror / file, lines=True)
    elif isinstance(text, int):
        table = pd.read_csv(mirror / file, sep="\t", names=[1, 2], quoting=3)
    else:
        table = pd.read_csv(mirror / file, sep="\t" if file.endswith(".tsv") else ",")
    return table[text].tolist(), pd.factorize(table[label])[0]


def features_of(texts: list[str], encoder: str = "auto", clean: bool = True) -> Features:
    """The texts as `blend` takes them, with every default."""
    vocabulary, tokens = preprocess(texts, PreprocessSettings(clean=clean))
    words = partial(train_word2vec, tokens, Word2VecSettings())
    chosen, _ = choose_encoder(EncoderSettings(encoder=encoder), words, vocabulary, tokens)
    key = sha256("\0".join([chosen.fingerprint, *map(chosen.prepare, texts)]).encode()).hexdigest()
    if not (file := CACHE / f"{key}.npy").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(file, chosen.encode(texts)[1])
    return Features(tokens, vectors=np.load(file))
