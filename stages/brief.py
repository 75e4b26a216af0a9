"""Apply edits.yaml to every run, and write all that users read of them."""

from shoal.briefing.edited import tell_unapplied
from shoal.briefing.tables import read_packer, write_briefing
from shoal.corpora.notes import printable
from shoal.progress import say
from shoal.settings.models import Settings
from shoal.store.layout import EDITS, Layout


def main(settings: Settings, paths: Layout, only: str | None = None) -> None:
    for name in [only] if only else settings.runs:
        totals = write_briefing(read_packer(settings, paths, name))
        for one in totals["candidates"]:
            say(f'{one["size"]:,} rows say "{printable(one["text"])[:80]}". If that is no answer, list it in {EDITS}.')
        tell_unapplied(totals["unapplied_edits"])
