"""Link the installed code into the project, so that the check stage can depend on it."""

from shoal.artefacts.layout import Layout
from shoal.pipeline.links import link_code
from shoal.settings.models import Settings


def main(settings: Settings, paths: Layout) -> None:
    link_code(paths.root)
