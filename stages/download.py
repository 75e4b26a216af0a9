"""Fetch one corpus's files."""

from shoal.artefacts.layout import Layout
from shoal.corpora.public.download import download
from shoal.settings.models import Settings


def main(settings: Settings, paths: Layout, corpus: str) -> None:
    download(corpus, settings.corpora[corpus].source, paths.raw(corpus))
