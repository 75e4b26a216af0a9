"""Clean one corpus's texts, and turn them into a vocabulary and tokens."""

from itertools import chain

from shoal.progress import progress, say
from shoal.settings.models import Settings
from shoal.store.cleaned import stream_cleaned, write_cleaned
from shoal.store.layout import Layout
from shoal.store.tables import count_rows, stream_batches, stream_column, write_rows
from shoal.store.tokens import write_tokens, write_vocabulary
from shoal.text.cleaning import Cleaner, Tally, learn_cleaner
from shoal.text.language import unload_identifier
from shoal.text.vocabulary import learn_vocabulary


def main(settings: Settings, paths: Layout, corpus: str) -> None:
    options = settings.corpora[corpus].preprocess
    texts_path, cleaned_path = paths("texts", corpus), paths("cleaned", corpus)
    cleaner = learn_cleaner(stream_column(texts_path, "text"), count_rows(texts_path)) if options.clean else Cleaner()
    tally = Tally()
    with progress("Cleaning", count_rows(texts_path)) as advance:
        batches = ((texts, tally.clean(cleaner, texts, advance)) for texts in stream_batches(texts_path, "text"))
        write_cleaned(batches, cleaned_path)
    write_rows(tally.rows(), paths("removed", corpus))
    vocabulary, tokens = learn_vocabulary(chain.from_iterable(stream_cleaned(paths, corpus)), options, cleaner)
    unload_identifier()
    write_vocabulary(vocabulary, paths("vocabulary", corpus))
    write_tokens(tokens, paths("tokens", corpus))
    if tally.changed:
        say(f"Texts cleaned of markup, signatures and the like: {tally.changed:,}. The report lists what was removed.")
    say(
        f"Kept {len(vocabulary):,} words (language: {vocabulary.tokenizer.language}). "
        f"Texts with no word left: {(tokens.lengths == 0).sum():,}."
    )
