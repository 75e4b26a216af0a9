"""Fetch one corpus's files."""

from shoal.corpora.public.download import download
from shoal.settings.models import Settings
from shoal.store.layout import Layout


def main(settings: Settings, paths: Layout, corpus: str) -> None:
    download(corpus, settings.corpora[corpus].source, paths.raw(corpus))
