"""Give each text the codes of the user's codebook, if there is one. No cluster is involved."""

from shoal.artefacts.layout import Layout
from shoal.settings.models import Settings


def main(settings: Settings, paths: Layout) -> None:
    paths.keep_only("raw_codes", ())
    if corpus := settings.coded_corpus:
        from shoal.results.coding import code_corpus

        code_corpus(settings, paths, corpus)
