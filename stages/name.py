"""Names from a language model."""

from shoal.artefacts.layout import Layout
from shoal.settings.models import Settings


def main(settings: Settings, paths: Layout) -> None:
    (paths.root / "data" / "names").mkdir(exist_ok=True)
