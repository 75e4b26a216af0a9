"""Read one corpus's files into the store of texts. The labels for scoring and for training are stored apart."""

from shoal.briefing.columns import check_columns
from shoal.corpora.erased import without_erased
from shoal.corpora.fingerprints import Fingerprint
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.window import window_start, within
from shoal.formats import read_json
from shoal.progress import say
from shoal.run.ingest import store_corpus
from shoal.settings.models import Settings
from shoal.store.layout import Layout


def main(settings: Settings, paths: Layout, corpus: str) -> None:
    """Update the store that is this stage's last output, which DVC leaves in place."""
    source, notes, start = settings.corpora[corpus].source, Notes(), None
    batches = read_corpus(source, paths.inputs(corpus), notes)
    if paths.erased.exists() and (erased := read_json(paths.erased)["fingerprints"]):
        batches = without_erased(batches, Fingerprint.list_from_json(erased), source.id, notes)
    if source.window:
        start = window_start(read_corpus(source, paths.inputs(corpus), Notes()), source.window, notes)
        batches = within(batches, start, notes)
    count, labels = store_corpus(batches, source, notes, start, paths, corpus)
    check_columns(settings, paths, corpus)
    say(f"Texts read: {count:,}." + (f" Labels: {labels:,}." if labels else ""))
    notes.tell()
