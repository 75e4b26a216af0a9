"""Names from a language model."""

from shoal.artefacts.layout import Layout
from shoal.settings.models import Settings


def main(settings: Settings, paths: Layout) -> None:
    paths.keep_only("written_names", ())
