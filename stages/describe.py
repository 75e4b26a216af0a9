"""Give one run's clusters their keywords, names and examples."""

from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import read_table, write_rows
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.project.settings import Settings
from shoal.topics.describe import describe_clusters


def main(settings: Settings, paths: Layout, name: str) -> None:
    corpus = settings.runs[name].corpus
    assignments = read_table(paths("assignments", name))
    descriptions = describe_clusters(
        assignments["text"].to_pylist(),
        read_tokens(paths("tokens", corpus)),
        read_vocabulary(paths("vocabulary", corpus)).spellings,
        assignments["cluster"].to_numpy(),
        settings.describe,
    )
    write_rows([vars(description) for description in descriptions], paths("clusters", name))
