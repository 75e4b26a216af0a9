"""Train word2vec on one corpus, or look its words up in pretrained vectors."""

import hashlib

from shoal.arrays import Floats
from shoal.settings.models import Settings
from shoal.store.layout import PRIVATE, Layout
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.store.weights import read_arrays, write_arrays
from shoal.vectors.settings import Word2VecSettings
from shoal.vectors.word2vec import word_vectors


def main(settings: Settings, paths: Layout, name: str) -> None:
    vectors = vectors_for(paths, settings.vectors[name].corpus, settings.vector_settings(name))
    write_arrays({"vectors": vectors}, paths("word_vectors", name))


def vectors_for(paths: Layout, corpus: str, word2vec: Word2VecSettings) -> Floats:
    """A corpus's word vectors. A project caches the last that it trained, as `encoder: none` needs the same ones."""
    tokens, spellings = read_tokens(paths("tokens", corpus)), read_vocabulary(paths("vocabulary", corpus)).spellings
    stamp, cache = paths.root / PRIVATE / "stamps/pretrain", paths.root / PRIVATE / "word2vec" / corpus
    if word2vec.pretrained or not stamp.exists():
        return word_vectors(tokens, spellings, word2vec)
    inputs = stamp.read_bytes() + word2vec.model_dump_json().encode() + paths("tokens", corpus).read_bytes()
    key, arrays = hashlib.sha256(inputs).hexdigest(), read_arrays(cache) if cache.exists() else {}
    if key not in arrays:
        arrays = {key: word_vectors(tokens, spellings, word2vec)}
        write_arrays(arrays, cache)
    return arrays[key]
