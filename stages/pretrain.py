"""Train word2vec on one corpus."""

from shoal.artefacts.files import write_arrays
from shoal.artefacts.layout import Layout
from shoal.artefacts.tokens import read_tokens
from shoal.project.settings import Settings
from shoal.vectors.word2vec import train_word2vec


def main(settings: Settings, paths: Layout, name: str) -> None:
    tokens = read_tokens(paths("tokens", settings.vectors[name].corpus))
    write_arrays({"vectors": train_word2vec(tokens, settings.word2vec)}, paths("word_vectors", name))
