"""Score each variant and seed of one study against its corpus's labels."""

from shoal.settings.models import Settings
from shoal.stages.evaluate import scored
from shoal.store.layout import Layout
from shoal.store.tables import read_label_codes, write_rows


def main(settings: Settings, paths: Layout, name: str) -> None:
    labels = read_label_codes(paths("labels", settings.studies[name].corpus))
    write_rows(scored(paths("variants", name), labels), paths("variant_scores", name))
