"""Train word2vec on one corpus, or look its words up in pretrained vectors."""

from shoal.artefacts.layout import Layout
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.artefacts.weights import write_arrays
from shoal.settings.models import Settings
from shoal.vectors.word2vec import word_vectors


def main(settings: Settings, paths: Layout, name: str) -> None:
    corpus = settings.vectors[name].corpus
    tokens, vocabulary = read_tokens(paths("tokens", corpus)), read_vocabulary(paths("vocabulary", corpus))
    vectors = word_vectors(tokens, vocabulary.spellings, settings.vector_settings(name))
    write_arrays({"vectors": vectors}, paths("word_vectors", name))
