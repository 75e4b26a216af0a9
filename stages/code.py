"""Give each text the codes of the user's codebook, if there is one. No cluster is involved."""

from shoal.settings.models import Settings
from shoal.store.layout import Layout


def main(settings: Settings, paths: Layout) -> None:
    paths.keep_only("raw_codes", ())
    if corpus := settings.coded_corpus:
        from shoal.coding.stored.code_corpus import code_corpus

        code_corpus(settings, paths, corpus)
