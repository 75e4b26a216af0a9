"""The clusters that each text mentions."""

from shoal.artefacts.layout import Layout
from shoal.settings.models import Settings


def main(settings: Settings, paths: Layout) -> None:
    (paths.root / "data" / "mentions").mkdir(exist_ok=True)
