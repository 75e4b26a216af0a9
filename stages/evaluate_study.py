"""Score each variant and seed of one study against its corpus's labels."""

from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import read_label_codes, write_rows
from shoal.settings.models import Settings
from shoal.stages.evaluate import scored


def main(settings: Settings, paths: Layout, name: str) -> None:
    labels = read_label_codes(paths("labels", settings.studies[name].corpus))
    write_rows(scored(paths("variants", name), labels), paths("variant_scores", name))
