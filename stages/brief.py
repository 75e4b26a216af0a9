"""Apply edits.yaml to every run, and write its briefing: the tables that users read."""

from shoal.briefing.edited import tell_unapplied
from shoal.briefing.tables import read_packer, write_briefing
from shoal.corpora.notes import printable
from shoal.progress import say_once
from shoal.settings.models import Settings
from shoal.store.layout import EDITS, Layout


def main(settings: Settings, paths: Layout, only: str | None = None) -> None:
    for name in [only] if only else settings.runs:
        totals = write_briefing(read_packer(settings, paths, name))
        for candidate in totals["candidates"]:
            text = printable(candidate["text"])[:80]
            corpus = f" of {settings.runs[name].corpus}" if len(settings.runs) > 1 else ""
            say_once(f'{candidate["size"]:,} rows{corpus} say "{text}". If that is no answer, list it in {EDITS}.')
        tell_unapplied(totals["unapplied_edits"])
